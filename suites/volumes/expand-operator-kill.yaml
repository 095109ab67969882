# yaml-language-server: $schema=../../docs/scenario.schema.json
# After https://github.com/rabbitmq/cluster-operator/issues/782
version: 1
name: expand-operator-kill
about: The operator is killed while the volumes grow. Its successor must finish the job.
suites: [conformance]
cluster: three-workers
timings: short
store: {members: 3, class: quorate-online, volume: 512Mi, preload: 1MiB}
steps:
  - parallel:
      - when: {state: resizing}
        steps:
          - operator-kill: {}
      - expand: {size: 1Gi, timeout: 90s}
