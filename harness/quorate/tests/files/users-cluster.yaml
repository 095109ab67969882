kind: Cluster
apiVersion: kind.x-k8s.io/v1alpha4
nodes:
  - role: control-plane
    # The test puts a name here.
    image: "IMAGE"
    kubeadmConfigPatches:
      - |
        kind: ClusterConfiguration
        apiServer:
          extraVolumes: [{name: mine, hostPath: /mine, mountPath: /mine, pathType: DirectoryOrCreate}]
  - {role: worker}
  - {role: worker}
  - {role: worker}
