version: 1
name: every-size
about: The forms of the grey failures that every-fault-3 leaves out, each of which must be measured as it was asked for.
cluster: three-workers
timings: short
store: {members: 3, class: quorate-online, volume: 512Mi}
steps:
  - while: [{network: {member: all, delay: 30ms, jitter: 10ms}}]
    steps: [{hold: 2s}]
  - while: [{network: {node: {hosting: follower}, loss: 5%}}]
    steps: [{hold: 2s}]
  - while: [{network: {member: leader, bandwidth: 10Mbit}}]
    steps: [{hold: 2s}]
  - while: [{network: {member: follower, delay: 20ms, loss: 2%, bandwidth: 1Mbit}}]
    steps: [{hold: 2s}]
  - while: [{network: {member: follower, flap: 2s}}]
    steps: [{hold: 6s}]
  - settle: [healthy]
  - hold: 5s
  - while: [{slow-disk: {member: follower, iops: 200}}]
    steps: [{hold: 2s}]
  - while: [{slow-disk: {member: leader, stall: true}}]
    steps: [{hold: 10s}]
  - settle: [healthy]
  - corrupt: {member: follower, mode: truncate}
