# yaml-language-server: $schema=../../docs/scenario.schema.json
# After https://github.com/milvus-io/milvus/issues/40575
version: 1
name: kill-all-five
about: Five members are killed at once. Each must find its place in the member list again.
suites: [conformance]
cluster: five-workers
store: {members: 5, preload: 1MiB}
steps:
  - pod-kill: {member: all}
