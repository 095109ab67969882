version: 1
name: idle-partition
about: A store of one member is cut off from peers that it does not have.
cluster: ./one-worker.yaml
store: {members: 1}
steps:
  - partition: {member: leader, timeout: 3s}
