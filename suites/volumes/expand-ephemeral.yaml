# yaml-language-server: $schema=../../docs/scenario.schema.json
version: 1
name: expand-ephemeral
about: Members that keep their data in memory are asked to grow their volumes. That must be refused.
suites: [conformance]
cluster: three-workers
store: {members: 3, storage: memory}
steps:
  - expand: {size: 2Gi, refused: true, timeout: 30s}
