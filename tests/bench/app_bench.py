"""Times the app's window beside SciPy and napari, and prints a Markdown table. It needs a display."""

import argparse
import os
import statistics
import subprocess
import sys
import tempfile
import time
import timeit
from pathlib import Path

import numpy as np
import tifffile
from scipy import ndimage

FIRST_PICTURE = "first slice"
LAUNCHES = 5
CACHES = ("XDG_CACHE_HOME", "POCL_CACHE_DIR", "CUDA_CACHE_PATH")

# Reports once the canvas has been drawn with the stack in it.
NAPARI = f"""
import sys, napari, tifffile
from qtpy.QtWidgets import QApplication
viewer = napari.Viewer()
viewer.add_image(tifffile.imread(sys.argv[1]))
QApplication.processEvents()
viewer.window._qt_viewer.canvas.native.repaint()
print("{FIRST_PICTURE}\\t0", flush=True)
assert viewer.screenshot(flash=False)[..., :3].any()
viewer.close()
"""


def run(command: list[str | Path], environment: dict[str, str] | None = None) -> dict[str, float]:
    """The figures that it prints, the milliseconds from launch to its first picture, and its peak MiB."""
    start = time.perf_counter()
    process = subprocess.Popen(
        command, stdout=subprocess.PIPE, text=True, env=os.environ | (environment or {})
    )
    figures = {}
    for line in process.stdout:
        name, tab, value = line.partition("\t")
        if tab:
            figures[name] = float(value)
        if name == FIRST_PICTURE:
            figures["launch"] = (time.perf_counter() - start) * 1000
    _, status, usage = os.wait4(process.pid, 0)
    if status != 0:
        sys.exit(f"{command[0]} failed")
    return figures | {"peak": usage.ru_maxrss / 1024}


def launch_ms(command: list[str | Path], environment: dict[str, str]) -> float:
    run(command, environment)  # fills the disk cache, and lets Python compile its modules
    return statistics.median(run(command, environment)["launch"] for _ in range(LAUNCHES))


def row(what: str, ours: str, peer: str = "") -> None:
    print(f"| {what} | {ours} | {peer} |", flush=True)


def time_tuning(bench: Path, file: Path, folder: str) -> None:
    stack = tifffile.imread(file)
    times = timeit.repeat(lambda: ndimage.gaussian_filter(stack, 2, output=np.float32), number=1, repeat=7)
    scipy = f"{statistics.median(times) * 1000:.0f} ms (SciPy, Gaussian alone)"
    # With empty caches, so that a wait for the compiler shows.
    ours = run([bench, "tune", file], dict.fromkeys(CACHES, folder))
    row("sigma changed, to painted preview", f"{ours['sigma changed']:.0f} ms", scipy)
    row("the same without the step cache: median and Gaussian", f"{ours['both steps']:.0f} ms", scipy)
    for slider, name in (("sigma", "Gaussian's sigma"), ("size", "median's size, on 8 x 48 x 48")):
        row(f"slowest stop along the {name}", f"{ours[f'slowest {slider}']:.0f} ms")
        wait, place = ours[f"compile wait {slider}"], ours[f"compile place {slider}"]
        row("most that a first visit costs beyond a second visit", f"{wait:.0f} ms, {place:.0f}% along")
    row("longest stall of the UI thread while tuning", f"{ours['longest stall']:.0f} ms")


def time_steps(bench: Path, file: Path, operations: list[str]) -> None:
    with tempfile.TemporaryDirectory() as empty:
        ours = run([bench, "steps", file, *operations], dict.fromkeys(CACHES, empty))
    stall, name = max((value, name) for name, value in ours.items() if name.startswith("stall adding"))
    row(f"longest {name}, of all presets", f"{stall:.0f} ms")
    for name, wait in ours.items():
        if (slider := name.removeprefix("compile wait ")) != name:
            place = ours[f"compile place {slider}"]
            row(f"most that a first visit costs along {slider}", f"{wait:.0f} ms, {place:.0f}% along")


def time_big_file(bench: Path, file: Path) -> None:
    ours = run([bench, "open", file])
    row(f"launch to first slice of {file.name}", f"{ours['launch']:.0f} ms")
    row("from there until all views are ready", f"{ours['rest of the views']:.0f} ms")
    row("longest stall of the UI thread meanwhile", f"{ours['longest stall']:.0f} ms")
    row("peak resident memory", f"{ours['peak']:.0f} MiB")


def time_exports(bench: Path, file: Path) -> None:
    names = ["none", "smooth", "background", "mask", "figure", "count-nuclei"]
    ours = run([bench, "export", file, *names])
    for name in names:
        foretold, taken = ours[f"estimate {name}"] / 1000, ours[f"export {name}"] / 1000
        row(f"export with the preset {name}", f"{taken:.1f} s; its estimate was {foretold:.1f} s")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("bench", type=Path, help="the program voxkiln-app-bench")
    parser.add_argument("--big", type=Path, help="a large stack, for its first slice and the memory taken")
    parser.add_argument("--export", type=Path, help="a stack to export, beside the estimates of that")
    parser.add_argument("--napari", type=Path, help="a Python that has napari and tifffile")
    parser.add_argument("--no-tuning", action="store_true", help="leave out the previews, which take longest")
    parser.add_argument("--sliders", nargs="+", default=[], help="more operations whose sliders to walk")
    arguments = parser.parse_args()
    bench = arguments.bench.resolve()

    print("| what | Voxkiln | peer |\n|---|--:|--:|")
    with tempfile.TemporaryDirectory() as folder:
        file = Path(folder, "stack.tif")
        stack = np.random.default_rng(0).integers(0, 4096, (64, 256, 256), dtype=np.uint16)
        tifffile.imwrite(file, stack, imagej=True, metadata={"axes": "ZYX"})
        own_settings = {"XDG_CONFIG_HOME": folder, "XDG_CACHE_HOME": str(Path(folder, "launches"))}
        napari = arguments.napari and launch_ms([arguments.napari, "-c", NAPARI, file], own_settings)
        ours = launch_ms([bench, "open", file], own_settings)
        row("launch to first picture", f"{ours:.0f} ms", f"{napari:.0f} ms (napari)" if napari else "")
        if not arguments.no_tuning:
            time_tuning(bench, file, folder)
        time_steps(bench, file, arguments.sliders)
    if arguments.export:
        time_exports(bench, arguments.export)
    if arguments.big:
        time_big_file(bench, arguments.big)


if __name__ == "__main__":
    main()
