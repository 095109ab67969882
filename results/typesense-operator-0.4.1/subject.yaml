title: typesense-operator 0.4.1
profile: typesense-operator
about: |
  These runs had an idle program in place of the two sidecars, whose images were not available, and the checks that cozystack v0.5.4 had.
  **The server was [Typesense 0.24.1](typesense.md#the-server), which is older than the operator supports**, and that caveat applies to every result here.
  Later servers reset their peers when they have no leader, so the outages after new addresses and the loss in `kill-all-five` may never happen on them.
  Those findings are unconfirmed, and should not be reported to the operator's maintainers as they stand.

  ```sh
  quorate run SCENARIO --operator typesense-operator --set chart=./charts/typesense-operator --set image=typesense-operator:0.4.1 \
    --set sidecar-image=registry.k8s.io/pause:3.10.1
  ```

  The volume scenarios on three workers also had `--set own-key=true`. `image-rollout` had `--from server-image=` with the same server under another name.

  Apart from the grey failures and the second day, every scenario of `conformance` and `recovery` that applies has been run, and passed unless it has a finding.
  In `kill-all`, `new-addresses`, `kubelet-rollout` and `full-disk`, the store accepted no write for over 3 minutes, until the operator had scaled it to one member.
findings:
  - title: A recovery discards acknowledged writes.
    scenarios: [stale-recovery, kill-all-five]
    fails: [durable]
    control: fresh-recovery
    cause: |
      The operator recovers by scaling down to member 0, although that member is behind, and the others then copy it. In 3 of 3 runs of `stale-recovery`,
      between 19 and 74 acknowledged documents were lost, while `agree` and `converges` passed. In `fresh-recovery`, where member 0 is up to date, none was.
      `kill-all-five` lost one document without any partition, since member 0 was one entry behind. Any scenario that kills every member can end this way.
    report: We have not searched for one.
  - title: A rollout begins while a member is stalled.
    scenarios: [stalled-rollout]
    fails: [quorum, available, quorum-floor, no-self-harm]
    cause: |
      The operator relies on its last inspection of the members. It began a rollout 1.6 s after one member had stalled, which took a second one down.
      No write was acknowledged for 104 s, but nothing was lost.
    report: We have not searched for one.
