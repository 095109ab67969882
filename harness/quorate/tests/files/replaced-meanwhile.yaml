version: 1
name: replaced-meanwhile
about: A pod whose eviction is blocked is replaced under its own name. Then a restarted node is asked for its routes.
steps:
  - while:
      - patch:
          object: {api-version: policy/v1, kind: PodDisruptionBudget, name: $store}
          merge: {spec: {minAvailable: 3}}
    steps:
      - settle: [budget]
      - parallel:
          - drain: {node: {hosting: first}, timeout: 30s}
          - steps:
              # Between two tries of the eviction, and well after the first.
              - hold: 7s
              - pod-kill: {member: first}
  - heal: all
  - settle: [healthy]
  - while:
      - node-stop: {node: {worker: 1}}
    steps:
      - hold: 1s
  - run:
      node: {worker: 1}
      command: [sh, -c, "systemctl is-system-running --wait; ip route show type unreachable | grep 10.244.0.0/16"]
