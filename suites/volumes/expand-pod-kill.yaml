# yaml-language-server: $schema=../../docs/scenario.schema.json
# After https://github.com/cloudnative-pg/cloudnative-pg/issues/9980
version: 1
name: expand-pod-kill
about: A member is killed while its file system waits to grow, which it cannot without a pod.
suites: [conformance]
cluster: three-workers
timings: short
store: {members: 3, class: quorate-online, volume: 512Mi, preload: 1MiB}
steps:
  - parallel:
      - when: {state: resizing}
        steps:
          - pod-kill: {member: follower}
      - expand: {size: 1Gi, timeout: 90s}
