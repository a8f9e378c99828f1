"""The Markdown of docs/reference/performance.md."""

import statistics

from results import GPU_RIVALS, GPU_TARGETS, US, Results

WAYS = ("resident", "host")
MOST_COST_OF_A_VOXEL = 1.5
LEAST_SHARE_OF_RATIO = 0.5
CPU_MEAN_TARGET = 4
JOB_TARGET = 3
MOST_START_MS = 500
LABELS = {US: "Voxkiln", "cupy": "CuPy", "scipy": "SciPy"}


def figure(value: float | None, unit: str = "") -> str:
    if value is None:
        return "-"
    return (f"{value:.0f}" if value >= 99.95 else f"{value:#.3g}") + unit


def table(heads: list[str], lines: list[list[str]]) -> str:
    rule = ["---", *["--:"] * (len(heads) - 1)]
    return "\n".join("| " + " | ".join(cells) + " |" for cells in [heads, rule, *lines]) if lines else ""


def shape_text(shape: list[int]) -> str:
    return " x ".join(map(str, shape))


def time_cell(results: Results, row: str, name: str, way: str) -> str:
    entry = results.entry(row, name)
    if way in entry:
        return figure(entry[way])
    if name not in results.times[row]:
        return "not run"
    return "failed" if "error" in entry else entry.get("unusable", "-")


def verdict(passes: bool | None) -> str:
    return "unknown" if passes is None else "met" if passes else "**short**"


def gpu_table(results: Results, way: str) -> str:
    peers = [*GPU_RIVALS, *(peer for peer in results.about if peer not in GPU_RIVALS)]
    lines = []
    for name in (row["name"] for row in results.measured_rows(varied=False)):
        ours, floor = results.time(name, US, way), results.floor(name, way)
        ratio = results.ratio(name, way, GPU_RIVALS)
        target = GPU_TARGETS.get(name, (None, None))[WAYS.index(way)]
        passes = ratio >= target if ratio and target else None
        if passes and not results.has_tried(name, GPU_RIVALS):
            passes = None
        ratio_cell = figure(ratio, "x")
        if (other := results.ratio(name, way, ("pyclesperanto",))) and (ratio is None or other < ratio):
            ratio_cell += f" ({figure(other, 'x')} pyclesperanto)"
        times = [time_cell(results, name, each, way) for each in (US, *peers)]
        share = f"{floor / ours:.0%}" if floor and ours else "-"
        lines.append([name, *times, ratio_cell, f"{target}x: {verdict(passes)}" if target else "-", share])
    names = [LABELS.get(each, each) for each in (US, *peers)]
    return table([f"{way.capitalize()}, ms", *names, "Ratio", "Target", "Share of the floor"], lines)


def floors(results: Results) -> str:
    speeds = []
    for what, row, way, passes in [
        ("a copy on the device reads and writes", "floor_copy", "resident", 2),
        ("the bus uploads", "floor_upload", "host", 1),
        ("downloads", "floor_download", "host", 1),
    ]:
        if time := results.time(row, US, way):
            speeds.append(f"{what} {figure(passes * results.entry(row, US)['bytes_in'] / time / 1e6)} GB/s")
    return "The floors: " + "; ".join(speeds) + "." if speeds else ""


def cpu_table(results: Results) -> str:
    lines = []
    for row in results.measured_rows(varied=False):
        name, cells = row["name"], []
        for way in ("host", "file"):
            cells += [time_cell(results, name, each, way) for each in (US, "scipy")]
            cells.append(figure(results.ratio(name, way, ("scipy",)), "x"))
        lines.append([name, shape_text(row["shape"]), *cells])
    heads = ["In memory, ms", "SciPy", "Ratio", "File to file, ms", "SciPy", "Ratio"]
    return table(["Workload", "Shape", *heads], lines)


