"""Times Python's functions from RAM to RAM, beside the same rows of voxkiln-bench.

PYTHONPATH=build/python python3 tests/python/bench_host.py build/bin/voxkiln-bench
"""

import argparse
import json
import statistics
import subprocess
import sys
import time

import numpy as np
import voxkiln
from voxkiln import ndimage

SHAPE = (128, 1024, 1024)
# By the benchmark's row: the voxel type, the function, and its twin with SciPy's signature.
WORKLOADS = {
    "mean7_u8": ("uint8", lambda a: voxkiln.mean(a, 7, dtype="same"), lambda a: ndimage.uniform_filter(a, 7)),
    "median3_u16": ("uint16", lambda a: voxkiln.median(a, 3), lambda a: ndimage.median_filter(a, 3)),
    "gaussian_s2_f32": ("float32", lambda a: voxkiln.gaussian(a, 2), lambda a: ndimage.gaussian_filter(a, 2)),
    "max15_u16": ("uint16", lambda a: voxkiln.maximum(a, 15), lambda a: ndimage.maximum_filter(a, 15)),
}


def native_times(program, row, shrink, repeats):
    options = [
        f"--benchmark_filter=^{row}/host",
        f"--benchmark_repetitions={repeats}",
        "--benchmark_format=json",
    ]
    command = [program, *options, "--benchmark_min_time=0.001", f"--shrink={shrink}"]
    report = json.loads(subprocess.run(command, check=True, capture_output=True).stdout)
    if not (device := report["context"]["device"]).startswith(voxkiln.Device().info.name):
        sys.exit(f"{program} took another device: {device}")
    return [run["real_time"] for run in report["benchmarks"] if run["run_type"] == "iteration"]


def python_times(function, array, repeats):
    times = []
    for _ in range(repeats + 1):
        start = time.perf_counter()
        function(array)
        times.append(1000 * (time.perf_counter() - start))
    return times[1:]


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("program")
    parser.add_argument("--shrink", type=int, default=1, help="divides every axis")
    parser.add_argument("--rounds", type=int, default=2, help="how often the three take turns")
    parser.add_argument("--repeats", type=int, default=4, help="calls in each turn")
    options = parser.parse_args()
    shape = [-(-length // options.shrink) for length in SHAPE]
    print(voxkiln.Device().info.name, shape)
    print("| workload | C++, ms | function, ms | ratio | `ndimage`, ms | ratio |\n|---|--:|--:|--:|--:|--:|")
    for row, (dtype, *functions) in WORKLOADS.items():
        random = np.random.default_rng(0)
        is_float = dtype == "float32"
        array = (
            random.random(shape, dtype) if is_float else random.integers(0, np.iinfo(dtype).max, shape, dtype)
        )
        times = [[], [], []]
        for _ in range(options.rounds):
            times[0] += native_times(options.program, row, options.shrink, options.repeats)
            for own, function in zip(times[1:], functions, strict=True):
                own += python_times(function, array, options.repeats)
        native, *others = map(statistics.median, times)
        cells = "".join(f" {other:.1f} | {other / native:.2f} |" for other in others)
        print(f"| {row} | {native:.1f} |{cells}", flush=True)


if __name__ == "__main__":
    main()
