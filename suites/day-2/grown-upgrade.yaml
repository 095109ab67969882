# yaml-language-server: $schema=../../docs/scenario.schema.json
version: 1
name: grown-upgrade
about: A store that has grown through learners gets another version. Its voters must stay voters.
suites: [day-2]
cluster: three-workers
store: {members: 1}
steps:
  - scale: {members: 3}
  - operation: {name: upgrade-store}
