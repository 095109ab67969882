version: 1
name: charted
about: A lone etcd pod, after an installation from a manifest, a kustomize folder and a chart.
store: etcd
checks:
  no-self-harm: {waive: Its operator never calls the API server.}
values:
  image: builtin:etcd
  # What the chart is really given, where a test wants that to be something else.
  chart-image: ""
  non-root: false
  flag: --data-dir=/tmp/etcd
images:
  operator: "{{ values.image }}"
  store: builtin:etcd
install:
  - {name: account, namespace: idler, manifest: ./account.yaml}
  - {name: settings, namespace: idler, kustomize: ./kustomize}
  - name: idler
    namespace: idler
    helm:
      chart: ./chart
      values:
        image: "{{ images.store.ref if values.chart_image == 'store' else values.chart_image or images.operator.ref }}"
        nonRoot: "{{ values.non_root }}"
        flag: "{{ values.flag }}"
    wait:
      timeout: 10m
      for:
        - object: {api-version: v1, kind: ServiceAccount, name: from-a-manifest}
          field: /metadata/name
          equals: from-a-manifest
resource:
  apiVersion: v1
  kind: Pod
  metadata: {name: "{{ name }}", labels: {app: store}}
  spec:
    containers:
      - name: etcd
        image: "{{ images.store.ref }}"
        imagePullPolicy: Never
        command:
          - /usr/local/bin/etcd
          - --data-dir=/tmp/etcd
          - --listen-client-urls=http://0.0.0.0:2379
          - --advertise-client-urls=http://localhost:2379
members: {selector: {app: store}, container: etcd, port: 2379}
ready:
  - condition: Ready
