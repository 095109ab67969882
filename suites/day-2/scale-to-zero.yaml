# yaml-language-server: $schema=../../docs/scenario.schema.json
version: 1
name: scale-to-zero
about: The store is scaled to zero and back. It must return as the same cluster, with all its data.
suites: [conformance, day-2]
cluster: three-workers
store: {members: 3}
steps:
  - scale: {members: 0}
  - hold: 2s
  - scale: {members: 3}
