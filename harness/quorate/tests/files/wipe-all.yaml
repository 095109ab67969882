version: 1
name: wipe-all
about: Every member loses its data at once.
timings: short
steps:
  - hold: 2s
  - data-wipe: {member: all}
