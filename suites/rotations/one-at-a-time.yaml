# yaml-language-server: $schema=../../docs/scenario.schema.json
version: 1
name: one-at-a-time
about: A second of five members is drained while the first is out. A majority could spare it; the promise cannot.
suites: [conformance]
needs: [one-at-a-time]
cluster: five-workers
store: {members: 5}
steps:
  - settle: [budget]
  - drain: {node: {hosting: follower}}
  - settle: [budget]
  - drain: {node: {hosting: follower}, timeout: 8s, may-block: true}
  - heal: all
