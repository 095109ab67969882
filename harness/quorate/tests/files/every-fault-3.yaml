version: 1
name: every-fault-3
about: With the others, each fault once. These are the grey failures, and those of the second day.
cluster: three-workers
timings: short
store: {members: 3, class: quorate-online, volume: 512Mi}
steps:
  - recreate: {}
  - settle: [healthy]
  - compact: {}
  - operation: {name: defragment}
  - dns-outage: {}
  - run: {node: {worker: 1}, command: [bash, -c, '! timeout 1 bash -c "</dev/tcp/10.96.0.10/53"']}
  - network: {member: follower, delay: 50ms}
  - hold: 2s
  - heal: all
  - run: {node: {worker: 1}, command: [timeout, "10", bash, -c, "</dev/tcp/10.96.0.10/53"]}
  - slow-disk: {member: follower, iops: 20}
  - hold: 2s
  - heal: all
  - settle: [healthy]
  - api-outage: {}
  - hold: 5s
  - heal: all
  - oom: {member: follower}
  - heal: all
  - settle: [healthy]
  - corrupt: {member: follower}
