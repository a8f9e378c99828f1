"""Times whole jobs beside their peers, from RAM to RAM, for docs/reference/performance.md.

A GPU gets whole jobs beside pyclesperanto, CuPy and cuCIM, and a CPU single steps beside edt, cc3d and
DIPlib. VOXKILN_DEVICE picks Voxkiln's device.
"""

import argparse
import json
import os
import statistics
import subprocess
import tempfile
import time
from collections.abc import Callable
from pathlib import Path

import numpy as np
from performance import ROOT, describe
from tables import figure, table, verdict

SHAPE = np.array([128, 1024, 1024])
SPACING = (0.5, 0.2, 0.2)
# How many times as fast as the fastest peer.
TARGETS = {
    "job_nuclei": 2,
    "job_split": 2.5,
    "job_measure": 3,
    "job_spots": 3,
    "job_normalize": 5,
    "job_tv50": 8,
    "job_rl20": 2.5,
}

Peers = dict[str, dict[str, Callable[[], object]]]


def gpu_peers(stack: np.ndarray) -> Peers:
    import cupy
    import pyclesperanto as cle
    from cucim.skimage.restoration import denoise_tv_chambolle
    from cupyx.scipy import ndimage

    cle.select_device("", "gpu")

    def blurred(image: cupy.ndarray, sigma: float) -> cupy.ndarray:
        return ndimage.gaussian_filter(image, sigma, output=cupy.float32)

    def voronoi_otsu() -> object:
        image = cle.push(stack)
        return cle.labels_statistics(label=cle.voronoi_otsu_labeling(image, None, 5, 1), intensity=image)

    def components() -> object:
        image = cle.push(stack)
        mask = cle.greater_constant(cle.gaussian_blur(image, None, 1, 1, 1), None, 300)
        return cle.labels_statistics(label=cle.connected_component_labeling(mask), intensity=image)

    def sums() -> object:
        image = cupy.asarray(stack)
        labels = ndimage.label(blurred(image, 1) > 300)[0]
        places = cupy.nonzero(labels)
        owners, values = labels[places], image[places].astype(float)
        return [cupy.bincount(owners, each).get() for each in (None, values, values * values, *places)]

    def peaks() -> object:
        image = cupy.asarray(stack)
        response = blurred(image, 1.5) - blurred(image, 2.4)
        return cupy.argwhere((response > 30) & (response == ndimage.maximum_filter(response, 3))).get()

    def normalized() -> object:
        image = cupy.asarray(stack)
        below = cupy.bincount(image.ravel()).cumsum()
        low, high = cupy.searchsorted(below, cupy.array([0.01, 0.999]) * image.size).astype("float32")
        return ((image - low) / (high - low)).get()

    def flattened() -> object:
        return denoise_tv_chambolle(cupy.asarray(stack).astype("float32"), 20, eps=0, max_num_iter=50).get()

    def deconvolved() -> object:
        size = (160, 1080, 1080)
        point = cupy.zeros(size, "float32")
        point[0, 0, 0] = 1
        transfer = cupy.fft.rfftn(ndimage.gaussian_filter(point, (3, 2, 2), mode="wrap"))
        adjoint = transfer.conj()
        room = [(0, whole - own) for whole, own in zip(size, stack.shape, strict=True)]
        observed = cupy.pad(cupy.asarray(stack).astype("float32"), room, "reflect")
        estimate = observed.copy()
        for _ in range(20):
            ratio = observed / cupy.fft.irfftn(cupy.fft.rfftn(estimate) * transfer, size)
            estimate *= cupy.fft.irfftn(cupy.fft.rfftn(ratio) * adjoint, size)
        return estimate[: SHAPE[0], : SHAPE[1], : SHAPE[2]].get()

    return {
        "job_nuclei": {"pyclesperanto": voronoi_otsu},
        "job_split": {"pyclesperanto": voronoi_otsu},
        "job_measure": {"pyclesperanto": components, "CuPy": sums},
        "job_spots": {"CuPy": peaks},
        "job_normalize": {"CuPy": normalized},
        "job_tv50": {"cuCIM": flattened},
        "job_rl20": {"CuPy": deconvolved},
    }


