namePrefix: kustomized-
generatorOptions: {disableNameSuffixHash: true}
configMapGenerator:
  - {name: settings, literals: [GREETING=hello]}
