version: 1
name: lone-expansion
about: The volume of a single member grows offline.
timings: short
store: {members: 1, class: quorate-offline, volume: 512Mi}
steps:
  - outage: The member is stopped.
    steps:
      - expand: {size: 1Gi, mode: offline, timeout: 20s}
checks:
  quorum-floor: {waive: An offline expansion stops every member.}
  one-at-a-time: {waive: An offline expansion stops every member.}
  no-self-harm: {waive: An offline expansion stops every member.}
