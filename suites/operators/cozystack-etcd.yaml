version: 1
name: cozystack-etcd
about: cozystack/etcd-operator, from its published chart or from a local chart and image.
store: etcd
can: [persistent, memory, scale, scale-to-zero]
promises: [budget, repair]
status: {ready-members: /status/readyMembers, available: Available}
checks:
  # It gives a member up after five restarts, which the kubelet spreads over three to five minutes.
  converges: {within: 6m}
  # An idle cluster is looked at every 30 s.
  status-true: {lag: 45s}

values:
  # Of the published chart and image. `chart` and `image` override either. Charts before 0.5.2 cannot be given etcd's image.
  version: "0.5.4"
  chart: oci://ghcr.io/cozystack/charts/etcd-operator
  image: ""
  # Its tag must be etcd's version, such as v3.5.16.
  etcd-image: builtin:etcd
  # What `upgrade-store` leads to. It must be another tag of the same repository.
  next-etcd-image: ""
  # TLS for clients, with client certificates required.
  tls: false

images:
  operator: "{{ values.image or 'ghcr.io/cozystack/etcd-operator:v' ~ values.version }}"
  store: "{{ values.etcd_image }}"
  next-store: "{{ values.next_etcd_image or none }}"

install:
  - name: etcd-operator
    namespace: etcd-operator-system
    helm:
      chart: "{{ values.chart }}"
      version: "{{ values.version }}"
      values:
        image: {repository: "{{ images.operator.repository }}", tag: "{{ images.operator.tag }}"}
        etcdImage: {repository: "{{ images.store.repository }}"}
        kubeRbacProxy: {enabled: false}
        nodeSelector: {node-role.kubernetes.io/control-plane: ""}
        tolerations: [{key: node-role.kubernetes.io/control-plane, operator: Exists, effect: NoSchedule}]

secrets:
  - $when: values.tls
    name: "{{ name }}-tls"
    certificates:
      hosts: ["*.{{ name }}.{{ namespace }}.svc", "{{ name }}-client.{{ namespace }}.svc", localhost, 127.0.0.1]

size-field: /spec/replicas
resource:
  apiVersion: etcd-operator.cozystack.io/v1alpha2
  kind: EtcdCluster
  metadata: {name: "{{ name }}"}
  spec:
    replicas: "{{ members }}"
    version: "{{ images.store.tag[1:] }}"
    storage:
      size: "{{ volume.size }}"
      storageClassName: "{{ volume.class }}"
      medium: "{{ 'Memory' if storage == 'memory' }}"
    options: {$when: quota, quotaBackendBytes: "{{ quota }}"}
    tls:
      $when: values.tls
      client: {serverSecretRef: {name: "{{ name }}-tls"}, operatorClientSecretRef: {name: "{{ name }}-tls"}}
    # It spreads nothing by default.
    affinity:
      podAntiAffinity:
        requiredDuringSchedulingIgnoredDuringExecution:
          - topologyKey: kubernetes.io/hostname
            labelSelector:
              # The Job of a backup has the cluster's label too, and needs a node.
              matchLabels: {etcd-operator.cozystack.io/cluster: "{{ name }}", app.kubernetes.io/name: etcd}

# The size in the resource is all that it offers, and it never stops its members.
expand:
  $when: expansion.mode == 'online'
  patch: {spec: {storage: {size: "{{ expansion.size }}"}}}
  done: [{field: /status/observed/storage/size, equals: "{{ expansion.size }}"}]

operations:
  backup:
    extras:
      - apiVersion: v1
        kind: PersistentVolumeClaim
        metadata: {name: backups}
        spec: {accessModes: [ReadWriteOnce], resources: {requests: {storage: 1Gi}}}
    request:
      apiVersion: etcd-operator.cozystack.io/v1alpha2
      kind: EtcdSnapshot
      metadata: {name: "{{ operation.name }}"}
      spec: {clusterRef: {name: "{{ name }}"}, destination: {pvc: {claimName: backups}}}
    done: [{field: /status/phase, equals: Complete}]
    failed: [{field: /status/phase, equals: Failed}]
  restore:
    patch: {spec: {bootstrap: {restore: {source: {pvc: {claimName: backups, subPath: "{{ backup.name }}.db"}}}}}}
  # A new authority needs a restart of each member, which it leaves to an administrator.
  renew-certificates: {$when: values.tls}
  upgrade-store:
    $when: values.next_etcd_image
    patch: {spec: {version: "{{ images.next_store.tag[1:] }}"}}

connect:
  tls:
    $when: values.tls
    server-name: "{pod}.{{ name }}.{{ namespace }}.svc"
    ca: {secret: "{{ name }}-tls", key: ca.crt}
    cert: {secret: "{{ name }}-tls", key: client.crt}
    key: {secret: "{{ name }}-tls", key: client.key}

members:
  selector: {etcd-operator.cozystack.io/cluster: "{{ name }}"}
  container: etcd
  port: 2379
  data: /var/lib/etcd
  service: "{{ name }}-client"

# `Available` alone is true as soon as the first member answers, and the budget comes last of all.
ready:
  - {condition: Available, reason: QuorumHealthy}
  - {field: /status/readyMembers, equals: "{{ members }}"}
  - object: {api-version: policy/v1, kind: PodDisruptionBudget, name: "{{ name }}"}
    field: /status/currentHealthy
    equals: "{{ members }}"
ready-timeout: 5m
