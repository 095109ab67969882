version: 1
name: typesense-statefulset
about: Plain Typesense in a StatefulSet with a disruption budget and no operator, as a baseline.
store: typesense
can: [persistent]
promises: [budget]
status: {ready-members: /status/readyReplicas}
checks:
  # It waits 5 s for a lost leader, as long again after a split vote, and looks at its own health every 3 s.
  quorum: {election-allowance: 20s}
  available: {max-gap: 20s}
  converges: {within: 90s}

values:
  image: builtin:typesense

images:
  store: "{{ values.image }}"
  resolver: builtin:quorate

secrets:
  - name: "{{ name }}-key"
    password: {}

size-field: /spec/replicas
rollout-field: /spec/template/metadata/annotations/quorate.test~1rollout
resource:
  apiVersion: apps/v1
  kind: StatefulSet
  metadata: {name: "{{ name }}"}
  spec:
    replicas: "{{ members }}"
    serviceName: "{{ name }}"
    podManagementPolicy: Parallel
    selector:
      matchLabels: {app: "{{ name }}"}
    template:
      metadata:
        labels: {app: "{{ name }}"}
      spec:
        affinity:
          podAntiAffinity:
            requiredDuringSchedulingIgnoredDuringExecution:
              - topologyKey: kubernetes.io/hostname
                labelSelector:
                  matchLabels: {app: "{{ name }}"}
        securityContext: {runAsNonRoot: true, runAsUser: 65532, fsGroup: 65532, fsGroupChangePolicy: OnRootMismatch}
        enableServiceLinks: false
        terminationGracePeriodSeconds: 10
        # The server gets its peers by address, since it does not survive a name that fails to resolve.
        initContainers:
          - name: await-peers
            image: "{{ images.resolver.ref }}"
            imagePullPolicy: IfNotPresent
            args: [peers, /peers/nodes, /resolved/nodes, --once]
            volumeMounts: [{name: peers, mountPath: /peers}, {name: resolved, mountPath: /resolved}]
        containers:
          - name: typesense
            image: "{{ images.store.ref }}"
            imagePullPolicy: IfNotPresent
            env:
              - name: TYPESENSE_API_KEY
                valueFrom: {secretKeyRef: {name: "{{ name }}-key", key: password}}
              - name: TYPESENSE_PEERING_ADDRESS
                valueFrom: {fieldRef: {fieldPath: status.podIP}}
              - {name: TYPESENSE_DATA_DIR, value: /data}
              - {name: TYPESENSE_NODES, value: /resolved/nodes}
              # Raft knows members by address, and pods lose theirs. Servers before 0.25 ignore this.
              - {name: TYPESENSE_RESET_PEERS_ON_ERROR, value: "TRUE"}
            readinessProbe:
              httpGet: {path: /health, port: 8108}
              periodSeconds: 1
            volumeMounts:
              - {name: data, mountPath: /data}
              - {name: resolved, mountPath: /resolved}
          - name: follow-peers
            image: "{{ images.resolver.ref }}"
            imagePullPolicy: IfNotPresent
            args: [peers, /peers/nodes, /resolved/nodes]
            volumeMounts: [{name: peers, mountPath: /peers}, {name: resolved, mountPath: /resolved}]
        volumes:
          - {name: resolved, emptyDir: {}}
          - name: peers
            configMap: {name: "{{ name }}-nodes"}
    volumeClaimTemplates:
      - metadata: {name: data}
        spec:
          accessModes: [ReadWriteOnce]
          storageClassName: "{{ volume.class }}"
          resources:
            requests: {storage: "{{ volume.size }}"}

expand: {direct: claims-and-owner}

extras:
  - apiVersion: v1
    kind: ConfigMap
    metadata: {name: "{{ name }}-nodes"}
    data:
      nodes: "{% for i in range(members) %}{{ ',' if i else '' }}{{ name }}-{{ i }}.{{ name }}:8107:8108{% endfor %}"
  - apiVersion: v1
    kind: Service
    metadata: {name: "{{ name }}"}
    spec:
      clusterIP: None
      publishNotReadyAddresses: true
      selector: {app: "{{ name }}"}
      ports: [{name: http, port: 8108}]
  # For a single member it could only block every drain.
  - $when: members > 1
    apiVersion: policy/v1
    kind: PodDisruptionBudget
    metadata: {name: "{{ name }}"}
    spec:
      minAvailable: "{{ members // 2 + 1 }}"
      selector:
        matchLabels: {app: "{{ name }}"}

members:
  selector: {app: "{{ name }}"}
  container: typesense
  port: 8108
  data: /data
  nodes: {config-map: "{{ name }}-nodes", key: nodes}

connect:
  login:
    password: {secret: "{{ name }}-key", key: password}

ready:
  - {field: /status/readyReplicas, equals: "{{ members }}"}
