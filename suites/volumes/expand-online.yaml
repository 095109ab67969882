# yaml-language-server: $schema=../../docs/scenario.schema.json
version: 1
name: expand-online
about: Every volume grows under its running member. Nothing restarts, and quorum is never lost.
suites: [conformance, incidents]
cluster: three-workers
timings: short
store: {members: 3, class: quorate-online, volume: 512Mi, preload: 1MiB}
steps:
  - expand: {size: 1Gi, timeout: 90s}
