# yaml-language-server: $schema=../../docs/scenario.schema.json
# After https://github.com/akyriako/typesense-operator/issues/278
version: 1
name: image-rollout
about: The store's image goes from that of `--from` to that of `--set`, which restarts every member.
suites: [recovery]
cluster: three-workers
store: {members: 3, preload: 8MiB}
steps:
  - upgrade: {}
  # Between two pods of a slow rollout the store is healthy, and the run would end there.
  - settle: [all-replaced]
    timeout: 5m
