title: etcd-io v0.2.0
profile: etcd-io
about: |
  It passed `smoke`, `leader-kill`, `kill-all`, `partition` and `scale-down`, once each, with etcd 3.5.16 and the checks that cozystack v0.5.4 had. Its `rollout` never
  finished, for the same reason as on the later commit.
