# yaml-language-server: $schema=../../docs/scenario.schema.json
version: 1
name: scale-down
about: Five members become three. A node must still be drainable afterwards.
suites: [conformance]
cluster: five-workers
store: {members: 5, preload: 1MiB}
steps:
  - scale: {members: 3}
  # A budget that still counts five would let any drain through.
  - settle: [budget]
  - drain: {node: {hosting: follower}, timeout: 45s}
  - heal: all
