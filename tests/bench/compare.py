"""Prints the benchmark's medians beside those of the faster peer, as a Markdown table.

usage: compare.py BENCH.json PEERS.jsonl

BENCH.json is from voxkiln-bench --benchmark_out. Each line of PEERS.jsonl is an object with
"peer", "workload", and "resident_ms" or "host_ms" or both.
"""

import json
import statistics
import sys
from collections import defaultdict
from pathlib import Path


def main(bench_path: str, peers_path: str) -> None:
    bench = json.loads(Path(bench_path).read_text())
    peers = [json.loads(line) for line in Path(peers_path).read_text().splitlines() if line.startswith("{")]
    times = defaultdict(list)
    for row in bench["benchmarks"]:
        if row["run_type"] == "iteration" and not row.get("error_occurred"):
            times[row["name"]].append(row["real_time"])

    print(bench["context"]["device"], end="\n\n")
    print("| workload | resident, ms | faster peer | ratio | host, ms | faster peer | ratio |")
    print("|---|--:|--:|--:|--:|--:|--:|")
    for workload in dict.fromkeys(name.split("/")[0] for name in times):
        cells = [workload]
        for way in ("resident", "host"):
            ours = times.get(f"{workload}/{way}")
            key = f"{way}_ms"
            theirs = [(row[key], row["peer"]) for row in peers if row["workload"] == workload and key in row]
            if ours and theirs:
                median, (fastest, peer) = statistics.median(ours), min(theirs)
                cells += [f"{median:.3g}", f"{fastest:.3g} ({peer})", f"{fastest / median:.1f}x"]
            else:
                cells += ["-"] * 3
        print("| " + " | ".join(cells) + " |")


if __name__ == "__main__":
    if len(sys.argv) != 3:
        sys.exit(__doc__)
    main(sys.argv[1], sys.argv[2])
