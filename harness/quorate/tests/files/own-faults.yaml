version: 1
name: own-faults
about: Objects and commands as faults, held while other steps run, and one whose target has gone by the heal.
cluster: ./one-worker.yaml
store: {members: 1}
steps:
  - apply: {object: {apiVersion: v1, kind: ConfigMap, metadata: {name: outer}, data: {store: $store}}}
  - while:
      - patch: {object: {api-version: v1, kind: ConfigMap, name: outer}, merge: {data: {store: other}}}
      - run: {node: {worker: 1}, command: [touch, /run/held], undo: [rm, /run/held]}
    steps:
      - when: {object: {api-version: v1, kind: ConfigMap, name: outer}, field: /data/store, equals: other}
        timeout: 5s
        steps:
          - run: {node: {worker: 1}, command: [test, -e, /run/held]}
  - run: {node: {worker: 1}, command: [test, "!", -e, /run/held]}
  - when: {object: {api-version: v1, kind: ConfigMap, name: outer}, field: /data/store, equals: store}
    timeout: 5s
    steps:
      - run: {command: [sh, -c, 'kubectl -n "$QUORATE_NAMESPACE" delete configmap outer']}
