# yaml-language-server: $schema=../../docs/scenario.schema.json
# After https://github.com/gardener/etcd-druid/issues/588
version: 1
name: stalled-rollout
about: A change to the resource comes while one member is stalled. The rollout must not take a second one down.
suites: [conformance]
cluster: three-workers
store: {members: 3, preload: 1MiB}
steps:
  - member-stall: {member: first}
  - parallel:
      - rollout: {}
      - steps:
          # Longer than both limits on an outage, with time for the operator to act.
          - hold: 20s
          - heal: all
