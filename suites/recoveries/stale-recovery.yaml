# yaml-language-server: $schema=../../docs/scenario.schema.json
version: 1
name: stale-recovery
about: The first member falls behind, and then the quorum is lost. A recovery that keeps that member loses writes.
suites: [recovery]
needs: [recovery]
cluster: three-workers
store: {members: 3, preload: 8MiB}
steps:
  - partition: {member: first}
  - settle: [leader]
  # These writes reach only the other two.
  - hold: 5s
  - partition: {member: second}
  - settle: [shrunk]
  - heal: all
