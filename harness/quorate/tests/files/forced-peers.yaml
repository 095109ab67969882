version: 1
name: forced-peers
about: A Typesense member that is cut off is told that it is alone, and takes writes beside the others.
timings: short
steps:
  - partition: {member: first}
  - settle: [leader]
  - patch:
      object: {api-version: v1, kind: ConfigMap, name: store-nodes}
      merge: {data: {nodes: "store-0.store:8107:8108"}}
  - hold: 50s
  - heal: all
checks:
  converges: {within: 45s}
