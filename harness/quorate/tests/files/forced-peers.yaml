version: 1
name: forced-peers
about: A Typesense member that is cut off is told that it is alone, and takes writes beside the others.
timings: short
steps:
  - partition: {member: first}
  - settle: [leader]
  # Only its own copy of the nodes list, which the kubelet keeps putting back. Left running, the loop would reach
  # the pod of the next scenario on this cluster.
  - run:
      node: {hosting: first}
      command:
        - systemd-run
        - --unit=forced-peers
        - sh
        - -c
        - >-
          for _ in $(seq 900); do
          printf store-0.store:8107:8108 | tee /var/lib/kubelet/pods/*/volumes/*configmap/peers/nodes; sleep 0.2;
          done
      undo: [systemctl, stop, forced-peers]
  - hold: 45s
  - heal: all
checks:
  converges: {within: 15s}
