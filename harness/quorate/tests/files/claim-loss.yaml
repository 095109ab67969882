version: 1
name: claim-loss
about: The start of lost-claim, with the member given by name.
steps:
  - data-wipe: {member: {name: store-1}, delete-claim: true}
checks:
  converges: {within: 45s}
