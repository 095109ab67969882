version: 1
name: drain-lab
about: Leaves a cluster on which preflight can be compared with kubectl.
cluster: ./no-collector.yaml
store: {members: 1}
steps:
  - hold: 1s
