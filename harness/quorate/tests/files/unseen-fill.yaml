version: 1
name: unseen-fill
about: A fill that is to be kept gets no time to show, so the expansion that would make room never comes.
timings: short
store: {members: 3, class: quorate-online, volume: 512Mi}
steps:
  - fill: {member: majority, keep: true, timeout: 1ms}
  - expand: {size: 1Gi}
