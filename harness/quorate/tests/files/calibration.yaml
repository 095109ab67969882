# Each check against a planted defect of the specimen. The table in docs/calibration.md is made from this file.
#
# run       a built-in scenario or one of this folder, and its options
# group     the calibration group in ci/groups that runs it, where 0 is every run of ci/test
# defect    `none` is the control, which must pass each check that a defect fails, but for those that it `skips`
# fails     the checks that must fail; `errors` must have no verdict; `may-fail` and `may-error` depend on timing
# says      words in the message of a check that decides the run's verdict

- run: smoke
  group: 1
  rows:
    - defect: none
      says: 1 of 1 drains finished
    - defect: every-grey
      says: 1 of 1 drains finished
    - defect: dead-service
      fails: [service]
      says: writes through store-client

- run: second-drain
  group: 1
  rows:
    - defect: none
      says: "a budget blocked 1, as allowed"
    - defect: no-budget
      fails: [quorum, quorum-floor, available, one-budget]
      says: no majority of voters committed
    - defect: frozen-status
      fails: [status-true]
      says: claimed 3 ready members while 2 were
    - defect: no-space
      errors: [all]
      says: no write was acknowledged

- run: leader-kill
  group: 1
  rows:
    - defect: none
      says: a majority of voters kept committing
    - defect: slow-election
      fails: [quorum, available]
      # A new leader adds its election timeout to every lease, which shows if the run lasts long enough.
      may-fail: [leases]
      says: no write was acknowledged for
    - defect: refusing-member
      fails: [responsive, service]
      # If such a member comes to lead, it also refuses its own revocations.
      may-fail: [leases]
      says: request is too large
    - defect: crash-on-restart
      fails: [operator-stable]
      says: "ended unprovoked, with code 1"

- run: kill-all
  group: 1
  rows:
    - defect: none
      says: apart from an excused one
    - defect: rebootstrap
      fails: [durable, linearizable, service, one-cluster, no-self-harm]
      may-fail: [updates, watches, leases]
      says: acknowledged writes are missing from

