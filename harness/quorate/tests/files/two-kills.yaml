version: 1
name: two-kills
about: Two steps each kill a follower at once, which together takes the majority.
steps:
  - parallel:
      - pod-kill: {member: follower}
      - pod-kill: {member: follower}
