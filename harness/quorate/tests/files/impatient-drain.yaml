version: 1
name: impatient-drain
about: A follower's node is drained, with deadlines short enough to wait out.
steps:
  - settle: [budget]
  - drain: {node: {hosting: follower}, timeout: 15s}
  - heal: all
checks:
  converges: {within: 25s}
