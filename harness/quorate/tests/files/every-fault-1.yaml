version: 1
name: every-fault-1
about: With every-fault-2, each fault once. These leave every member its data.
cluster: three-workers
timings: short
store: {members: 3, class: quorate-online, volume: 512Mi, quota: 16Mi}
steps:
  - parallel:
      - expand: {size: 1Gi}
      - steps:
          - apply: {object: {apiVersion: v1, kind: ConfigMap, metadata: {name: held}, data: {by: apply}}}
          - patch: {object: {api-version: v1, kind: ConfigMap, name: held}, merge: {data: {by: patch}}}
          - run: {command: [sh, -c, 'kubectl -n "$QUORATE_NAMESPACE" get configmap held -o yaml | grep -q "by: patch"']}
  - member-stall: {member: follower}
  - hold: 5s
  - heal: all
  - run: {command: [sh, -c, '! kubectl -n "$QUORATE_NAMESPACE" get configmap held']}
  - settle: [healthy]
  - partition: {member: follower}
  - operator-kill: {}
  - hold: 4s
  - heal: all
  - settle: [healthy]
  # TCP backs off for as long again as it was cut.
  - hold: 10s
  - kubelet-hang: {node: {hosting: follower}}
  - settle: [node-lost]
  - heal: all
  - settle: [healthy]
  - pod-kill: {member: leader}
  - settle: [healthy]
  - fill: {space: quota}
  - hold: 6s
