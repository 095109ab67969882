version: 1
name: composed
about: Steps in parallel, a declared outage, and the roles that the built-in scenarios do not use.
store: {members: 3, storage: memory}
steps:
  - parallel:
      - pod-kill: {member: first}
      - hold: 1s
  - settle: [healthy, membership, leader, budget]
  - outage: nothing is expected to come of it
    steps:
      - drain: {node: {hosting: random}}
  - heal: all
