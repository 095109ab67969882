# yaml-language-server: $schema=../../docs/scenario.schema.json
version: 1
name: stale-replacement
about: A second member leaves while the first one's replacement waits, which then starts on an outdated member list.
suites: [conformance]
needs: [repair]
cluster: five-workers
store: {members: 5, storage: memory}
steps:
  - settle: [budget]
  - drain: {node: {hosting: follower}}
  - settle: [membership, replacement, budget]
  - drain: {node: {hosting: follower}}
  - settle: [membership]
  - heal: all