def cpu_summary(results: Results) -> str:
    lines = []
    # Neither SciPy nor scikit-image has a bilateral filter for stacks.
    counted = [name for name in GPU_TARGETS if not name.startswith("bilateral")]
    for way, label in [("host", "in memory"), ("file", "file to file")]:
        ratios = [ratio for name in counted if (ratio := results.ratio(name, way, ("scipy",)))]
        if ratios:
            least, mean = min(ratios), statistics.geometric_mean(ratios)
            passes = least >= 1 and mean >= CPU_MEAN_TARGET if len(ratios) == len(counted) else None
            rows = f"{len(ratios)} of {len(counted)}"
            lines.append([label, rows, figure(least, "x"), figure(mean, "x"), verdict(passes)])
    target = f"Target: 1x and {CPU_MEAN_TARGET}x"
    return table(["Beside SciPy", "Rows with a target", "Least ratio", "Geometric mean", target], lines)


def generality_table(results: Results) -> str:
    lines = []
    peer = results.rivals[:1]
    for row in results.measured_rows(varied=True):
        cells = []
        for way in WAYS:
            if row["same_work"]:
                value = results.cost_of_a_voxel(row, way)
                passes = value and value <= MOST_COST_OF_A_VOXEL
            else:
                own, usual = (results.ratio(name, way, peer) for name in (row["name"], row["like"]))
                value = own / usual if own and usual else None
                passes = value and value >= LEAST_SHARE_OF_RATIO
            cells += [time_cell(results, row["name"], US, way), f"{figure(value)}: {verdict(passes)}"]
        criterion = (
            f"time for a voxel, at most {MOST_COST_OF_A_VOXEL}"
            if row["same_work"]
            else f"ratio to {LABELS[peer[0]]}, at least {LEAST_SHARE_OF_RATIO}"
        )
        lines.append([row["name"], row["like"], criterion, *cells])
    return table(["Variation", "Of", "Criterion", "Resident, ms", "Relative", "Host, ms", "Relative"], lines)


def jobs_table(results: Results) -> str:
    lines = []
    if "job" in results.times:
        peer = results.rivals[0]
        ratio, target = results.ratio("job", "file", (peer,)), 1 if results.is_cpu else JOB_TARGET
        ours, theirs = (time_cell(results, "job", name, "file") for name in (US, peer))
        beside = f"{theirs} for tifffile and {LABELS[peer]}"
        passes = verdict(ratio and ratio >= target)
        lines.append(
            [shape_text(results.job_shape), ours, beside, figure(ratio, "x"), f"{target}x: {passes}"]
        )
    if "start" in results.times:
        own, driver = (results.time("start", name, "file") for name in (US, "driver"))
        extra = own - driver if own and driver else None
        passes = verdict(None if extra is None else extra < MOST_START_MS)
        cells = [time_cell(results, "start", US, "file"), f"{figure(driver)} to open the device"]
        lines.append(["a small file", *cells, figure(extra, " more"), f"{MOST_START_MS} more: {passes}"])
    return table(["Median 3, Gaussian, zoom 0.5", "File to file, ms", "Beside", "Result", "Target"], lines)


def failures(results: Results) -> str:
    return "\n".join(
        f"- {LABELS.get(name, name)} failed at {row}: `{' '.join(entry['error'].replace('`', ' ').split())}`"
        for row, contestants in results.times.items()
        for name, entry in contestants.items()
        if "error" in entry
    )


def markdown(results: Results) -> str:
    commands = " and ".join(f"`{command}`" for command in results.commands)
    peers = "; ".join(results.about.values()) or "none"
    device = f"{results.device['name']}, driver {results.device['driver']}"
    parts = [f"From {commands}.\nDevice: {device}. Peers: {peers}."]
    if results.is_cpu:
        parts += [cpu_table(results), cpu_summary(results)]
    else:
        parts += [*(gpu_table(results, way) for way in WAYS), floors(results)]
    parts += [generality_table(results), jobs_table(results), failures(results)]
    return "\n\n".join(part for part in parts if part) + "\n"
