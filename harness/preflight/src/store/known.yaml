# How well-known operators and charts label their members. The most specific rule that matches a pod wins.

- profile: cozystack-etcd
  store: etcd
  selector: {etcd-operator.cozystack.io/cluster: "{name}"}
  voter-label: [etcd-operator.cozystack.io/role, voter]

- profile: etcd-druid
  store: etcd
  selector: {app.kubernetes.io/managed-by: etcd-druid, app.kubernetes.io/part-of: "{name}", app.kubernetes.io/component: etcd-statefulset}

- profile: etcd-io
  store: etcd
  selector: {app: "{name}", controller: "{name}"}

- profile: kubeblocks-etcd
  store: etcd
  selector: {app.kubernetes.io/managed-by: kubeblocks, app.kubernetes.io/instance: "{name}", apps.kubeblocks.io/component-name: etcd}

- profile: kubedb-etcd
  store: etcd
  selector: {app.kubernetes.io/name: etcds.kubedb.com, app.kubernetes.io/instance: "{name}"}

- profile: typesense-operator
  store: typesense
  selector: {app: "{name}-sts", app.kubernetes.io/managed-by: typesense-operator}
  forbids-budget: true

# The one label that the operator's own selector uses.
- profile: typesense-operator
  store: typesense
  selector: {app: "{name}-sts"}
  container: typesense
  forbids-budget: true

# Helm's present and former conventions.
- {profile: chart, store: etcd, selector: {app.kubernetes.io/name: etcd, app.kubernetes.io/instance: "{name}"}}
- {profile: chart, store: etcd, selector: {app: etcd, release: "{name}"}}
- {profile: chart, store: typesense, selector: {app.kubernetes.io/name: typesense, app.kubernetes.io/instance: "{name}"}}
- {profile: chart, store: typesense, selector: {app: typesense, release: "{name}"}}

# The CoreOS operator and its forks, whose members are not in a StatefulSet.
- {profile: coreos-etcd, store: etcd, selector: {app: etcd, etcd_cluster: "{name}"}}

- {profile: app-label, store: etcd, selector: {app: "{name}"}}
- {profile: app-label, store: typesense, selector: {app: "{name}"}}
