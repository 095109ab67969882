# With no separator before it, as many generators write a definition.
apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata: {name: pears.quorate.test}
spec:
  group: quorate.test
  scope: Namespaced
  names: {kind: Pear, plural: pears}
  versions: [{name: v1, served: true, storage: true, schema: {openAPIV3Schema: {type: object}}}]
