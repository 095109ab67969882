version: 1
name: half-hour
about: One member under load for half an hour, killed every five minutes, to measure memory and the report's size.
cluster: ./one-worker.yaml
store: {members: 1}
deadline: 45m
steps:
  - repeat: 6
    steps:
      - hold: 5m
      - pod-kill: {member: leader}
      - settle: [healthy]
