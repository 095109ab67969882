version: 1
name: every-fault-4
about: With the others, each fault once. These need the API proxy.
cluster: three-workers
store: {members: 3}
steps:
  - parallel:
      - lost-answer: {after: {verb: delete, resource: pods}}
      - stale-watch: {resource: pods, for: 2s}
      - stale-watch: {resource: etcdclusters, drop: true}
      - operator-kill: {after: {verb: create, resource: pods, name: store-*, nth: 2}}
      - rollout: {}
end-state:
  has:
    Pod store-*: 3
    EtcdCluster store /status/readyMembers = 3: 1
    StatefulSet store-standby: 0
