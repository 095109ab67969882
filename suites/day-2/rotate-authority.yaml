# yaml-language-server: $schema=../../docs/scenario.schema.json
version: 1
name: rotate-authority
about: The authority and every certificate are replaced under load, and then a member restarts.
suites: [conformance, day-2]
timings: short
cluster: three-workers
store: {members: 3}
steps:
  - operation: {name: rotate-authority}
  - pod-kill: {member: follower}
