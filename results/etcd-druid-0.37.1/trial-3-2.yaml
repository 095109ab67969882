version: 1
name: trial-3-2
about: "Shrunk by `quorate explore` from a schedule that failed `converges`."
needs: [budget, repair]
cluster: three-workers
timings: short
store: {members: 3, storage: persistent}
deadline: 2h
steps:
  - api-outage: {}
  - hold: 12s
  - heal: all
  - {settle: [healthy], timeout: 2m}
  - partition: {direction: outbound, member: first}
  - operator-kill: {}
  - hold: 12s
  - heal: all
  - {settle: [healthy], timeout: 2m}
  - hold: 17s
  - drain: {node: {hosting: last}}
  - settle: [budget]
  - drain: {may-block: true, node: {hosting: follower}, timeout: 8s}
  - hold: 12s
  - heal: all
  - {settle: [healthy], timeout: 2m}
  - corrupt: {member: follower, mode: truncate}
