# yaml-language-server: $schema=../../docs/scenario.schema.json
version: 1
name: zone-outage
about: The leader's zone loses its power for a moment.
suites: [conformance]
cluster: three-zones
store: {members: 5, preload: 1MiB}
steps:
  - node-stop: {node: {zone-of: leader}, mode: power-cut}
  # Longer than the election allowance, so that a lost quorum cannot hide in it.
  - hold: 6s
  - heal: all
