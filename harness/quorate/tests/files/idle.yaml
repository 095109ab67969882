version: 1
name: idle
about: One member is left in peace, for tests of what comes before the steps.
cluster: ./one-worker.yaml
store: {members: 1}
steps:
  - hold: 1s
