# yaml-language-server: $schema=../../docs/scenario.schema.json
version: 1
name: compacted-watch
about: The store is compacted at a deletion, and its leader is killed. A watch from that revision must still deliver the deletion.
suites: [day-2]
cluster: three-workers
store: {members: 3}
steps:
  - compact: {}
  - hold: 3s
  - pod-kill: {member: leader}
