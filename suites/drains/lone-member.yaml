# yaml-language-server: $schema=../../docs/scenario.schema.json
# After https://github.com/apache/openserverless/issues/120
version: 1
name: lone-member
about: The node of a store of one member is drained. No budget can protect it, so none may block the drain.
suites: [conformance]
cluster: three-workers
store: {members: 1, preload: 1MiB}
steps:
  - outage: The only member is evicted.
    steps:
      - drain: {node: {hosting: leader}, timeout: 30s}
      - heal: all
checks:
  quorum-floor: {waive: A store of one member has no voter to spare.}
