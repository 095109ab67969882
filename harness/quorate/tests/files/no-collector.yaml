# Without the garbage collector, a pod can name an owner that does not exist.
kind: Cluster
apiVersion: kind.x-k8s.io/v1alpha4
nodes: [{role: control-plane}, {role: worker}]
kubeadmConfigPatches:
  - |
    kind: ClusterConfiguration
    controllerManager:
      extraArgs: {controllers: "*,bootstrapsigner,tokencleaner,-garbagecollector"}
