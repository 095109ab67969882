# yaml-language-server: $schema=../../docs/scenario.schema.json
# After https://github.com/etcd-io/etcd-operator/pull/401
version: 1
name: full-quota
about: The store reaches its quota and takes no writes, until it is compacted and defragmented.
suites: [conformance]
cluster: three-workers
store: {members: 3, quota: 8Mi}
steps:
  - fill: {space: quota}
  - hold: 6s
  - reclaim: {}
