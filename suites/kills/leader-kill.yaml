# yaml-language-server: $schema=../../docs/scenario.schema.json
version: 1
name: leader-kill
about: The leader is killed without warning, twice. The others must elect a new one each time.
suites: [conformance]
cluster: three-workers
store: {members: 3, preload: 1MiB}
steps:
  - repeat: 2
    steps:
      - pod-kill: {member: leader}
      - settle: [healthy]
