# What the pod-network and volumes services need beyond a kubelet's own rights.
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata: {name: quorate-node}
rules:
  - {apiGroups: [""], resources: [nodes, persistentvolumeclaims], verbs: [list, watch]}
  - {apiGroups: [""], resources: [persistentvolumes], verbs: [get, list, watch, create, patch, delete]}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRoleBinding
metadata: {name: quorate-node}
roleRef: {apiGroup: rbac.authorization.k8s.io, kind: ClusterRole, name: quorate-node}
subjects: [{apiGroup: rbac.authorization.k8s.io, kind: Group, name: "system:nodes"}]
