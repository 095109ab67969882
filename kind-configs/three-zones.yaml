# Five workers in three zones, so that five members outlive the loss of any one zone.
kind: Cluster
apiVersion: kind.x-k8s.io/v1alpha4
nodes:
  - role: control-plane
  - {role: worker, labels: {topology.kubernetes.io/zone: a}}
  - {role: worker, labels: {topology.kubernetes.io/zone: a}}
  - {role: worker, labels: {topology.kubernetes.io/zone: b}}
  - {role: worker, labels: {topology.kubernetes.io/zone: b}}
  - {role: worker, labels: {topology.kubernetes.io/zone: c}}
