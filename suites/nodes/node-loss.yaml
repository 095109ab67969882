# yaml-language-server: $schema=../../docs/scenario.schema.json
version: 1
name: node-loss
about: A member's node dies and never comes back. The member must be replaced on another.
suites: [conformance]
needs: [repair]
cluster: five-workers
timings: short
store: {members: 3, storage: memory, preload: 1MiB}
steps:
  - node-stop: {node: {hosting: follower}, mode: for-good}
