version: 1
name: pinned-volume
about: One member on a volume that is tied to its node, held until the run is cut short.
cluster: ./one-worker.yaml
store: {members: 1, class: quorate-pinned}
steps:
  - run: {command: [sh, -c, 'kubectl get persistentvolumes -o yaml | grep -q nodeAffinity']}
  - hold: 5m
