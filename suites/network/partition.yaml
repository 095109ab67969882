# yaml-language-server: $schema=../../docs/scenario.schema.json
version: 1
name: partition
about: The leader is cut off from its peers but not from its clients.
suites: [conformance]
cluster: three-workers
store: {members: 3}
steps:
  - partition: {member: leader}
  # From then on the Service must no longer lead to it.
  - settle: [probed]
  - hold: 8s
  - heal: all
