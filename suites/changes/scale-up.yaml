# yaml-language-server: $schema=../../docs/scenario.schema.json
version: 1
name: scale-up
about: One member becomes three.
cluster: three-workers
store: {members: 1, preload: 1MiB}
steps:
  - scale: {members: 3, timeout: 2m}
