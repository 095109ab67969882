# yaml-language-server: $schema=../../docs/scenario.schema.json
version: 1
name: corrupt-log
about: One byte of a follower's log is flipped. The member must be mended or replaced, and the damage must not spread.
suites: [conformance]
tags: [grey]
needs: [repair]
cluster: three-workers
store: {members: 3}
steps:
  - corrupt: {member: follower}
