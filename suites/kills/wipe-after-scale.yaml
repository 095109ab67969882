# yaml-language-server: $schema=../../docs/scenario.schema.json
# After https://github.com/cozystack/etcd-operator/pull/336
version: 1
name: wipe-after-scale
about: The store grows, and then an older member loses its data and restarts with the member list of its first day.
suites: [conformance]
needs: [repair]
cluster: three-workers
store: {members: 2, preload: 1MiB}
steps:
  - scale: {members: 3}
  - data-wipe: {member: second}
