# yaml-language-server: $schema=../../docs/scenario.schema.json
version: 1
name: lost-claim
about: A follower loses its claim and its pod, and is killed again once it has been replaced. It must rejoin with all the data.
suites: [conformance, day-2]
needs: [repair]
cluster: three-workers
store: {members: 3}
steps:
  - data-wipe: {member: follower, delete-claim: true}
  - settle: [healthy]
  - pod-kill: {member: replaced}
