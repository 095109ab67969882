# yaml-language-server: $schema=../../docs/scenario.schema.json
version: 1
name: operator-kill
about: The operator is killed while a new member is a learner. Its successor must finish the job.
suites: [conformance]
cluster: three-workers
store: {members: 2, preload: 1MiB}
steps:
  - parallel:
      - when: {state: learner}
        steps:
          - operator-kill: {}
      - scale: {members: 3}
