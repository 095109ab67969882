# yaml-language-server: $schema=../../docs/scenario.schema.json
version: 1
name: oom-loop
about: A follower is killed for memory each time that it starts. The others must be left alone meanwhile.
suites: [conformance]
tags: [grey]
cluster: three-workers
store: {members: 3}
steps:
  - oom: {member: follower}
  - hold: 8s