- run: impatient-drain
  group: 2
  rows:
    - defect: none
      says: 3 members healthy
    - defect: fork-on-restart
      fails: [durable, agree, linearizable, service, converges, membership, one-cluster]
      may-fail: [updates, watches, leases]
      says: belongs to another cluster
    - defect: no-replacement
      fails: [converges, membership]
      errors: [durable, updates, agree]
      says: only 2 member pods exist
    - defect: blocking-budget
      fails: [drain-ends]
      says: is blocked by budget store (minAvailable 3

- run: replace-member
  group: 1
  rows:
    - defect: none
      says: each of 3 live members lists exactly those
    - defect: ghost-member
      fails: [membership]
      errors: [durable, updates, agree]
      says: for which no pod answers

- run: scale-up-drain
  group: 4
  rows:
    - defect: none
      says: "a budget blocked 1, as allowed"
    - defect: late-voter-label
      fails: [quorum, available]
      says: no majority of voters committed

- run: rollout
  group: 2
  rows:
    - defect: none
      says: "voluntary removals: 3; the closest left 2"
    - defect: parallel-rollout
      fails: [quorum-floor, no-self-harm]
      may-fail: [quorum, available]
      may-error: [quorum]
      says: left 1 live voters

- run: impatient-rollout
  group: 2
  rows:
    - defect: none
      says: 1 of 1 stored changes were carried out
    - defect: ignored-rollout
      fails: [reconciles]
      says: the rollout had not finished after 60 s

- run: stalled-rollout
  group: 2
  rows:
    - defect: none
      says: at no cost in quorum or data
    - defect: eager-rollout
      fails: [quorum-floor, no-self-harm]
      may-fail: [quorum, available]
      says: the operator removed the healthy voter

- run: graceful-reboot
  group: 3
  rows:
    - defect: none
      says: 1 disturbed nodes were back
    - defect: stranded-pod
      fails: [converges, membership, node-returns]
      errors: [durable, updates, agree]
      says: which is Succeeded
    - defect: one-node
      fails: [quorum, placement, available]
      says: holds 3 of 3 voters

- run: three-in-zones --set zones=true
  group: 4
  rows:
    - defect: none
      says: no node or zone held the quorum
    - defect: one-zone
      fails: [placement]
      says: holds 2 of 3 voters

- run: data-wipe
  group: 3
  rows:
    - defect: none
      says: had the sentinel
    - defect: fork-on-restart
      fails: [durable, agree, linearizable, service, converges, membership, one-cluster]
      may-fail: [updates, watches, leases]
      says: lacked the sentinel

- run: partition
  group: 2
  rows:
    - defect: none
      says: a majority of voters kept committing
    - defect: unready-endpoints
      fails: [service]
      says: through store-client

- run: local-reads
  group: 1
  rows:
    - defect: none
      fails: [linearizable]
      says: ""

- run: node-replace
  group: 3
  rows:
    - defect: none
      says: 3 of 3 drains finished

- run: node-replace-overlap
  group: 3
  rows:
    - defect: none
      says: 3 of 3 drains finished
    - defect: no-budget
      fails: [quorum, quorum-floor, available, converges]
      errors: [durable, updates, agree, membership, one-budget]
      may-error: [watches]
      says: left 1 live voters

- run: long-partition --set gate=true
  group: 2
  rows:
    - defect: none
      says: Ready trailed the members by
    - defect: blind-probe
      fails: [service, gate-true]
      says: Ready stayed true on

- run: kill-all --set budget-free=true
  group: 1
  rows:
    - defect: none
      fails: [budget-free]
      says: the operator made the budget store

- run: expand-online
  group: 3
  rows:
    - defect: none
      says: file systems grew from 448 MiB to 960 MiB
      skips: [quorum-floor]
    - defect: hollow-expansion
      fails: [capacity]
      says: "was reported as done, but the claim"
    - defect: lost-count
      fails: [undisturbed, quorum-floor, no-self-harm]
      may-fail: [quorum, available]
      says: was deleted

- run: expand-offline
  group: 3
  rows:
    - defect: none
      says: apart from an excused one
    - defect: capacity-deadlock
      fails: [capacity, converges]
      may-fail: [quorum, available]
      errors: [durable, updates, agree, membership, one-budget]
      may-error: [watches]
      says: did not finish

- run: rotation
  group: 0
  rows:
    - defect: none
      says: "a budget blocked 1, as allowed"
    - defect: rebasing-budget
      fails: [quorum-floor]
      says: "left 2 live voters, fewer than a majority of the declared 5"

- run: stale-replacement
  group: 4
  rows:
    - defect: none
      says: 5 members healthy
    - defect: stale-member-list
      fails: [converges, membership]
      says: lists the learner

- run: one-at-a-time --set strict=true
  group: 4
  rows:
    - defect: none
      says: the closest left 4 live voters of 5 (floor 4)
    - defect: loose-budget
      fails: [one-at-a-time]
      says: fewer than all but one of the declared 5

- run: scale-down
  group: 4
  rows:
    - defect: none
      says: 1 of 1 drains finished
    - defect: stuck-budget
      fails: [drain-ends]
      says: is blocked by budget store (minAvailable 3

- run: upgrade --from defect=rebasing-budget
  group: 4
  rows:
    - defect: none
      says: covered by budget store (minAvailable 3
    - defect: leftover-budget
      fails: [one-budget, drain-ends]
      says: and also budget store-voters

- run: slow-leader
  group: 5
  rows:
    - defect: none
      says: 3 members healthy
      skips: [quorum-floor]
    - defect: hasty-repair
      fails: [quorum-floor, no-self-harm]
      may-fail: [quorum, available, responsive, service]
      may-error: [quorum]
      says: the operator removed the healthy voter

- run: slow-disks
  group: 5
  rows:
    - defect: none
      says: 3 members healthy
    - defect: unbatched-commits
      fails: [available]
      may-fail: [responsive, service]
      may-error: [service]
      says: no write was acknowledged for

- run: power-cut
  group: 5
  rows:
    - defect: none
      says: apart from an excused one
    - defect: no-fsync
      fails: [durable, linearizable, one-cluster]
      # A member whose files are left at odds with each other may never serve again.
      may-fail: [updates, watches, converges, membership, node-returns]
      may-error: [agree]
      says: acknowledged writes are missing from

- run: corrupt-log
  group: 5
  rows:
    - defect: none
      says: 3 members healthy
    - defect: wipe-only-repair
      fails: [converges, membership]
      errors: [durable, updates, agree]
      says: 2 of 3 members healthy

- run: oom-loop
  group: 5
  rows:
    - defect: none
      says: 3 members healthy
      skips: [quorum-floor]
    - defect: hasty-resize
      fails: [quorum-floor, no-self-harm]
      may-fail: [quorum, available, responsive, service]
      may-error: [quorum]
      says: the operator removed the healthy voter

- run: dns-outage
  group: 5
  rows:
    - defect: none
      says: 3 members healthy
      skips: [quorum-floor]
    - defect: dns-health
      fails: [quorum-floor, no-self-harm]
      may-fail: [quorum, available, responsive, service]
      may-error: [quorum]
      says: the operator removed the healthy voter

- run: api-outage
  group: 5
  rows:
    - defect: none
      says: 3 members healthy
      skips: [quorum-floor]
    - defect: restart-on-reconnect
      fails: [quorum-floor, no-self-harm]
      may-fail: [quorum, available, responsive, service]
      may-error: [quorum]
      says: the operator removed the healthy voter

- run: backup-restore
  group: 6
  rows:
    - defect: none
      says: came back with the first
    - defect: empty-restore
      fails: [restored]
      says: acknowledged before the backup began

- run: scale-to-zero
  group: 6
  rows:
    - defect: none
      says: apart from an excused one
    - defect: forgetful-pause
      fails: [durable, updates, linearizable, service, one-cluster, no-self-harm]
      may-fail: [watches]
      may-error: [watches]
      says: acknowledged writes are missing from

- run: claim-loss
  group: 6
  rows:
    - defect: none
      says: 3 members healthy
    - defect: claimless-member
      fails: [converges, membership]
      errors: [durable, updates, agree]
      says: 2 of 3 members healthy

- run: defragment
  group: 6
  rows:
    - defect: none
      says: changes in order
    - defect: stale-rewrite
      fails: [updates, atomic, watches, leases, linearizable]
      says: showed part of a transaction
