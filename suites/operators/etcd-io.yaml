version: 1
name: etcd-io
about: etcd-io/etcd-operator, from its published manifest or from a local manifest and image.
store: etcd
# v0.2.0 makes no budget, writes no status, replaces no member and cannot be told to spread its pods.
can: [persistent, scale]

values:
  # Of the published manifest and image. `manifest` and `image` override either.
  version: "0.2.0"
  manifest: ""
  image: ""
  etcd-image: builtin:etcd
  # What `upgrade-store` leads to.
  next-etcd-image: ""

images:
  operator: "{{ values.image or 'gcr.io/etcd-development/etcd-operator:v' ~ values.version }}"
  store: "{{ values.etcd_image }}"
  next-store: "{{ values.next_etcd_image or none }}"

install:
  - name: etcd-operator
    namespace: etcd-operator-system
    manifest: "{{ values.manifest or 'https://raw.githubusercontent.com/etcd-io/etcd-operator/v' ~ values.version ~ '/dist/install-v' ~ values.version ~ '.yaml' }}"
    replace-images:
      gcr.io/etcd-development/etcd-operator: "{{ images.operator.ref }}"
      # What a manifest that is built from a checkout calls it.
      controller: "{{ images.operator.ref }}"

size-field: /spec/size
# v0.1.0 has neither `podTemplate` nor `imageRegistry`, and always takes gcr.io/etcd-development/etcd.
rollout-field: "{{ '/spec/podTemplate/metadata/annotations/quorate.test~1rollout' if values.version != '0.1.0' }}"
resource:
  apiVersion: operator.etcd.io/v1alpha1
  kind: EtcdCluster
  metadata: {name: "{{ name }}"}
  spec:
    size: "{{ members }}"
    imageRegistry: "{{ images.store.repository if values.version != '0.1.0' }}"
    version: "{{ images.store.tag }}"
    storageSpec: {volumeSizeRequest: "{{ volume.size }}", storageClassName: "{{ volume.class or 'standard' }}"}
    etcdOptions: "{{ ['--quota-backend-bytes=' ~ quota] if quota }}"

# It passes no new size on, and would put its StatefulSet back as it was.
expand: {direct: claims}

operations:
  upgrade-store:
    $when: values.next_etcd_image
    patch: {spec: {imageRegistry: "{{ images.next_store.repository }}", version: "{{ images.next_store.tag }}"}}

members:
  selector: {app: "{{ name }}", controller: "{{ name }}"}
  container: etcd
  port: 2379
  data: /var/lib/etcd
