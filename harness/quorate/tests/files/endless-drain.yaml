version: 1
name: endless-drain
about: A drain that the budget of a lone member blocks, and that is still going when a test acts.
cluster: ./one-worker.yaml
store: {members: 1}
steps:
  - drain: {node: {worker: 1}, timeout: 5m}
