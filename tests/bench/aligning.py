"""Times `drift` and `stitch` beside their peers, and prints the table of docs/reference/performance.md.

drift goes from RAM to RAM, beside a script for CuPy, or for SciPy where there is no CuPy. It needs the Python
module. stitch goes from file to file, beside multiview-stitcher. VOXKILN_DEVICE picks Voxkiln's device.
"""

import argparse
import csv
import subprocess
import sys
import tempfile
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from types import ModuleType

import numpy as np
import tifffile
from jobs import milliseconds
from performance import ROOT
from scipy import ndimage
from tables import figure, table, verdict

TARGET = 3
FRAME = np.array([64, 512, 512])
TILE = np.array([32, 512, 512])
PITCH = np.array([0, 435, 435])
MARGIN = np.array([4, 16, 16])


def recordings(corners: np.ndarray, shape: np.ndarray) -> np.ndarray:
    """Boxes of one specimen, each with its own photon noise and all with one fixed pattern."""
    random = np.random.default_rng(0)
    size = (corners.max(axis=0) + shape + 2 * MARGIN).astype(int)
    specimen = ndimage.gaussian_filter((random.random(size, "float32") < 1e-4).astype("float32"), (2, 4, 4))
    specimen *= 400 / specimen.max()
    pattern = random.normal(100, 5, shape[1:])
    boxes = np.empty((len(corners), *shape), "uint16")

    def record(number: int) -> None:
        light = ndimage.affine_transform(specimen, np.eye(3), corners[number] + MARGIN, tuple(shape), order=1)
        boxes[number] = np.random.default_rng(number + 1).poisson(light) + pattern

    with ThreadPoolExecutor() as threads:
        list(threads.map(record, range(len(corners))))
    return boxes


def steadied_by_script(movie: np.ndarray, xp: ModuleType, filters: ModuleType) -> np.ndarray:
    """Returns the shifts. It correlates a band of frequencies, and fits a parabola to the peak."""
    shape = movie.shape[1:]
    z, y, x = xp.meshgrid(
        *map(xp.fft.fftfreq, shape[:2]), xp.fft.rfftfreq(shape[2]), indexing="ij", sparse=True
    )
    # What is the same in all planes is the camera's pattern.
    band = xp.exp(-60 * (z**2 + y**2 + x**2)) * (1 - xp.exp(-2000 * (y**2 + x**2))) * (z != 0)
    first = (band * xp.fft.rfftn(xp.asarray(movie[0]).astype("float32"))).astype("complex64")
    steady, shifts = np.empty(movie.shape, "float32"), np.zeros((len(movie), 3))
    for t, voxels in enumerate(movie):
        frame = xp.asarray(voxels).astype("float32")
        correlation = xp.fft.irfftn(first * xp.fft.rfftn(frame).conj(), shape, (0, 1, 2))
        peak = np.array(np.unravel_index(int(correlation.argmax()), shape))
        for axis, step in enumerate(np.eye(3, dtype=int)):
            before, at, after = (float(correlation[tuple((peak + k * step) % shape)]) for k in (-1, 0, 1))
            shifts[t, axis] = peak[axis] + (before - after) / (2 * (before - 2 * at + after))
        shifts[t] = (shifts[t] + np.divide(shape, 2)) % shape - np.divide(shape, 2)
        moved = filters.shift(frame, shifts[t], order=1)
        steady[t] = moved if xp is np else moved.get()
    return shifts


def row(name: str, peer: str, times: tuple[float, float], errors: list[np.ndarray]) -> list[str]:
    ours, theirs = times
    result = [figure(theirs / ours, "x"), f"{TARGET}x: {verdict(theirs / ours >= TARGET)}"]
    accuracy = " and ".join(f"{np.abs(error).max():.2f}" for error in errors)
    return [name, figure(ours), f"{figure(theirs)} ({peer})", *result, accuracy]


