title: KubeBlocks v1.0.2
profile: kubeblocks-etcd
set: {next-etcd-image: "etcd:v3.6.11"}
about: |
  This is apecloud/kubeblocks with the etcd add-on of the same version. The add-on's image of bash and BusyBox was replaced by Debian's static builds of the two,
  with only the 21 commands that the add-on's scripts may need. The add-on copies every command of that image onto each member's volume, so the published image may
  need larger volumes than the scenarios' 512 MiB.
