# yaml-language-server: $schema=../../docs/scenario.schema.json
version: 1
name: renew-certificates
about: Every certificate is renewed. Each member must come to serve its new one.
suites: [conformance, day-2]
timings: short
cluster: three-workers
store: {members: 3}
steps:
  - operation: {name: renew-certificates}
