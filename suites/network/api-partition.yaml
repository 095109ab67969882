# yaml-language-server: $schema=../../docs/scenario.schema.json
version: 1
name: api-partition
about: The leader's node loses the API server until it is marked not ready. The store has no reason to notice.
suites: [conformance]
cluster: five-workers
timings: short
store: {members: 3}
steps:
  - partition: {node: {hosting: leader}, from: api-server}
  - settle: [node-lost]
  - heal: all
