version: 1
name: impatient-rollout
about: A rollout that is given only a few times as long as it needs.
steps:
  - rollout: {timeout: 60s}