def cpu_peers(stack: np.ndarray) -> Peers:
    import cc3d
    import diplib as dip
    import edt

    mask = np.asarray(dip.Gauss(stack, 1)) > 300
    labels = cc3d.connected_components(mask, connectivity=6, out_dtype=np.uint32)
    random = np.random.default_rng(0)
    words = random.integers(0, 65535, stack.shape, "uint16")
    small, floats = (words >> 8).astype("uint8"), words.astype("float32")

    def distances() -> np.ndarray:
        return edt.edt(mask, SPACING, parallel=os.cpu_count())

    def split() -> object:
        return dip.Watershed(distances(), mask, 3, SPACING[2], flags={"high first", "labels"})

    def cube(side: int) -> object:
        return dip.Kernel(side, "rectangular")

    features = ["Size", "Center", "Minimum", "Maximum", "Mean", "StandardDeviation", "MinVal", "MaxVal"]
    return {
        "gaussian_s5_f32": {"DIPlib": lambda: dip.Gauss(floats, 5)},
        "mean7_u8": {"DIPlib": lambda: dip.Uniform(small, cube(7))},
        "median3_u8": {"DIPlib": lambda: dip.MedianFilter(small, cube(3))},
        "max15_u16": {"DIPlib": lambda: dip.Dilation(words, dip.SE(15, "rectangular"))},
        "objects_measure": {"DIPlib": lambda: dip.MeasurementTool.Measure(labels, stack, features)},
        "objects_distance": {"edt": distances},
        "objects_label": {"cc3d": lambda: cc3d.connected_components(mask, connectivity=6)},
        "objects_split": {"edt and DIPlib": split},
    }


def milliseconds(job: Callable[[], object]) -> float:
    """The median of three runs after a first."""
    times = []
    for _ in range(4):
        start = time.perf_counter()
        job()
        times.append(1000 * (time.perf_counter() - start))
    return statistics.median(times[1:])


def time_ours(bench: Path, shrink: int, rows: str, specimen: Path) -> dict[str, float]:
    options = [f"--shrink={shrink}", f"--benchmark_filter=^({rows})/host", "--benchmark_min_time=0.02"]
    printed = subprocess.check_output(
        [bench, *options, "--benchmark_repetitions=5", "--benchmark_format=json"],
        env={**os.environ, "VOXKILN_BENCH_SPECIMEN": str(specimen)},
    )
    runs = json.loads(printed)["benchmarks"]
    return {
        run["name"].split("/")[0]: run["real_time"] for run in runs if run.get("aggregate_name") == "median"
    }


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--programs", type=Path, default=ROOT / "build/bin", help="where voxkiln-bench is")
    parser.add_argument("--specimen", type=Path, help="raw uint16 voxels, which are made if they are missing")
    options = parser.parse_args()
    bench = options.programs / "voxkiln-bench"
    device = describe(bench, 1)["device"]
    is_cpu = device["kind"] == "CPU"
    shrink = 2 if is_cpu else 1
    rows = "objects_.*|gaussian_s5_f32|mean7_u8|median3_u8|max15_u16" if is_cpu else "|".join(TARGETS)
    with tempfile.TemporaryDirectory() as folder:
        specimen = options.specimen or Path(folder) / "specimen.raw"
        ours = time_ours(bench, shrink, rows, specimen)
        stack = np.fromfile(specimen, "uint16").reshape(SHAPE // shrink)
    lines, ratios = [], []
    for row, peers in (cpu_peers if is_cpu else gpu_peers)(stack).items():
        theirs, peer = min((milliseconds(job), name) for name, job in peers.items())
        ratios.append(theirs / ours[row])
        target = TARGETS.get(row, 1)
        result = [figure(ratios[-1], "x"), f"{target}x: {verdict(ratios[-1] >= target)}"]
        lines.append([row, figure(ours[row]), f"{figure(theirs)} ({peer})", *result])
    print(f"Device: {device['name']}, driver {device['driver']}.\n")
    print(table(["Row", "Voxkiln, ms", "Fastest peer, ms", "Ratio", "Target"], lines))
    print(f"\nThe geometric mean is {figure(statistics.geometric_mean(ratios), 'x')}.")


if __name__ == "__main__":
    main()
