version: 1
name: long-partition
about: A follower is cut off for longer than its pod may stay Ready.
steps:
  - partition: {member: follower}
  - hold: 18s
