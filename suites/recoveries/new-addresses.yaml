# yaml-language-server: $schema=../../docs/scenario.schema.json
# After https://github.com/typesense/typesense/issues/465
version: 1
name: new-addresses
about: Every pod is replaced at once, so every member comes back at another address.
suites: [recovery]
cluster: three-workers
store: {members: 3, preload: 8MiB}
steps:
  - pod-kill: {member: all}
