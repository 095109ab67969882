# yaml-language-server: $schema=../../docs/scenario.schema.json
version: 1
name: rollout
about: A change to the resource restarts every member.
suites: [conformance]
cluster: three-workers
store: {members: 3, preload: 1MiB}
steps:
  - rollout: {}
