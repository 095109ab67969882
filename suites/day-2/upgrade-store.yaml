# yaml-language-server: $schema=../../docs/scenario.schema.json
version: 1
name: upgrade-store
about: The store gets another version.
suites: [conformance, day-2]
cluster: three-workers
store: {members: 3}
steps:
  - operation: {name: upgrade-store}
