# yaml-language-server: $schema=../../docs/scenario.schema.json
version: 1
name: expand-offline
about: Every member is stopped so that volumes that cannot grow while mounted can. Nothing is lost.
suites: [conformance, incidents]
cluster: three-workers
timings: short
store: {members: 3, class: quorate-offline, volume: 512Mi, preload: 1MiB}
steps:
  - outage: Every member is stopped.
    steps:
      - expand: {size: 1Gi, mode: offline, timeout: 90s}
checks:
  quorum-floor: {waive: An offline expansion stops every member.}
  one-at-a-time: {waive: An offline expansion stops every member.}
  no-self-harm: {waive: An offline expansion stops every member.}
