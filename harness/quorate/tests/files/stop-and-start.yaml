version: 1
name: stop-and-start
about: A lone etcd, whose offline expansion takes three requests, which Kubernetes itself answers.
store: etcd
values: {stopped-size: 0}
images: {store: "builtin:etcd"}

resource:
  apiVersion: apps/v1
  kind: StatefulSet
  metadata: {name: store}
  spec:
    replicas: 1
    selector: {matchLabels: {app: store}}
    template:
      metadata: {labels: {app: store}}
      spec:
        containers:
          - name: etcd
            image: "{{ images.store.ref }}"
            command: [etcd, --data-dir=/data/etcd, "--listen-client-urls=http://0.0.0.0:2379", "--advertise-client-urls=http://localhost:2379"]
            volumeMounts: [{name: data, mountPath: /data}]
    volumeClaimTemplates:
      - metadata: {name: data}
        spec: {accessModes: [ReadWriteOnce], storageClassName: "{{ volume.class }}", resources: {requests: {storage: "{{ volume.size }}"}}}

expand:
  stop:
    patch: {spec: {replicas: "{{ values.stopped_size }}"}}
    done: [{field: /status/availableReplicas, equals: 0}]
  request:
    apiVersion: v1
    kind: PersistentVolumeClaim
    metadata: {name: data-store-0}
    spec: {resources: {requests: {storage: "{{ expansion.size }}"}}}
  done: [{field: /status/capacity/storage, equals: "{{ expansion.size }}"}]
  start:
    patch: {spec: {replicas: 1}}
    done: [{field: /status/availableReplicas, equals: 1}]

members: {selector: {app: store}, container: etcd, port: 2379, data: /data}
ready: [{field: /status/availableReplicas, equals: 1}]
