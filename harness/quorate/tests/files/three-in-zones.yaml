version: 1
name: three-in-zones
about: Three members are left in peace on five workers in three zones.
cluster: three-zones
steps:
  - hold: 1s
