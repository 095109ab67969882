version: 1
name: local-reads
about: The leader is cut off from its peers, and its clients read from its own copy.
store: {reads: local}
steps:
  - hold: 2s
  - partition: {member: leader}
  - hold: 8s
  - heal: all
