"""Measures whole jobs on a large TIFF, from file to file, and checks them against their targets.

The stack is uint16 in planes of 2048 x 2048. The folder needs about 3.2 times its size in free space.
Needs NumPy, SciPy and tifffile, and for --format .ome.zarr zarr-python. Exits with 1 if a target is missed.
"""

import argparse
import os
import statistics
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable
from pathlib import Path

import numpy as np
import tifffile
from scipy import ndimage

SIDE = 2048
PLANE_BYTES = 2 * SIDE * SIDE
GIB = 1 << 30
STEPS = ["--step", "median size=3", "--step", "gaussian sigma=1"]
HALO = 1 + 4
SAMPLE = (24, 96, 96)

Box = tuple[slice, ...]


def run(*command: object) -> tuple[float, int]:
    """Seconds, and the peak resident bytes."""
    # A child counts the peak of the process that it was forked from, so a small one starts it.
    launcher = (
        "import resource, subprocess, sys, time; start = time.perf_counter();"
        "subprocess.run(sys.argv[1:], check=True, stdout=subprocess.DEVNULL);"
        "print(time.perf_counter() - start, resource.getrusage(resource.RUSAGE_CHILDREN).ru_maxrss)"
    )
    seconds, kibibytes = subprocess.check_output(
        [sys.executable, "-S", "-c", launcher, *map(str, command)]
    ).split()
    return float(seconds), 1024 * int(kibibytes)


def write_stack(path: Path, planes: int) -> None:
    random = np.random.default_rng(0)
    pages = (random.integers(0, 4096, (SIDE, SIDE), "uint16") for _ in range(planes))
    shape = (planes, SIDE, SIDE)
    options = {"bigtiff": True, "photometric": "minisblack", "ome": True, "metadata": {"axes": "ZYX"}}
    tifffile.imwrite(path, pages, shape=shape, dtype="uint16", **options)
    os.sync()


def box_reader(path: Path) -> Callable[[Box], np.ndarray]:
    if path.suffix == ".zarr":
        import zarr

        return lambda box: zarr.open_group(str(path), mode="r")["0"][(0, 0, *box)]
    return lambda box: np.array(tifffile.memmap(path, mode="r")[box])


