# yaml-language-server: $schema=../../docs/scenario.schema.json
version: 1
name: operator-kill
about: The operator is killed as soon as a new member has been added, as a learner or as a voter. Its successor must finish the job.
suites: [conformance]
cluster: three-workers
store: {members: 2, preload: 1MiB}
steps:
  - parallel:
      - when: {state: grown}
        steps:
          - operator-kill: {}
      - scale: {members: 3}
