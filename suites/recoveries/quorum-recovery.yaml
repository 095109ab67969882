# yaml-language-server: $schema=../../docs/scenario.schema.json
version: 1
name: quorum-recovery
about: Two of three members are cut off, each on its own, until nobody leads. The store must come back with its data.
suites: [conformance, incidents, recovery]
cluster: three-workers
store: {members: 3, preload: 8MiB}
steps:
  - partition: {member: majority}
  - settle: [no-leader]
  - hold: 10s
  - heal: all
