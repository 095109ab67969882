# yaml-language-server: $schema=../../docs/scenario.schema.json
version: 1
name: node-replace-overlap
about: Every node is replaced at once, with only the budget to set the pace.
suites: [conformance]
needs: [budget]
cluster: three-workers
store: {members: 3, storage: memory, preload: 1MiB}
steps:
  - settle: [budget]
  - node-replace: {node: {hosting: all}, at-once: 3}
