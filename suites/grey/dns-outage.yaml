# yaml-language-server: $schema=../../docs/scenario.schema.json
version: 1
name: dns-outage
about: DNS is down, and a member restarts meanwhile. The others must go on, and it must rejoin once DNS is back.
suites: [conformance]
tags: [grey]
cluster: three-workers
store: {members: 3}
steps:
  - dns-outage: {}
  - pod-kill: {member: follower}
  - hold: 14s
