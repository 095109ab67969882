version: 1
name: etcd-druid
about: gardener/etcd-druid with no backup store, from its published chart or from a local chart and images.
store: etcd
# Its definition refuses any smaller size but zero.
can: [persistent, scale-up, scale-to-zero]
# A member's sidecar removes it and adds it again if its data is gone.
promises: [budget, repair]
# By design, `Ready` counts a silent member for up to six minutes, so it is not held to be current.
status: {ready-members: /status/readyReplicas}
checks:
  # It looks at a cluster every 15 s.
  status-true: {lag: 45s}

values:
  # Of the published chart and image. `chart` and `image` override either.
  version: v0.37.1
  chart: oci://europe-docker.pkg.dev/gardener-project/releases/charts/gardener/etcd-druid
  image: ""
  # The two containers of a member, in the versions that v0.37.1 takes by itself. The first has etcd built in.
  wrapper-image: europe-docker.pkg.dev/gardener-project/public/gardener/etcd-wrapper:v0.6.2
  sidecar-image: europe-docker.pkg.dev/gardener-project/public/gardener/etcdbrctl:v0.41.2

images:
  operator: "{{ values.image or 'europe-docker.pkg.dev/gardener-project/public/gardener/etcd-druid:' ~ values.version }}"
  store: "{{ values.wrapper_image }}"
  sidecar: "{{ values.sidecar_image }}"

install:
  - name: etcd-druid
    namespace: etcd-druid
    helm:
      chart: "{{ values.chart }}"
      version: "{{ values.version }}"
      values:
        image: {repository: "{{ images.operator.repository }}", tag: "{{ images.operator.tag }}"}
        # Otherwise each change waits for an annotation.
        operatorConfig: {controllers: {etcd: {enableEtcdSpecAutoReconcile: true}}}
        nodeSelector: {node-role.kubernetes.io/control-plane: ""}
        tolerations: [{key: node-role.kubernetes.io/control-plane, operator: Exists, effect: NoSchedule}]

size-field: /spec/replicas
rollout-field: /spec/annotations/quorate.test~1rollout
resource:
  apiVersion: druid.gardener.cloud/v1alpha1
  kind: Etcd
  metadata: {name: "{{ name }}"}
  spec:
    replicas: "{{ members }}"
    labels: {app: etcd}
    storageClass: "{{ volume.class }}"
    storageCapacity: "{{ volume.size }}"
    etcd: {image: "{{ images.store.ref }}", quota: "{{ quota }}"}
    backup: {image: "{{ images.sidecar.ref }}"}
    # It spreads nothing by default.
    schedulingConstraints:
      affinity:
        podAntiAffinity:
          requiredDuringSchedulingIgnoredDuringExecution:
            - topologyKey: kubernetes.io/hostname
              labelSelector:
                matchLabels: &members
                  app.kubernetes.io/managed-by: etcd-druid
                  app.kubernetes.io/part-of: "{{ name }}"
                  app.kubernetes.io/component: etcd-statefulset

# It has no operation for this, and its StatefulSet's templates cannot change.
expand: {direct: claims}

members:
  selector: *members
  container: etcd
  port: 2379
  data: /var/etcd/data
  service: "{{ name }}-client"

ready:
  - {condition: AllMembersReady}
  - {field: /status/readyReplicas, equals: "{{ members }}"}
ready-timeout: 5m
