# yaml-language-server: $schema=../../docs/scenario.schema.json
version: 1
name: slow-disks
about: Every member's volume is held to 60 writes a second, like a cloud disk that has used up its burst credits.
suites: [conformance]
tags: [grey]
cluster: three-workers
timings: short
store: {members: 3, class: quorate-online, volume: 512Mi}
steps:
  - slow-disk: {member: all, iops: 60}
  - hold: 20s
