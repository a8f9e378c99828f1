"""Times Voxkiln and its peers on one device, for the tables and the chart of docs/reference/performance.md.

VOXKILN_DEVICE picks the device. The exit status is 1 if Voxkiln failed or gave a wrong result, and does not
depend on any time. Needs NumPy and tifffile; a peer that is missing is shown as such.
"""

import argparse
import json
import re
import shlex
import statistics
import subprocess
import sys
import tempfile
from pathlib import Path

import chart
import file_jobs
import tables
from peer_steps import PEERS
from peers import time_peer
from results import US, Results

ROOT = Path(__file__).resolve().parents[2]
PARTS = ("filters", "variations", "files", "job", "start")
# A CPU gets what takes a few minutes with SciPy.
DEFAULTS = {
    "CPU": {
        "shrink": 2,
        "peers": ["scipy"],
        "parts": ["filters", "files", "job", "start"],
        "job": [64, 512, 512],
    },
    "GPU": {
        "shrink": 1,
        "peers": ["cupy", "gputools", "pyclesperanto"],
        "parts": ["filters", "variations", "job", "start"],
        "job": [512, 2048, 2048],
    },
}


def say(what: str) -> None:
    print(f"Timing {what}", file=sys.stderr, flush=True)


def describe(bench: Path, shrink: int) -> dict:
    return json.loads(subprocess.check_output([bench, "--describe", f"--shrink={shrink}"]))


def time_ours(bench: Path, shrink: int, names: list[str], results: Results, folder: Path) -> None:
    saved = folder / "bench.json"
    ended = subprocess.run(
        [
            bench,
            f"--shrink={shrink}",
            f"--benchmark_filter=^({'|'.join(['floor_.*', *names])})/",
            "--benchmark_min_time=0.02",
            f"--benchmark_repetitions={3 if results.is_cpu else 5}",
            f"--benchmark_out={saved}",
        ],
        stdout=subprocess.DEVNULL,
    )
    try:
        runs = [run for run in json.loads(saved.read_text())["benchmarks"] if run["run_type"] == "iteration"]
    except (OSError, ValueError):
        sys.exit(f"voxkiln-bench ended with status {ended.returncode}; --rows can leave out the row at fault")
    for run in runs:
        name, way = run["name"].split("/")
        if run.get("error_occurred"):
            results.add(name, {US: {"error": run["error_message"]}})
        else:
            time = statistics.median(other["real_time"] for other in runs if other["name"] == run["name"])
            counts = {key: run[key] for key in ("bytes_in", "bytes_out") if key in run}
            results.add(name, {US: {way: time, **counts}})


def measure(options: argparse.Namespace, folder: Path) -> Results:
    bench, voxkiln = options.programs / "voxkiln-bench", options.programs / "voxkiln"
    defaults = DEFAULTS["CPU" if describe(bench, 1)["device"]["kind"] == "CPU" else "GPU"]
    shrink, peers, parts = (getattr(options, key) or defaults[key] for key in ("shrink", "peers", "parts"))
    results = Results(**describe(bench, shrink), commands=[options.command])
    chosen = [row for row in results.rows if options.rows.search(row["name"])]
    rows = [row for row in chosen if ("variations" if row["like"] else "filters") in parts]
    scripted = [peer for peer in peers if peer in ("cupy", "scipy")]

    def keep(row: str, contestants: dict[str, dict]) -> None:
        results.add(row, contestants)
        results.save(options.out / "results.json")

    if rows:
        say(f"{len(rows)} rows on {results.device['name']}")
        time_ours(bench, shrink, [row["name"] for row in rows], results, folder)
        results.save(options.out / "results.json")
    for row in (row for row in chosen if "files" in parts and not row["like"]):
        say(f"{row['name']} from file to file")
        keep(row["name"], file_jobs.time_files(voxkiln, scripted, row, [row["step"]], folder))
    if "job" in parts:
        say("the whole job")
        results.job_shape = options.job_shape or defaults["job"]
        keep("job", file_jobs.time_job(voxkiln, scripted[:1], results.job_shape, folder))
    if "start" in parts:
        say("the start")
        keep("start", file_jobs.time_start(voxkiln, bench, folder))
    for peer in peers:
        wanted = [
            row
            for row in rows
            if (not row["like"] or (peer == results.rivals[0] and not row["same_work"]))
            and not results.time(row["name"], peer, "host")
        ]
        if wanted:
            say(peer)
            results.about[peer], times = time_peer(peer, results.device, wanted)
            for name, entry in times.items():
                keep(name, {peer: entry})
    return results


def write_docs(results: Results, docs: Path) -> None:
    kind = "cpu" if results.is_cpu else "gpu"
    page = docs / "reference" / "performance.md"
    before, begin, rest = page.read_text().partition(f"<!-- {kind} -->\n")
    _, end, after = rest.partition(f"<!-- end of {kind} -->")
    if not end:
        sys.exit(f"{page} has no place marked for the {kind} tables")
    page.write_text(before + begin + tables.markdown(results) + end + after)
    (docs / "images" / f"speed-{kind}.svg").write_text(chart.svg(results))


def parse_options() -> argparse.Namespace:
    parser = argparse.ArgumentParser(description=__doc__)
    add = parser.add_argument
    add("--programs", type=Path, default=ROOT / "build/bin", help="where voxkiln-bench and voxkiln are")
    add(
        "--out",
        type=Path,
        default=ROOT / "build/performance",
        help="for results.json, tables.md and chart.svg",
    )
    add("--parts", nargs="+", choices=PARTS, help="by default, a GPU has no files and a CPU no variations")
    add("--rows", type=re.compile, default="", metavar="REGEX", help="only the rows with such a name")
    add("--peers", nargs="+", choices=list(PEERS), help="by default scipy on a CPU, and the others on a GPU")
    add("--shrink", type=int, help="divides every axis; by default 2 on a CPU")
    add("--job-shape", type=int, nargs=3, metavar=("Z", "Y", "X"), help="by default 4 GiB on a GPU")
    add("--report", type=Path, nargs="+", metavar="JSON", help="time nothing, and join these saved results")
    add("--docs", action="store_true", help="also put the tables and the chart into docs/")
    options = parser.parse_args()
    # Where files lie is no part of the method.
    words = ["python3", "tests/bench/performance.py"]
    for key in ("parts", "rows", "peers", "shrink", "job_shape"):
        if value := options.rows.pattern if key == "rows" else getattr(options, key):
            words += ["--" + key.replace("_", "-"), *map(str, value if isinstance(value, list) else [value])]
    options.command = shlex.join(words)
    return options


def main() -> None:
    options = parse_options()
    try:
        options.out.mkdir(parents=True, exist_ok=True)
        if options.report:
            results = Results.load(options.report)
        else:
            with tempfile.TemporaryDirectory() as folder:
                results = measure(options, Path(folder))
    except (OSError, ValueError, subprocess.CalledProcessError) as error:
        sys.exit(f"performance.py: {error}")
    (options.out / "tables.md").write_text(tables.markdown(results))
    (options.out / "chart.svg").write_text(chart.svg(results))
    print(tables.markdown(results), end="")
    if options.docs:
        write_docs(results, ROOT / "docs")
    sys.exit(1 if any("error" in results.entry(row, US) for row in results.times) else 0)


if __name__ == "__main__":
    main()
