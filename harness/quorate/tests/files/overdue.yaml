version: 1
name: overdue
about: The scenario's deadline passes in the middle of a blocked drain.
cluster: ./one-worker.yaml
store: {members: 1}
deadline: 3s
steps:
  - drain: {node: {worker: 1}}
