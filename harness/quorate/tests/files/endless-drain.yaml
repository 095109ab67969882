version: 1
name: endless-drain
about: A drain that a PodDisruptionBudget blocks, and that is still going when a test acts.
cluster: ./one-worker.yaml
store: {members: 1}
steps:
  - apply:
      object:
        apiVersion: policy/v1
        kind: PodDisruptionBudget
        metadata: {name: blocking}
        spec: {minAvailable: 1, selector: {matchLabels: $members}}
  - drain: {node: {worker: 1}, timeout: 5m}
