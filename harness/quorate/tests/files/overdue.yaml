version: 1
name: overdue
about: The scenario's deadline passes in the middle of a blocked drain.
cluster: ./one-worker.yaml
store: {members: 1}
deadline: 3s
steps:
  - apply:
      object:
        apiVersion: policy/v1
        kind: PodDisruptionBudget
        metadata: {name: blocking}
        spec: {minAvailable: 1, selector: {matchLabels: $members}}
  - drain: {node: {worker: 1}}
