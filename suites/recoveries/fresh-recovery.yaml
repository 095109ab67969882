# yaml-language-server: $schema=../../docs/scenario.schema.json
version: 1
name: fresh-recovery
about: The quorum is lost while the first member is up to date. It is the control for stale-recovery.
suites: [recovery]
needs: [recovery]
cluster: three-workers
store: {members: 3, preload: 8MiB}
steps:
  # From here on nothing commits without the first member.
  - partition: {member: last}
  - settle: [leader]
  - hold: 5s
  - partition: {member: second}
  - settle: [shrunk]
  - heal: all
