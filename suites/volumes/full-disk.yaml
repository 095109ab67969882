# yaml-language-server: $schema=../../docs/scenario.schema.json
version: 1
name: full-disk
about: The disks of a majority fill up, and stay full. An expansion must bring the store back.
suites: [conformance]
cluster: three-workers
timings: short
store: {members: 3, class: quorate-online, volume: 512Mi, preload: 1MiB}
steps:
  - fill: {member: majority, keep: true}
  - hold: 6s
  - expand: {size: 1Gi, timeout: 90s}
