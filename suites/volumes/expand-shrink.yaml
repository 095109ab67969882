# yaml-language-server: $schema=../../docs/scenario.schema.json
version: 1
name: expand-shrink
about: A smaller size must be refused, and must not stand in the way of a larger one.
suites: [conformance]
cluster: three-workers
timings: short
store: {members: 3, class: quorate-online, volume: 512Mi, preload: 1MiB}
steps:
  - expand: {size: 400Mi, refused: true, timeout: 30s}
  - expand: {size: 1Gi, timeout: 90s}
