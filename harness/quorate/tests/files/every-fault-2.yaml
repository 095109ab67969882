version: 1
name: every-fault-2
about: With every-fault-1, each fault once. It needs a release to upgrade from.
cluster: three-workers
timings: short
store: {members: 3, class: quorate-online, volume: 512Mi}
steps:
  - upgrade: {}
  - node-stop: {node: {hosting: follower}}
  - hold: 5s
  - heal: all
  - settle: [healthy, budget]
  - drain: {node: {hosting: follower}}
  - heal: all
  - settle: [healthy]
  - data-wipe: {member: follower}
  - settle: [healthy, budget]
  - node-replace: {node: {hosting: follower}}
  - settle: [healthy]
  - kubelet-rollout: {batch: 1%, gate: true}
  - heal: all
  - settle: [healthy]
  - rollout: {}
  - settle: [healthy]
  - scale: {members: 1}
