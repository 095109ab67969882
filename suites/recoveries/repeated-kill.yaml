# yaml-language-server: $schema=../../docs/scenario.schema.json
# After https://github.com/typesense/typesense/issues/2076
version: 1
name: repeated-kill
about: The same member is killed again and again. The other two must carry on.
suites: [recovery]
cluster: three-workers
store: {members: 3, preload: 8MiB}
steps:
  - repeat: 3
    steps:
      - pod-kill: {member: last}
      - settle: [healthy]
