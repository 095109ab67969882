title: typesense-operator 0.4.1
profile: typesense-operator
about: |
  These runs had an idle program in place of the two sidecars, whose images were not available.
  **The server was [Typesense 0.24.1](typesense.md#the-server), which is older than the operator supports**, and that caveat applies to every result here.
  Later servers reset their peers when they have no leader, so the outages after new addresses and the loss in `kill-all-five` may never happen on them.
  Those findings are unconfirmed, and should not be reported to the operator's maintainers as they stand.

  ```sh
  quorate run SCENARIO --operator typesense-operator --set chart=./charts/typesense-operator --set image=typesense-operator:0.4.1 \
    --set sidecar-image=registry.k8s.io/pause:3.10.1
  ```

  Only the scenarios of its findings have been run with the present checks. Apart from the grey failures and the second day, every other scenario of `conformance`
  that applies has passed with the checks that cozystack v0.5.4 had, but no summary of those runs is stored. The volume scenarios on three workers also had
  `--set own-key=true`, and `image-rollout` had `--from server-image=` with the same server under another name.
  In `kill-all`, `kill-all-five`, `new-addresses`, `kubelet-rollout` and `full-disk`, the store accepted no write for over 3 minutes, until the operator had scaled it to one member.
findings:
  - title: A recovery discards acknowledged writes.
    scenarios: [stale-recovery, stalled-rollout]
    fails: [durable, updates]
    control: fresh-recovery
    cause: |
      The operator recovers by scaling down to member 0, although that member is behind, and the others then copy it. `stale-recovery` lost
      between 36 and 93 acknowledged documents, while `agree` and `converges` passed. In `fresh-recovery`, where member 0 is up to date, none was lost.
      `stalled-rollout` lost 13 without any partition, since member 0 was the one that had stalled. Any scenario that kills every member can end this way:
      of two runs of `kill-all-five`, the one whose summary is not stored lost a document, since member 0 was one entry behind.
    report: "[Issue 23](https://github.com/akyriako/typesense-operator/issues/23) asks whether member 0 always wins. We found no report of the loss."
  - title: A rollout begins while a member is stalled.
    scenarios: [stalled-rollout]
    fails: [quorum, available, quorum-floor, no-self-harm]
    cause: |
      The operator relies on its last inspection of the members. It began a rollout under 3 s after one member had stalled, which took a second one down.
      No write was acknowledged for 72 s.
    report: "[Issue 278](https://github.com/akyriako/typesense-operator/issues/278) reports a quorum that is lost in a rollout, with no stalled member."
