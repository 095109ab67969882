version: 1
name: broken-undo
about: The undo of the second of three faults fails.
cluster: ./one-worker.yaml
store: {members: 1}
steps:
  - apply: {object: {apiVersion: v1, kind: ConfigMap, metadata: {name: before}}}
  - run: {command: ["true"], undo: ["false"]}
  - run: {node: {worker: 1}, command: [touch, /run/after-the-broken-one], undo: [rm, /run/after-the-broken-one]}
