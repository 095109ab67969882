title: KubeBlocks v1.0.2
profile: kubeblocks-etcd
set: {next-etcd-image: "etcd:v3.6.11"}
about: |
  This is apecloud/kubeblocks with the etcd add-on of the same version. The add-on's image of bash and BusyBox was replaced by Debian's static builds of the two,
  with only the commands that the add-on's scripts need, and with a `cp` that replaces a program that is running. The add-on copies every command of that image onto
  each member's volume, so the published image may need larger volumes than the scenarios' 512 MiB. The image of tools had those builds in place of Alpine.
findings:
  - title: Volumes do not grow while the cluster is stopped.
    scenarios: [expand-offline, expand-offline-kill]
    fails: [capacity]
    control: expand-online
    cause: |
      KubeBlocks accepts a VolumeExpansion request for a stopped cluster, but changes no claim until the cluster has been started. It does so on purpose, in `handleUpdate` of
      `controllers/apps/component/transformer_component_workload.go`. So it has no offline expansion, and storage that cannot grow while it is in use has to win a race with the
      starting pods. In these runs it did win, and no data was lost.
    report: We found none.
