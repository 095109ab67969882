# A class of someone else's cluster, and two claims that its driver cannot serve.
apiVersion: storage.k8s.io/v1
kind: StorageClass
metadata: {name: tenants}
provisioner: disks.quorate.test
allowVolumeExpansion: true
---
apiVersion: v1
kind: PersistentVolumeClaim
metadata: {name: block, namespace: default}
spec: {storageClassName: tenants, accessModes: [ReadWriteOnce], resources: {requests: {storage: 1Gi}}, volumeMode: Block}
---
apiVersion: v1
kind: PersistentVolumeClaim
metadata: {name: clone, namespace: default}
spec:
  storageClassName: tenants
  accessModes: [ReadWriteOnce]
  resources: {requests: {storage: 1Gi}}
  dataSource: {kind: PersistentVolumeClaim, name: block}
