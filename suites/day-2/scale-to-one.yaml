# yaml-language-server: $schema=../../docs/scenario.schema.json
version: 1
name: scale-to-one
about: The store is scaled to one member and back, so the new members may meet the claims of the old.
suites: [day-2]
cluster: three-workers
store: {members: 3}
steps:
  - scale: {members: 1}
  - scale: {members: 3}
