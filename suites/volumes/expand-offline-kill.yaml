# yaml-language-server: $schema=../../docs/scenario.schema.json
version: 1
name: expand-offline-kill
about: The operator is killed as the last member stops for an offline expansion. Its successor must see the expansion through.
cluster: three-workers
timings: short
store: {members: 3, class: quorate-offline, volume: 512Mi, preload: 1MiB}
steps:
  - outage: Every member is stopped.
    steps:
      - parallel:
          - when: {state: unready}
            steps:
              - operator-kill: {}
          - expand: {size: 1Gi, mode: offline, timeout: 2m}
checks:
  quorum-floor: {waive: An offline expansion stops every member.}
  one-at-a-time: {waive: An offline expansion stops every member.}
  no-self-harm: {waive: An offline expansion stops every member.}
