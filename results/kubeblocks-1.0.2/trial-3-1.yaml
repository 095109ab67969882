version: 1
name: trial-3-1
about: "Shrunk by `quorate explore` from a schedule that failed `service`."
needs: []
cluster: three-workers
timings: short
store: {members: 3, storage: persistent}
deadline: 2h
steps:
  - member-stall: {member: minority}
  - hold: 12s
