version: 1
name: all-held
about: Something of each kind that could be left behind is held at once. $HELD is a file of the test's.
cluster: ./one-worker.yaml
store: {members: 1, class: quorate-pinned}
steps:
  - run:
      command: [sh, -c, 'kubectl get persistentvolumes -o yaml | grep -q nodeAffinity && touch "$HELD"']
      undo: [sh, -c, 'rm -f "$HELD"']
  - member-stall: {member: leader}
  - kubelet-hang: {node: {worker: 1}}
  - hold: 2s
