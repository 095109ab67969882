version: 1
name: fenced-volume
about: One member moves by a drain, from a hung node that Kubernetes is told to give up, and from a dead one.
cluster: ./two-workers.yaml
timings: short
store: {members: 1, class: quorate-online, preload: 1MiB}
steps:
  - outage: There is only one member.
    steps:
      - while:
          - drain: {node: {hosting: leader}}
        steps:
          - settle: [healthy]
      - while:
          - kubelet-hang: {node: {hosting: leader}}
        steps:
          - settle: [node-lost]
          - run: &give-up
              command: [sh, ./out-of-service, add]
              undo: [sh, ./out-of-service, remove]
          - hold: 25s
          # Kubernetes has asked for the volume on the other node by now, and the old process still writes to it.
          - run: {command: [sh, ./out-of-service, held-back]}
      - heal: all
      - settle: [healthy]
      - while:
          - node-stop: {node: {hosting: leader}}
        steps:
          - settle: [node-lost]
          - run: *give-up
          - settle: [healthy]
      - heal: all
checks:
  quorum-floor: {waive: There is only one member.}
