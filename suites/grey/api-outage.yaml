# yaml-language-server: $schema=../../docs/scenario.schema.json
version: 1
name: api-outage
about: The store goes on without a control plane, and loses a member. The operator must mend only that once it is back.
suites: [conformance]
tags: [grey]
cluster: three-workers
store: {members: 3}
steps:
  - api-outage: {}
  # Longer than the election allowance, so that a Service which needs the control plane cannot hide in it.
  - hold: 6s
  - pod-kill: {member: follower}
  - hold: 6s
