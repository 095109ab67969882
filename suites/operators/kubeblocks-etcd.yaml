version: 1
name: kubeblocks-etcd
about: KubeBlocks and its etcd add-on, from their published charts or from local charts and images.
store: etcd
# It makes no budget and replaces no member. A Cluster's `Ready` stays true while it is stopped, so it is no `status`.
can: [persistent, scale]
# The add-on asks each member for its role once a minute, and every operation waits for the roles.
patience: 2

values:
  # Of the published definitions, charts and images. The values below override each.
  version: "1.0.2"
  crds: ""
  chart: kubeblocks
  addon-chart: etcd
  image: ""
  # The chart gives it the registry and the tag of `image`.
  tools-image: ""
  shell-image: apecloud/bash-busybox:1.37.0-musl-curl
  # Its tag must be etcd's version, such as v3.5.16.
  etcd-image: builtin:etcd
  # What `upgrade-store` leads to. It must be another tag of the same repository.
  next-etcd-image: ""

images:
  operator: "{{ values.image or 'apecloud/kubeblocks:' ~ values.version }}"
  tools: "{{ values.tools_image or 'apecloud/kubeblocks-tools:' ~ values.version }}"
  shell: "{{ values.shell_image }}"
  store: "{{ values.etcd_image }}"
  next-store: "{{ values.next_etcd_image or none }}"

install:
  - name: definitions
    namespace: kb-system
    manifest: "{{ values.crds or 'https://github.com/apecloud/kubeblocks/releases/download/v' ~ values.version ~ '/kubeblocks_crds.yaml' }}"
  - name: kubeblocks
    namespace: kb-system
    helm:
      chart: "{{ values.chart }}"
      repo: &charts https://apecloud.github.io/helm-charts
      version: "{{ values.version }}"
      values:
        image:
          registry: "{{ images.operator.registry }}"
          repository: "{{ images.operator.path }}"
          tag: "{{ images.operator.tag }}"
          tools: {repository: "{{ images.tools.path }}"}
        addonController: {enabled: false}
        autoInstalledAddons: []
        dataProtection: {enabled: false}
        tolerations: [{key: node-role.kubernetes.io/control-plane, operator: Exists, effect: NoSchedule}]
        nodeSelector: {node-role.kubernetes.io/control-plane: ""}
  - name: kb-addon-etcd
    namespace: kb-system
    helm:
      chart: "{{ values.addon_chart }}"
      repo: *charts
      version: "{{ values.version }}"
      values:
        image: {registry: "{{ images.store.registry }}", repository: "{{ images.store.path }}"}
        images:
          registry: "{{ images.shell.registry }}"
          bashBusybox: {repository: "{{ images.shell.path }}", tag: "{{ images.shell.tag }}"}
        etcdVersions:
          - {version: "{{ images.store.tag[1:] }}", imageTag: "{{ images.store.tag }}"}
          - {$when: values.next_etcd_image, version: "{{ images.next_store.tag[1:] }}", imageTag: "{{ images.next_store.tag }}"}
    wait:
      for: [{object: {api-version: apps.kubeblocks.io/v1, kind: ComponentVersion, name: etcd}, field: /status/phase, equals: Available}]

size-field: /spec/componentSpecs/0/replicas
rollout-field: /spec/componentSpecs/0/annotations/kubeblocks.io~1restart
resource:
  apiVersion: apps.kubeblocks.io/v1
  kind: Cluster
  metadata: {name: "{{ name }}"}
  spec:
    terminationPolicy: Delete
    componentSpecs:
      - name: etcd
        componentDef: etcd
        serviceVersion: "{{ images.store.tag[1:] }}"
        replicas: "{{ members }}"
        schedulingPolicy:
          affinity:
            podAntiAffinity:
              requiredDuringSchedulingIgnoredDuringExecution:
                - {topologyKey: kubernetes.io/hostname, labelSelector: {matchLabels: &members {app.kubernetes.io/managed-by: kubeblocks, app.kubernetes.io/instance: "{{ name }}", apps.kubeblocks.io/component-name: etcd}}}
        volumeClaimTemplates:
          - name: data
            spec: {storageClassName: "{{ volume.class }}", accessModes: [ReadWriteOnce], resources: {requests: {storage: "{{ volume.size }}"}}}

expand:
  request:
    <<: &ops {apiVersion: operations.kubeblocks.io/v1alpha1, kind: OpsRequest}
    metadata: {name: "{{ expansion.name }}"}
    spec:
      type: VolumeExpansion
      clusterName: "{{ name }}"
      volumeExpansion: [{componentName: etcd, volumeClaimTemplates: [{name: data, storage: "{{ expansion.size }}"}]}]
  <<: &answers {done: [{field: /status/phase, equals: Succeed}], failed: [{field: /status/phase, equals: Failed}]}
  stop:
    request: {<<: *ops, metadata: {name: "{{ expansion.name }}-stop"}, spec: {type: Stop, clusterName: "{{ name }}"}}
    <<: *answers
  start:
    request: {<<: *ops, metadata: {name: "{{ expansion.name }}-start"}, spec: {type: Start, clusterName: "{{ name }}"}}
    <<: *answers

operations:
  upgrade-store:
    $when: values.next_etcd_image
    request:
      <<: *ops
      metadata: {name: "{{ operation.name }}"}
      spec: {type: Upgrade, clusterName: "{{ name }}", upgrade: {components: [{componentName: etcd, serviceVersion: "{{ images.next_store.tag[1:] }}"}]}}
    <<: *answers

members: {selector: *members, container: etcd, port: 2379, data: /var/run/etcd}
ready: [{field: /status/phase, equals: Running}]
ready-timeout: 6m
