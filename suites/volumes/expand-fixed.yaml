# yaml-language-server: $schema=../../docs/scenario.schema.json
version: 1
name: expand-fixed
about: Volumes of a class that cannot grow are asked to. That must be refused.
suites: [conformance]
cluster: three-workers
timings: short
store: {members: 3, class: quorate-fixed, volume: 512Mi, preload: 1MiB}
steps:
  - expand: {size: 1Gi, refused: true, timeout: 30s}
