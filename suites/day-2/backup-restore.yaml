# yaml-language-server: $schema=../../docs/scenario.schema.json
version: 1
name: backup-restore
about: A backup is taken under load. The store and its claims are then deleted, and it is restored.
suites: [conformance, day-2]
cluster: three-workers
store: {members: 3, preload: 1MiB}
steps:
  - operation: {name: backup}
  - hold: 2s
  - operation: {name: restore}
