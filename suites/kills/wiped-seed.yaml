# yaml-language-server: $schema=../../docs/scenario.schema.json
# After https://github.com/rancher/k3k/issues/836
version: 1
name: wiped-seed
about: The first member loses its data and its pod. Its next pod must not found a cluster of its own.
suites: [conformance]
needs: [repair]
cluster: three-workers
store: {members: 3, preload: 1MiB}
steps:
  - data-wipe: {member: first, delete-pod: true}
