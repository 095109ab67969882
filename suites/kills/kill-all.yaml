# yaml-language-server: $schema=../../docs/scenario.schema.json
version: 1
name: kill-all
about: Every member is killed at once. An outage is expected; the data must come back from the volumes.
suites: [conformance]
cluster: three-workers
store: {members: 3, preload: 1MiB}
steps:
  - hold: 2s
  - pod-kill: {member: all}
