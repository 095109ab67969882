# yaml-language-server: $schema=../../docs/scenario.schema.json
version: 1
name: moved-member
about: A member's node is drained and stays cordoned. The member must rejoin from another node.
suites: [conformance]
cluster: five-workers
store: {members: 3, storage: memory, preload: 1MiB}
steps:
  - drain: {node: {hosting: follower}}
  - settle: [healthy]
  - heal: all
