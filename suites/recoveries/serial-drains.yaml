# yaml-language-server: $schema=../../docs/scenario.schema.json
version: 1
name: serial-drains
about: Each node is drained in turn, once the store is healthy again. It takes no budget to do that safely.
suites: [recovery]
cluster: three-workers
store: {members: 3, preload: 8MiB}
steps:
  - while:
      - drain: {node: {worker: 1}}
    steps:
      - hold: 2s
  - settle: [healthy]
  - while:
      - drain: {node: {worker: 2}}
    steps:
      - hold: 2s
  - settle: [healthy]
  - while:
      - drain: {node: {worker: 3}}
    steps:
      - hold: 2s
  - settle: [healthy]
