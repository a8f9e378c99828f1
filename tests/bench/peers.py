"""Times CuPy, or SciPy, on the rows that gputools lacks. Prints the lines that compare.py takes."""

import argparse
import importlib
import json
import statistics
import time
from collections.abc import Callable
from functools import partial
from types import ModuleType
from typing import Any

import numpy as np

SHAPES = {
    "median15_u16": (64, 256, 256),
    "label30_u8": (128, 512, 512),
    "distance_u8": (128, 512, 512),
    "beam_f32": (128, 512, 512),
}
REPETITIONS = 5


def input_of(workload: str, shape: tuple[int, ...]) -> np.ndarray:
    random = np.random.default_rng(0)
    if workload == "median15_u16":
        return random.integers(0, 1 << 16, shape, np.uint16)
    if workload == "beam_f32":
        return np.broadcast_to(random.random((shape[0], 1, 1), np.float32), shape).copy()
    return (random.random(shape) < (0.3 if workload == "label30_u8" else 0.999)).astype(np.uint8)


def propagate(xp: ModuleType, medium: Any) -> Any:
    """The intensity of a plane wave in each plane, with the settings of workloads.cpp."""
    k, step = 2 * np.pi / 0.5, 0.5
    ky, kx = (2 * np.pi * xp.fft.fftfreq(length, step) for length in medium.shape[1:])
    transfer = xp.exp(1j * step * xp.sqrt(k * k - ky[:, None] ** 2 - kx**2 + 0j)).astype(np.complex64)
    field = xp.ones(medium.shape[1:], np.complex64)
    screen = np.complex64(1j * k * step * (0.03 + 0.001j))
    intensity = xp.empty(medium.shape, np.float32)
    for plane in range(len(medium)):
        if plane > 0:
            field = xp.fft.ifft2(xp.fft.fft2(field) * transfer) * xp.exp(screen * medium[plane])
        intensity[plane] = xp.abs(field) ** 2
    return intensity


def median_ms(work: Callable[[], object], wait: Callable[[], None]) -> float:
    def once() -> float:
        start = time.perf_counter()
        work()
        wait()
        return 1000 * (time.perf_counter() - start)

    once()
    return statistics.median(once() for _ in range(REPETITIONS))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("peer", choices=["cupy", "scipy"])
    parser.add_argument("--shrink", type=int, default=1, help="divides every axis, as in voxkiln-bench")
    arguments = parser.parse_args()
    on_gpu = arguments.peer == "cupy"
    xp = importlib.import_module("cupy" if on_gpu else "numpy")
    ndimage = importlib.import_module("cupyx.scipy.ndimage" if on_gpu else "scipy.ndimage")
    wait = xp.cuda.Device().synchronize if on_gpu else lambda: None
    operations = {
        "median15_u16": partial(ndimage.median_filter, size=15),
        "label30_u8": lambda mask: ndimage.label(mask)[0],
        "distance_u8": partial(
            ndimage.distance_transform_edt, **({"float64_distances": False} if on_gpu else {})
        ),
        "beam_f32": partial(propagate, xp),
    }

    def from_host(operation: Callable[[Any], Any], voxels: np.ndarray) -> np.ndarray:
        result = operation(xp.asarray(voxels))
        return result.get() if on_gpu else result

    for workload, operation in operations.items():
        voxels = input_of(workload, tuple(-(-length // arguments.shrink) for length in SHAPES[workload]))
        resident = median_ms(partial(operation, xp.asarray(voxels)), wait)
        host = median_ms(partial(from_host, operation, voxels), wait) if on_gpu else resident
        row = {"peer": arguments.peer, "workload": workload, "resident_ms": resident, "host_ms": host}
        print(json.dumps(row), flush=True)


if __name__ == "__main__":
    main()
