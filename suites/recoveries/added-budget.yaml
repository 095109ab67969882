# yaml-language-server: $schema=../../docs/scenario.schema.json
version: 1
name: added-budget
about: A user adds a budget of their own, and the quorum is lost. With no pod ready, it holds back every drain.
suites: [recovery]
needs: [budget-free]
cluster: three-workers
store: {members: 3, preload: 8MiB}
steps:
  - apply:
      object:
        apiVersion: policy/v1
        kind: PodDisruptionBudget
        metadata: {name: added}
        spec: {minAvailable: 2, selector: {matchLabels: $members}}
  - partition: {member: majority}
  - settle: [unready, budget]
  - drain: {node: {hosting: first}, timeout: 15s, may-block: true}
  - heal: all
