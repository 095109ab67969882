version: 1
name: replace-member
about: A memory-backed follower is evicted and replaced, with a deadline short enough to wait out.
store: {storage: memory}
steps:
  - settle: [budget]
  - drain: {node: {hosting: follower}}
  - heal: all
checks:
  converges: {within: 30s}
