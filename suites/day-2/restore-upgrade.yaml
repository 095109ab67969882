# yaml-language-server: $schema=../../docs/scenario.schema.json
version: 1
name: restore-upgrade
about: A store that has been restored gets another version. It must restart no more members at once than any other.
suites: [day-2]
cluster: three-workers
store: {members: 3}
steps:
  - operation: {name: backup}
  - operation: {name: restore}
  - hold: 12s
  - operation: {name: upgrade-store}
