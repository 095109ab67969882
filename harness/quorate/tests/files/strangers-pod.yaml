version: 1
name: strangers-pod
about: A node is drained that has a pod with no owner in another namespace, as kind's provisioner makes them.
cluster: ./users-cluster.yaml
steps:
  - run:
      command:
        - sh
        - -ec
        - |
          node=$(kubectl get nodes -o name | grep 'worker$')
          kubectl run stranger --namespace default --image registry.k8s.io/pause:3.10 --overrides "{\"spec\": {\"nodeName\": \"${node#node/}\"}}"
  - drain: {node: {worker: 1}}
