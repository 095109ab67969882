# yaml-language-server: $schema=../../docs/scenario.schema.json
version: 1
name: minority-partition
about: Two of five members are cut off from the rest, and still reach each other.
suites: [conformance]
cluster: five-workers
store: {members: 5}
steps:
  - partition: {member: minority}
  # Longer than both limits on an outage.
  - hold: 12s
  - heal: all
