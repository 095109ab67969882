# yaml-language-server: $schema=../../docs/scenario.schema.json
version: 1
name: split-brain
about: The leader is cut off for long enough that an operator on a timer sees it. There must never be two.
suites: [recovery]
cluster: three-workers
store: {members: 3, preload: 8MiB}
steps:
  - partition: {member: leader}
  - hold: 75s
  - heal: all
