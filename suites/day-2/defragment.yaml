# yaml-language-server: $schema=../../docs/scenario.schema.json
version: 1
name: defragment
about: The store is compacted and defragmented under load. A watch from the compacted revision must miss nothing, also after a kill.
suites: [conformance, day-2]
cluster: three-workers
store: {members: 3, preload: 8MiB}
steps:
  - compact: {}
  - operation: {name: defragment}
  - pod-kill: {member: follower}
