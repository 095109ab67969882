version: 1
name: etcd-statefulset
about: Plain etcd in a StatefulSet with a disruption budget and no operator, as a baseline.
store: etcd
can: [persistent, scale-to-zero]
promises: [budget]
status: {ready-members: /status/readyReplicas}

values:
  image: builtin:etcd
  # TLS for clients and peers, with client certificates required.
  tls: false
  # etcd's own authentication, with a generated password for root.
  auth: false

images:
  store: "{{ values.image }}"

secrets:
  - $when: values.tls
    name: "{{ name }}-tls"
    certificates:
      hosts: ["*.{{ name }}.{{ namespace }}.svc", "{{ name }}.{{ namespace }}.svc"]
  - $when: values.auth
    name: "{{ name }}-auth"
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
        containers:
          - name: etcd
            image: "{{ images.store.ref }}"
            imagePullPolicy: IfNotPresent
            env:
              - name: POD
                valueFrom: {fieldRef: {fieldPath: metadata.name}}
            command:
              - /usr/local/bin/etcd
              - --name=$(POD)
              - --data-dir=/data/etcd
              - --listen-metrics-urls=http://0.0.0.0:2381
              - "--listen-client-urls={{ 'https' if values.tls else 'http' }}://0.0.0.0:2379"
              - "--listen-peer-urls={{ 'https' if values.tls else 'http' }}://0.0.0.0:2380"
              - "--advertise-client-urls={{ 'https' if values.tls else 'http' }}://$(POD).{{ name }}.{{ namespace }}.svc:2379"
              - "--initial-advertise-peer-urls={{ 'https' if values.tls else 'http' }}://$(POD).{{ name }}.{{ namespace }}.svc:2380"
              - "--initial-cluster-token={{ namespace }}"
              - "--initial-cluster={% for i in range(members) %}{{ ',' if i else '' }}{{ name }}-{{ i }}={{ 'https' if values.tls else 'http' }}://{{ name }}-{{ i }}.{{ name }}.{{ namespace }}.svc:2380{% endfor %}"
              - $when: quota
                $items: ["--quota-backend-bytes={{ quota }}"]
              - $when: values.tls
                $items:
                  - --client-cert-auth
                  - --trusted-ca-file=/tls/ca.crt
                  - --cert-file=/tls/tls.crt
                  - --key-file=/tls/tls.key
                  - --peer-client-cert-auth
                  - --peer-trusted-ca-file=/tls/ca.crt
                  - --peer-cert-file=/tls/tls.crt
                  - --peer-key-file=/tls/tls.key
                  # A peer's address would be checked against DNS, which lags behind a restarted pod. etcd 3.6
                  # knows the flag with and without its prefix, 3.5 only with it, and 3.7 only without.
                  - >-
                    {% set tag = images.store.tag | trim('v') -%}
                    --{{ '' if tag[:2] == '3.' and tag[2:4] not in ['4.', '5.'] else 'experimental-' }}peer-skip-client-san-verification
            readinessProbe:
              httpGet: {path: /health, port: 2381}
              periodSeconds: 1
            volumeMounts:
              - {name: data, mountPath: /data}
              - {$when: values.tls, name: tls, mountPath: /tls}
        volumes:
          - $when: values.tls
            name: tls
            secret: {secretName: "{{ name }}-tls"}
    volumeClaimTemplates:
      - metadata: {name: data}
        spec:
          accessModes: [ReadWriteOnce]
          storageClassName: "{{ volume.class }}"
          resources:
            requests: {storage: "{{ volume.size }}"}

expand: {direct: claims-and-owner}

operations:
  # etcd reads its certificate at each handshake, but its authorities only as it starts.
  renew-certificates: {$when: values.tls}
  rotate-authority:
    $when: values.tls
    patch: {spec: {template: {metadata: {annotations: {quorate.test/rollout: "{{ operation.name }}"}}}}}
    restarts-members: true

extras:
  - apiVersion: v1
    kind: Service
    metadata: {name: "{{ name }}"}
    spec:
      clusterIP: None
      publishNotReadyAddresses: true
      selector: {app: "{{ name }}"}
      ports:
        - {name: client, port: 2379}
        - {name: peer, port: 2380}
  # For a single member it could only block every drain.
  - $when: members > 1
    apiVersion: policy/v1
    kind: PodDisruptionBudget
    metadata: {name: "{{ name }}"}
    spec:
      minAvailable: "{{ members // 2 + 1 }}"
      selector:
        matchLabels: {app: "{{ name }}"}
  - $when: values.auth
    apiVersion: batch/v1
    kind: Job
    metadata: {name: "{{ name }}-enable-auth"}
    spec:
      template:
        spec:
          restartPolicy: OnFailure
          nodeSelector: {node-role.kubernetes.io/control-plane: ""}
          tolerations: [{operator: Exists}]
          enableServiceLinks: false
          volumes:
            - $when: values.tls
              name: tls
              secret: {secretName: "{{ name }}-tls"}
          # The image may have no shell, so each command is a container.
          initContainers:
            - name: add-root
              image: "{{ images.store.ref }}"
              imagePullPolicy: IfNotPresent
              command: [/usr/local/bin/etcdctl, user, add, "root:$(PASSWORD)"]
              env: &etcdctl-env
                - name: PASSWORD
                  valueFrom: {secretKeyRef: {name: "{{ name }}-auth", key: password}}
                - name: ETCDCTL_ENDPOINTS
                  value: "{{ 'https' if values.tls else 'http' }}://{{ name }}-0.{{ name }}.{{ namespace }}.svc:2379"
                - {name: ETCDCTL_COMMAND_TIMEOUT, value: 60s}
                - $when: values.tls
                  $items:
                    - {name: ETCDCTL_CACERT, value: /tls/ca.crt}
                    - {name: ETCDCTL_CERT, value: /tls/client.crt}
                    - {name: ETCDCTL_KEY, value: /tls/client.key}
              volumeMounts: &etcdctl-mounts
                - {$when: values.tls, name: tls, mountPath: /tls}
          containers:
            - name: enable
              image: "{{ images.store.ref }}"
              imagePullPolicy: IfNotPresent
              command: [/usr/local/bin/etcdctl, auth, enable]
              env: *etcdctl-env
              volumeMounts: *etcdctl-mounts

members:
  selector: {app: "{{ name }}"}
  container: etcd
  port: 2379
  data: /data

connect:
  tls:
    $when: values.tls
    server-name: "{pod}.{{ name }}.{{ namespace }}.svc"
    ca: {secret: "{{ name }}-tls", key: ca.crt}
    cert: {secret: "{{ name }}-tls", key: client.crt}
    key: {secret: "{{ name }}-tls", key: client.key}
  login:
    $when: values.auth
    user: root
    password: {secret: "{{ name }}-auth", key: password}

ready:
  - {field: /status/readyReplicas, equals: "{{ members }}"}
  - $when: values.auth
    object: {api-version: batch/v1, kind: Job, name: "{{ name }}-enable-auth"}
    condition: Complete
