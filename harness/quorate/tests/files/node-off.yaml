version: 1
name: node-off
about: A follower's node is off for longer than Kubernetes takes to notice, at its stock timings.
steps:
  - node-stop: {node: {hosting: follower}}
  - hold: 60s
  - heal: all
