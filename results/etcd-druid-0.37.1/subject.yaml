title: etcd-druid v0.37.1
profile: etcd-druid
about: |
  This is gardener/etcd-druid with etcd-wrapper v0.6.2 and etcd-backup-restore v0.41.2, which are the versions that it takes by itself. The wrapper has etcd 3.4.34 built in.
  It had no backup store. Its profile allows the status a lag of 45 s.
