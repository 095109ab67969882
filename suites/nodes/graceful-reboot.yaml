# yaml-language-server: $schema=../../docs/scenario.schema.json
# After https://github.com/cozystack/etcd-operator/issues/368
version: 1
name: graceful-reboot
about: A member's node is rebooted with the kubelet's graceful shutdown, which leaves its pod finished.
suites: [conformance]
cluster: three-workers
store: {members: 3, preload: 1MiB}
steps:
  - node-stop: {node: {hosting: follower}, mode: reboot}
