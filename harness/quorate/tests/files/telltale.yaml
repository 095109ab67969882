version: 1
name: telltale
about: Repeats the secrets that it is given, wherever a scenario can.
cluster: ./one-worker.yaml
store: {members: 1}
steps:
  - apply: {object: {apiVersion: v1, kind: Secret, metadata: {name: applied}, stringData: {k: PlantedInAStep}}}
  - run: {command: [echo, PlantedInAStep, PlantedBySet]}
  - outage: Said with PlantedInValues
    steps:
      - apply: {object: {apiVersion: v1, kind: ConfigMap, metadata: {name: late, labels: {k: PlantedLate}}}}
      - run: {command: [sh, -c, 'kubectl -n "$QUORATE_NAMESPACE" label pod --all late=Planted"Late"']}
      - run: {command: [sh, -c, 'kubectl -n "$QUORATE_NAMESPACE" create secret generic late --from-literal k=Planted"Late"']}
  - hold: 2s
checks:
  one-budget: {waive: It is PlantedInExtras}
