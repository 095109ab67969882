# The packaged CoreDNS is too old for kubeadm's Corefile. The replacement is here because this is the one
# manifest that kind applies rather than creates. It resolves the cluster's own names only.
apiVersion: v1
kind: ConfigMap
metadata: {name: coredns, namespace: kube-system}
data:
  Corefile: |
    .:53 {
        errors
        health
        ready
        kubernetes cluster.local in-addr.arpa ip6.arpa {
            ttl 2
        }
    }
---
# Last, since quorate saves a cluster as soon as it has a class.
apiVersion: storage.k8s.io/v1
kind: StorageClass
metadata:
  name: standard
  annotations: {storageclass.kubernetes.io/is-default-class: "true"}
provisioner: quorate.test/local
volumeBindingMode: WaitForFirstConsumer
