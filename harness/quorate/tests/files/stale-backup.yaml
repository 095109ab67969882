version: 1
name: stale-backup
about: One Typesense member gets its documents from an older backup, under the Raft index of a newer one. It serves on.
timings: short
steps:
  - run:
      node: {hosting: follower}
      command:
        - sh
        - -euc
        - |
          pid=$(pgrep -x typesense-serve)
          key=$(tr '\0' '\n' <"/proc/$pid/environ" | sed -n 's/^TYPESENSE_API_KEY=//p')
          back_up() {
            nsenter -t "$pid" -n curl -fsS -d '' -H "x-typesense-api-key: $key" "127.0.0.1:8108/operations/snapshot?snapshot_path=/data/$1"
          }
          back_up older
          sleep 3
          back_up newer
          cd "/proc/$pid/root/data"
          snapshot=$(echo state/snapshot/snapshot_*)
          rm -r "$snapshot/db_snapshot"
          mv older/state/snapshot/snapshot_*/db_snapshot "$snapshot"
          kill -KILL "$pid"