def time_drift(frames: int) -> list[str]:
    import voxkiln

    try:
        import cupy as xp
        from cupyx.scipy import ndimage as filters
    except ImportError:
        xp, filters = np, ndimage
    print(voxkiln.Device())
    path = np.sin(np.arange(frames)[:, None] * [0.11, 0.07, -0.19]) * (MARGIN - 1)
    movie = recordings(path, FRAME)
    ours = milliseconds(lambda: voxkiln.drift(movie[:, None]))
    theirs = milliseconds(lambda: steadied_by_script(movie, xp, filters))
    found = voxkiln.drift(movie[:, None], table="shifts")
    shifts = [np.transpose([found["dz"], found["dy"], found["dx"]]), steadied_by_script(movie, xp, filters)]
    peer = "SciPy" if xp is np else "CuPy"
    return row(f"drift, {frames} frames", peer, (ours, theirs), [each - path for each in shifts])


def stitch_by_peer(folder: Path) -> None:
    """Prints the shifts."""
    from multiview_stitcher import fusion, msi_utils, param_utils, registration, spatial_image_utils

    tiles = [
        msi_utils.get_msim_from_sim(
            spatial_image_utils.get_sim_from_array(
                tifffile.imread(folder / f"tiles/tile_{number}.tif"),
                dims=list("zyx"),
                translation=dict(zip("zyx", PITCH * place, strict=True)),
                transform_key="stage",
            ),
            scale_factors=[],
        )
        for number, place in enumerate(np.ndindex(1, 3, 3))
    ]
    moves = registration.register(
        tiles, reg_channel_index=0, transform_key="stage", new_transform_key="found"
    )
    fused = fusion.fuse([msi_utils.get_sim_from_msim(tile) for tile in tiles], transform_key="found")
    tifffile.imwrite(folder / "theirs.tif", np.asarray(fused.data).squeeze(), photometric="minisblack")
    np.savetxt(sys.stdout, [param_utils.translation_from_affine(move.data[0]) for move in moves])


def time_stitch(binary: Path, folder: Path) -> list[str]:
    errors = np.random.default_rng(1).uniform(-1, 1, (9, 3)) * MARGIN / 2
    (folder / "tiles").mkdir()
    for number, tile in enumerate(recordings(PITCH * list(np.ndindex(1, 3, 3)) + errors, TILE)):
        tifffile.imwrite(folder / f"tiles/tile_{number}.tif", tile, imagej=True, metadata={"axes": "ZYX"})
    step = f"stitch grid=3,3 overlap={100 - 100 * PITCH[2] / TILE[2]}"
    start = [str(binary), "run", "--overwrite", str(folder / "tiles")]
    peer = [sys.executable, "-B", __file__, "--peer", str(folder)]
    printed = []
    ours = milliseconds(lambda: subprocess.check_call([*start, folder / "ours.tif", "--step", step]))
    theirs = milliseconds(lambda: printed.append(subprocess.check_output(peer, text=True)))
    subprocess.check_call([*start, folder / "shifts.csv", "--step", f"{step} table=shifts"])
    rows = csv.DictReader((folder / "shifts.csv").read_text("utf-8-sig").splitlines())
    shifts = [np.array([[float(each[f"d{axis}"]) for axis in "zyx"] for each in rows])]
    shifts.append(np.loadtxt(printed[0].splitlines()[-9:]))
    misses = [each - errors - (each - errors).mean(axis=0) for each in shifts]
    return row("stitch, 3 x 3 tiles", "multiview-stitcher", (ours, theirs), misses)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--binary", type=Path, default=ROOT / "build/bin/voxkiln")
    parser.add_argument("--rows", nargs="+", choices=["drift", "stitch"], default=["drift", "stitch"])
    parser.add_argument("--frames", type=int, default=50, help="of the time-lapse")
    parser.add_argument("--peer", type=Path, help=argparse.SUPPRESS)
    options = parser.parse_args()
    if options.peer:
        stitch_by_peer(options.peer)
        return
    with tempfile.TemporaryDirectory() as folder:
        lines = [
            time_drift(options.frames) if name == "drift" else time_stitch(options.binary, Path(folder))
            for name in options.rows
        ]
    print(table(["Row", "Voxkiln, ms", "Peer, ms", "Ratio", "Target", "Largest errors, voxels"], lines))


if __name__ == "__main__":
    main()