def sampled_boxes(shape: tuple[int, ...]) -> list[Box]:
    """Both far corners, the middle, where tiles meet, and some at random."""
    room = np.maximum(np.subtract(shape, SAMPLE), 0)
    random = np.random.default_rng(1)
    corners = [0 * room, room, room // 2, *(random.integers(0, room, endpoint=True) for _ in range(5))]
    return [
        tuple(slice(int(a), int(min(a + n, edge))) for a, n, edge in zip(corner, SAMPLE, shape, strict=True))
        for corner in corners
    ]


def compare_boxes(binary: Path, stack: Path, result: Path, planes: int) -> tuple[int, int, float]:
    """The boxes that equal a run on a small cut-out, all boxes, and the largest distance from SciPy."""
    boxes = sampled_boxes((planes, SIDE, SIDE))
    equal, distance = 0, 0.0
    for box in boxes:
        wide = tuple(slice(max(side.start - HALO, 0), side.stop + HALO) for side in box)
        inner = tuple(slice(a.start - b.start, a.stop - b.start) for a, b in zip(box, wide, strict=True))
        piece = box_reader(stack)(wide)
        small, filtered = stack.with_name("piece.tif"), stack.with_name("filtered.ome.tif")
        tifffile.imwrite(small, piece, imagej=True, metadata={"axes": "ZYX"})
        run(binary, "run", small, filtered, "--overwrite", *STEPS)
        streamed = box_reader(result)(box)
        equal += np.array_equal(streamed, tifffile.imread(filtered)[inner])
        expected = ndimage.gaussian_filter(ndimage.median_filter(piece, 3).astype(float), 1)[inner]
        distance = max(distance, np.abs(streamed - expected).max() / piece.max())
    return equal, len(boxes), distance


def time_conversions(binary: Path, stack: Path, repeats: int) -> tuple[float, float]:
    """Ours with the program's start, and tifffile's without its own. Both read from a warm cache."""
    copy = stack.with_name("copy.ome.tif")
    ours, theirs = [], []
    for _ in range(repeats):
        os.sync()
        start = time.perf_counter()
        tifffile.imwrite(copy, tifffile.imread(stack), bigtiff=True, photometric="minisblack")
        theirs.append(time.perf_counter() - start)
        copy.unlink()
        os.sync()
        ours.append(run(binary, "run", stack, copy)[0])
        copy.unlink()
    return statistics.median(ours), statistics.median(theirs)


def measure(options: argparse.Namespace, folder: Path) -> bool:
    met = []

    def report(what: str, value: str, target: str, passed: bool) -> None:
        met.append(passed)
        print(f"| {what} | {value} | {target} | {'met' if passed else 'MISSED'} |", flush=True)

    def filter_stack(stack: Path, name: str) -> tuple[float, float, int]:
        """Seconds until the program ends and until the disk has its result, and the peak resident bytes."""
        os.sync()
        result = folder / (name + options.format)
        seconds, peak = run(options.binary, "run", stack, result, *STEPS, "--memory", "512M")
        start = time.perf_counter()
        os.sync()
        return seconds, seconds + time.perf_counter() - start, peak

    planes = max(round(options.gib * GIB / PLANE_BYTES), 20)
    few = round(planes / 10)
    large, small = folder / "large.tif", folder / "small.tif"
    write_stack(large, planes)
    write_stack(small, few)
    print(f"{planes} x {SIDE} x {SIDE} uint16, {planes * PLANE_BYTES / GIB:.2f} GiB, to {options.format}\n")
    print("| What | Measured | Target | |\n| --- | --- | --- | --- |")

    seconds = run(options.binary, "info", large)[0]
    report("`info`", f"{seconds:.2f} s", "under 1 s", seconds < 1)
    ours, theirs = time_conversions(options.binary, large, options.repeats)
    report("converting", f"{ours:.2f} s; tifffile {theirs:.2f} s", "no slower", ours <= theirs)

    run(
        options.binary, "run", small, folder / "warm.tif", *STEPS, "--crop", ":,0:64,0:64"
    )  # builds the kernels
    short_ended, short, _ = filter_stack(small, "short")
    long_ended, long, peak = filter_stack(large, "long")
    report("peak resident memory", f"{peak / (1 << 20):.0f} MiB", "under 1024 MiB", peak < GIB)
    # The small result fits the system's write cache and the large one does not, so the disk counts in both.
    ratio, ended = (a / b * 10 * few / planes for a, b in [(long, short), (long_ended, short_ended)])
    times = f"{ratio:.1f} times ({short:.1f} s, {long:.1f} s); {ended:.1f} times until the program ends"
    report("ten times the voxels, until on disk", times, "12 at most", ratio <= 12)
    equal, count, distance = compare_boxes(options.binary, large, folder / ("long" + options.format), planes)
    report("boxes that equal the in-memory result", f"{equal} of {count}", "all", equal == count)
    report("largest distance from SciPy", f"{distance:.1e} of the range", "1e-5 at most", distance <= 1e-5)
    return all(met)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument(
        "--binary", type=Path, default=Path(__file__).resolve().parents[2] / "build/bin/voxkiln"
    )
    parser.add_argument(
        "--gib", type=float, default=8, help="the size of the stack; tifffile holds it in RAM"
    )
    parser.add_argument("--folder", type=Path, help="where the temporary files go")
    parser.add_argument(
        "--format", choices=[".ome.tif", ".ome.zarr"], default=".ome.tif", help="of the filtered stack"
    )
    parser.add_argument("--repeats", type=int, default=3, help="of the conversion")
    options = parser.parse_args()
    with tempfile.TemporaryDirectory(dir=options.folder) as folder:
        sys.exit(0 if measure(options, Path(folder)) else 1)


if __name__ == "__main__":
    main()
