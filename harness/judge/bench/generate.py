"""Writes a seeded run directory in which clients race for the keys of a correct store.

Its history.jsonl is also a bare history. Each client waits for one answer before it asks again.
"""

import argparse
import heapq
import json
import random
from pathlib import Path

parser = argparse.ArgumentParser(description=__doc__)
parser.add_argument("dir", type=Path)
parser.add_argument("operations", type=int)
parser.add_argument("--unknown", type=float, default=0.05, help="the share without an answer")
parser.add_argument("--clients", type=int, default=12)
parser.add_argument("--keys", type=int, default=4)
parser.add_argument("--values", type=int, help="draw from so many values, in place of unique ones")
parser.add_argument("--no-found", action="store_true", help="a failed cas does not say what it found")
parser.add_argument("--stale", action="store_true", help="one late read returns an old value")
parser.add_argument("--seed", type=int, default=1)
args = parser.parse_args()
rng = random.Random(args.seed)


def delay():
    return 50_000 + int(rng.expovariate(1 / 1_000_000))


def operations():
    """Yields the operations in the order in which they reach the store."""
    data, known, revision, old = {}, {}, 1, None
    # (when it reaches the store, client, start, whether the client has given it up)
    queue = [(delay(), client, 0, False) for client in range(args.clients)]
    heapq.heapify(queue)
    for number in range(args.operations):
        now, client, start, lost = heapq.heappop(queue)
        key, kind = f"quorate/contended/{rng.randrange(args.keys)}", rng.choice(["get", "put", "cas"])
        held, member, end = data.get(key), client % 3, now + delay()
        value = str(rng.randrange(args.values)) if args.values else f"{client}-{number}"
        line = {"client": client, "op": kind, "key": key, "value": held if kind == "get" else value}
        if kind == "cas":
            line["expect"] = known.get((client, key))
        writes = kind == "put" or kind == "cas" and line["expect"] == held
        # Writes to other keys advance the revision too.
        revision += rng.random() < 0.1
        if writes and not (lost and rng.random() < 0.5):
            data[key], revision = value, revision + 1
        line.update(outcome="unknown" if lost else "ok", start_ns=start, end_ns=start if lost else end)
        line.update(purpose="contended", pod={"name": f"etcd-{member}", "uid": f"{member:036}"})
        if not lost:
            line["revision"], known[client, key] = revision, data.get(key)
            if kind == "cas":
                line["swapped"] = writes
                if not writes and not args.no_found:
                    line["found"] = held
            if args.stale and kind == "get" and key.endswith("/0"):
                if number < args.operations * 0.89:
                    old = {"value": held, "revision": revision}
                elif number > args.operations * 0.9:
                    line.update(old)
                    args.stale = False
            # An unanswered request may arrive long after its client has moved on.
            while rng.random() < args.unknown:
                heapq.heappush(queue, (end + 10 * delay(), client, end, True))
                end += delay()
            heapq.heappush(queue, (end + delay(), client, end + 1, False))
        yield line


args.dir.mkdir(parents=True, exist_ok=True)
last = 0
with open(args.dir / "history.jsonl", "w") as history:
    for operation in operations():
        last = max(last, operation["end_ns"])
        history.write(json.dumps(operation, separators=(",", ":")) + "\n")
header = dict(format=1, scenario="bench", operator="simulated", started="", seed=args.seed, members=3, rerun="")
header["checks"] = [{"check": "linearizable"}]
header["limits"] = dict(election_allowance_ms=5000, max_gap_ms=10000, recovery_ms=120000)
(args.dir / "run.json").write_text(json.dumps(header))
ended = {"at_ns": last, "event": {"ended": {"how": "finished", "operations": args.operations}}}
(args.dir / "events.jsonl").write_text(json.dumps(ended) + "\n")
