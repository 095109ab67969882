# yaml-language-server: $schema=../../docs/scenario.schema.json
version: 1
name: one-way-partition
about: The leader can open connections to its peers, but they cannot open any to it.
suites: [conformance]
cluster: three-workers
store: {members: 3}
steps:
  - partition: {member: leader, direction: inbound}
  # Longer than both limits on an outage.
  - hold: 12s
  - heal: all
