# yaml-language-server: $schema=../../docs/scenario.schema.json
version: 1
name: stalled-upgrade
about: The store gets another version while a member is stalled. No second member may be taken down meanwhile.
suites: [conformance, day-2]
cluster: three-workers
store: {members: 3}
steps:
  - parallel:
      - while: [{member-stall: {member: first}}]
        steps: [{hold: 20s}]
      - steps: [{hold: 3s}, {operation: {name: upgrade-store}}]
