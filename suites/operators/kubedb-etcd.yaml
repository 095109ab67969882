version: 1
name: kubedb-etcd
about: KubeDB's Etcd, which needs a licence for the cluster. Checked against its definitions only, and never run.
store: etcd
can: [persistent, memory, scale]
promises: [budget]
checks:
  converges: {within: 5m}

values:
  chart: oci://ghcr.io/appscode-charts/kubedb
  # The first release with this API.
  version: v2026.8.14-rc.0
  # A licence is bound to one cluster, and each kind cluster is a new one. So this names a program that prints the
  # licence for $QUORATE_CLUSTER_ID.
  issuer: ""
  # The text of a licence that is bound to none.
  license: ""
  # The name of an EtcdVersion.
  etcd-version: "3.6.4"

install:
  - name: kubedb
    namespace: kubedb
    helm:
      chart: "{{ values.chart }}"
      version: "{{ values.version }}"
      values:
        global: {license: "{{ values.license }}", featureGates: {Etcd: true}}
      value-commands:
        global.license: "{{ [values.issuer] if values.issuer }}"
    wait: {timeout: 10m}

size-field: /spec/replicas
rollout-field: /spec/podTemplate/metadata/annotations/quorate.test~1rollout
resource:
  apiVersion: kubedb.com/v1alpha2
  kind: Etcd
  metadata: {name: "{{ name }}"}
  spec:
    version: "{{ values.etcd_version }}"
    replicas: "{{ members }}"
    storageType: "{{ 'Durable' if storage == 'persistent' else 'Ephemeral' }}"
    deletionPolicy: WipeOut
    storage:
      storageClassName: "{{ volume.class }}"
      accessModes: [ReadWriteOnce]
      resources:
        requests: {storage: "{{ volume.size }}"}
    configuration:
      $when: quota
      tuning: {quotaBackendBytes: "{{ quota }}"}
    podTemplate:
      spec:
        containers:
          # Its own requests do not fit five times on a small machine.
          - name: etcd
            resources:
              requests: {cpu: 100m, memory: 128Mi}

expand:
  request:
    apiVersion: ops.kubedb.com/v1alpha1
    kind: EtcdOpsRequest
    metadata: {name: "{{ expansion.name }}"}
    spec:
      type: VolumeExpansion
      databaseRef: {name: "{{ name }}"}
      # A full disk leaves the store unready, and that is when it must grow.
      apply: Always
      volumeExpansion: {mode: "{{ expansion.mode | capitalize }}", etcd: "{{ expansion.size }}"}
  done: [{field: /status/phase, equals: Successful}]
  failed:
    - {field: /status/phase, equals: Failed}
    - {field: /status/phase, equals: Skipped}
    - {field: /status/phase, equals: Denied}

members:
  selector: {app.kubernetes.io/instance: "{{ name }}", app.kubernetes.io/name: etcds.kubedb.com}
  container: etcd
  port: 2379
  data: /var/lib/etcd
  service: "{{ name }}"

connect:
  login:
    user: root
    password: {secret: "{{ name }}-auth", key: password}

ready:
  - {field: /status/phase, equals: Ready}
ready-timeout: 10m
