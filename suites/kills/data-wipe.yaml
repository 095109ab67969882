# yaml-language-server: $schema=../../docs/scenario.schema.json
version: 1
name: data-wipe
about: The first member loses its data and restarts. It must rejoin the others, and not found a cluster of its own.
suites: [conformance]
needs: [repair]
cluster: three-workers
store: {members: 3, preload: 1MiB}
steps:
  - hold: 2s
  - data-wipe: {member: first}
