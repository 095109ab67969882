# yaml-language-server: $schema=../../docs/scenario.schema.json
version: 1
name: power-cut
about: All nodes lose their power at once, and with it whatever their volumes have not synced.
suites: [conformance]
tags: [grey]
cluster: three-workers
timings: short
store: {members: 3, class: quorate-online, volume: 512Mi}
steps:
  - hold: 2s
  - node-stop: {node: {hosting: all}}
