# yaml-language-server: $schema=../../docs/scenario.schema.json
version: 1
name: recreate
about: The resource is deleted and made again. The store must return healthy, with all of its data or with none.
suites: [conformance, day-2]
cluster: three-workers
store: {members: 3}
steps:
  - recreate: {}
