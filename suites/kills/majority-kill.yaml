# yaml-language-server: $schema=../../docs/scenario.schema.json
# After https://github.com/coreos/etcd-operator/issues/2067
version: 1
name: majority-kill
about: Two of three members are killed together. The status must tell of it, and the store must come back.
suites: [conformance]
cluster: three-workers
store: {members: 3, preload: 1MiB}
steps:
  - pod-kill: {member: majority}
