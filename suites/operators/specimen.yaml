version: 1
name: specimen
about: quorate's own small etcd operator. Correct by default; `--set defect=NAME` plants one defect.
store: etcd
can: [persistent, memory, scale, scale-to-zero]
promises:
  - budget
  - repair
  - "{{ 'one-at-a-time' if values.strict }}"
  - "{{ 'zone-spread' if values.zones }}"
  - "{{ 'budget-free' if values.budget_free }}"
status: {ready-members: /status/readyMembers, available: Ready, gate: "{{ 'Ready' if values.gate }}"}
checks:
  converges: {within: 90s}
  status-true: {lag: 15s}

values:
  image: builtin:quorate
  etcd-image: builtin:etcd
  # What `upgrade-store` leads to.
  next-etcd-image: ""
  defect: none
  # The budget gives up one voter at a time, and not all that a majority can spare.
  strict: false
  # The members are spread evenly over zones, so every worker needs one.
  zones: false
  # These two change only what it is held to, to calibrate `budget-free` and `gate-true`.
  budget-free: false
  gate: false
choices:
  defect:
    - none
    - no-budget
    - blocking-budget
    - rebasing-budget
    - no-replacement
    - rebootstrap
    - fork-on-restart
    - slow-election
    - no-space
    - stale-member-list
    - frozen-status
    - ghost-member
    - stuck-budget
    - late-voter-label
    - loose-budget
    - leftover-budget
    - parallel-rollout
    - eager-rollout
    - stranded-pod
    - lost-count
    - capacity-deadlock
    - hollow-expansion
    - blind-probe
    - one-node
    - one-zone
    - dead-service
    - unready-endpoints
    - refusing-member
    - ignored-rollout
    - crash-on-restart
    - hasty-repair
    - unbatched-commits
    - no-fsync
    - wipe-only-repair
    - hasty-resize
    - dns-health
    - restart-on-reconnect
    - every-grey
    - empty-restore
    - forgetful-pause
    - claimless-member
    - stale-rewrite
    - lost-statefulset
    - unstarted-member
    - cached-pods

images:
  operator: "{{ values.image }}"
  store: "{{ values.etcd_image }}"
  next-store: "{{ values.next_etcd_image or none }}"

install:
  - name: specimen
    namespace: specimen-system
    objects:
      - {apiVersion: v1, kind: ServiceAccount, metadata: {name: specimen}}
      - apiVersion: rbac.authorization.k8s.io/v1
        kind: ClusterRole
        metadata: {name: specimen}
        rules:
          - {apiGroups: [specimen.quorate.test], resources: ["*"], verbs: ["*"]}
          - {apiGroups: [""], resources: [pods, services, persistentvolumeclaims], verbs: ["*"]}
          - {apiGroups: [apps], resources: [statefulsets], verbs: ["*"]}
          - {apiGroups: [policy], resources: [poddisruptionbudgets], verbs: ["*"]}
          - {apiGroups: [storage.k8s.io], resources: [storageclasses], verbs: [get]}
          # It installs its own definitions as it starts.
          - {apiGroups: [apiextensions.k8s.io], resources: [customresourcedefinitions], verbs: ["*"]}
      - apiVersion: rbac.authorization.k8s.io/v1
        kind: ClusterRoleBinding
        metadata: {name: specimen}
        roleRef: {apiGroup: rbac.authorization.k8s.io, kind: ClusterRole, name: specimen}
        subjects: [{kind: ServiceAccount, name: specimen, namespace: specimen-system}]
      - apiVersion: apps/v1
        kind: Deployment
        metadata: {name: specimen}
        spec:
          strategy: {type: Recreate}
          selector:
            matchLabels: {app: specimen}
          template:
            metadata:
              labels: {app: specimen}
            spec:
              serviceAccountName: specimen
              securityContext: {runAsNonRoot: true, runAsUser: 65532}
              containers:
                - name: operator
                  image: "{{ images.operator.ref }}"
                  imagePullPolicy: IfNotPresent
                  args: [specimen]
    wait:
      for:
        - object:
            api-version: apiextensions.k8s.io/v1
            kind: CustomResourceDefinition
            name: etcdclusters.specimen.quorate.test
          condition: Established

size-field: /spec/members
rollout-field: /spec/revision
resource:
  apiVersion: specimen.quorate.test/v1
  kind: EtcdCluster
  metadata: {name: "{{ name }}"}
  spec:
    members: "{{ members }}"
    image: "{{ images.store.ref }}"
    storage: "{{ storage }}"
    volumeSize: "{{ volume.size }}"
    storageClass: "{{ volume.class }}"
    quota: "{{ quota }}"
    oneAtATime: "{{ values.strict }}"
    zoneSpread: "{{ values.zones }}"
    # In the resource and not the operator, so that one installation serves every defect.
    defect: "{{ values.defect }}"

expand:
  request:
    apiVersion: specimen.quorate.test/v1
    kind: EtcdExpansion
    metadata: {name: "{{ expansion.name }}"}
    spec: {cluster: "{{ name }}", size: "{{ expansion.size }}", offline: "{{ expansion.mode == 'offline' }}"}
  done: [{field: /status/phase, equals: Successful}]
  failed: [{field: /status/phase, equals: Failed}]

operations:
  backup:
    extras:
      - apiVersion: v1
        kind: PersistentVolumeClaim
        metadata: {name: backups}
        spec: {accessModes: [ReadWriteOnce], resources: {requests: {storage: 1Gi}}}
    request:
      apiVersion: batch/v1
      kind: Job
      metadata: {name: "{{ operation.name }}"}
      spec:
        template:
          spec:
            restartPolicy: Never
            securityContext: {runAsUser: 65532, fsGroup: 65532}
            volumes: [{name: backups, persistentVolumeClaim: {claimName: backups}}]
            containers:
              - name: save
                image: "{{ images.store.ref }}"
                imagePullPolicy: IfNotPresent
                command: [/usr/local/bin/etcdctl, "--endpoints={{ name }}-client:2379", snapshot, save, "/backups/{{ operation.name }}"]
                volumeMounts: [{name: backups, mountPath: /backups}]
    done: [{condition: Complete}]
    failed: [{condition: Failed}]
  restore:
    patch: {spec: {restoreFrom: {claim: backups, file: "{{ backup.name }}"}}}
  defragment:
    patch: {spec: {defragmentation: "{{ operation.name }}"}}
    done: [{field: /status/defragmentation, equals: "{{ operation.name }}"}]
  upgrade-store:
    $when: values.next_etcd_image
    patch: {spec: {image: "{{ images.next_store.ref }}"}}

members:
  selector: {specimen.quorate.test/cluster: "{{ name }}"}
  container: etcd
  port: 2379
  data: /data

ready:
  - {field: /status/readyMembers, equals: "{{ members }}"}
