# A profile for quorate. Change each line marked CHANGE, and then:
#   quorate validate THIS_FILE
#   quorate run smoke --operator THIS_FILE
version: 1
name: "NAME"
store: etcd # or typesense
# Add memory and scale if it can. Scenarios that need what is not listed are skipped.
can: [persistent]
# Add repair if it replaces a member that has lost its data.
promises: [budget]

# What `--set KEY=VALUE` can override.
values:
  image: NAME:dev # CHANGE: your operator's image, in your Docker engine
  chart: oci://example.com/charts/NAME # CHANGE: such as ./chart, from this file's folder

images:
  operator: "{{ values.image }}"
  store: builtin:etcd

install:
  - name: operator
    namespace: NAME-system
    # Or `manifest: ./install.yaml`, with `replace-images: {REPOSITORY: "{{ images.operator.ref }}"}`.
    helm:
      chart: "{{ values.chart }}"
      values: # CHANGE: where your chart takes its image
        image: {repository: "{{ images.operator.repository }}", tag: "{{ images.operator.tag }}"}

size-field: /spec/size # CHANGE: where the resource has its number of members
resource: # CHANGE: the smallest resource that gives a store
  apiVersion: example.com/v1
  kind: EtcdCluster
  metadata: {name: "{{ name }}"}
  spec:
    size: "{{ members }}"
    image: "{{ images.store.ref }}"

members:
  selector: {example.com/cluster: "{{ name }}"} # CHANGE: labels that only the members' pods have
  container: etcd
  port: 2379
  data: /var/lib/etcd
