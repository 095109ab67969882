version: 1
name: typesense-operator
about: akyriako/typesense-operator, from its published chart or from a local chart and image.
store: typesense
can: [persistent]
promises: [budget-free, recovery]
status: {available: Ready, gate: RaftQuorumReady}
# Raft takes hosts of up to 64 characters, and NAME-sts-0.NAME-sts-svc holds the name twice.
longest-name: 24
# A replaced pod is Ready only after two of its looks at the members, some 3 minutes.
patience: 3
checks:
  quorum: {election-allowance: 20s}
  available: {max-gap: 20s}
  # It looks at the members every 65 s, or 120 s after it has changed the nodes list. A recovery takes several looks.
  converges: {within: 10m}
  status-true: {lag: 200s}

values:
  # Of the published chart and image. `chart` and `image` override either.
  version: "0.4.1"
  chart: typesense-operator
  image: ""
  server-image: builtin:typesense
  # For both sidecars, in place of the operator's own. The nodes must have it, or be able to pull it.
  sidecar-image: ""
  # Bring a Secret with the admin key, in place of the one that the operator generates.
  own-key: false

images:
  operator: "{{ values.image or 'quay.io/akyriako/typesense-operator:' ~ values.version }}"
  store: "{{ values.server_image }}"

install:
  - name: typesense-operator
    namespace: typesense-system
    helm:
      repo: https://akyriako.github.io/typesense-operator/
      chart: "{{ values.chart }}"
      version: "{{ values.version }}"
      values:
        controllerManager:
          manager:
            image: {repository: "{{ images.operator.repository }}", tag: "{{ images.operator.tag }}"}

secrets:
  - $when: values.own_key
    name: "{{ name }}-own-key"
    password: {key: typesense-api-key}

size-field: /spec/replicas
rollout-field: /spec/podAnnotations/quorate.test~1rollout
resource:
  apiVersion: ts.opentelekomcloud.com/v1alpha1
  kind: TypesenseCluster
  metadata: {name: "{{ name }}"}
  spec:
    image: "{{ images.store.ref }}"
    replicas: "{{ members }}"
    storage: {size: "{{ volume.size }}", storageClassName: "{{ volume.class or 'standard' }}"}
    adminApiKey: {$when: values.own_key, name: "{{ name }}-own-key"}
    healthProbeTimeoutInMilliseconds: 3000
    healthcheck: {$when: values.sidecar_image, image: "{{ values.sidecar_image }}"}
    metrics: {$when: values.sidecar_image, image: "{{ values.sidecar_image }}", release: none}
    affinity:
      podAntiAffinity:
        requiredDuringSchedulingIgnoredDuringExecution:
          - topologyKey: kubernetes.io/hostname
            labelSelector:
              matchLabels: {app: "{{ name }}-sts"}

# It has no rights on claims, and would put its StatefulSet back as it was.
expand: {direct: claims}

members:
  selector: {app: "{{ name }}-sts"}
  container: typesense
  port: 8108
  data: /usr/share/typesense/data
  service: "{{ name }}-svc"
  nodes: {config-map: "{{ name }}-nodeslist", key: nodes}

connect:
  login:
    password: {secret: "{{ name }}-{{ 'own' if values.own_key else 'admin' }}-key", key: typesense-api-key}

ready:
  - {condition: Ready, reason: QuorumReady}
  - object: {api-version: apps/v1, kind: StatefulSet, name: "{{ name }}-sts"}
    field: /status/readyReplicas
    equals: "{{ members }}"
ready-timeout: 8m
