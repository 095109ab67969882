# yaml-language-server: $schema=../../docs/scenario.schema.json
version: 1
name: slow-leader
about: The leader's links become slow, and with them every member. None must be "repaired" at the cost of the quorum.
suites: [conformance]
tags: [grey]
cluster: three-workers
store: {members: 3}
steps:
  - network: {member: leader, delay: 100ms, jitter: 20ms}
  - hold: 12s
