"""Times whole programs from file to file, with their start. The files lie in the system's cache."""

import statistics
import subprocess
import sys
import time
from pathlib import Path

import tifffile
from inputs import input_of

SCRIPT = Path(__file__).with_name("peer_script.py")
JOB_STEPS = ["median size=3", "gaussian sigma=1", "zoom factor=0.5 antialias=false"]
SMALL_SHAPE = [16, 64, 64]
# A SciPy call this long has nothing to warm up, so the one in the script also stands for memory to memory.
LONG_CALL_MS = 1000


def time_program(command: list, result: Path, warms_up: bool) -> tuple[float, str]:
    """The median milliseconds of five runs, or of those that start within a second, and the last output."""
    seconds: list[float] = []
    while len(seconds) < 5 + warms_up and sum(seconds[warms_up:]) < 1:
        start = time.perf_counter()
        ended = subprocess.run(command, capture_output=True, text=True, errors="replace", check=True)
        seconds.append(time.perf_counter() - start)
        result.unlink(missing_ok=True)
    return 1000 * statistics.median(seconds[warms_up:]), ended.stdout


def failure(error: OSError | subprocess.CalledProcessError) -> dict:
    said = getattr(error, "stderr", "").strip() or str(error)
    if isinstance(error, FileNotFoundError) or "ModuleNotFoundError" in said:
        return {"unusable": "not installed"}
    return {"error": said.splitlines()[-1][:200]}


def time_files(voxkiln: Path, peers: list[str], row: dict, steps: list[str], folder: Path) -> dict[str, dict]:
    """By contestant: "file", and for a long call of SciPy "host"."""
    source, result = folder / "in.ome.tif", folder / "out.ome.tif"
    tifffile.imwrite(source, input_of(row), bigtiff=True, photometric="minisblack", metadata={"axes": "ZYX"})
    ours = [voxkiln, "run", source, result, *(word for step in steps for word in ("--step", step))]
    if row["input"] == "layers":
        ours += ["--spacing", "0.5,0.5,0.5"]
    scripts = {peer: [sys.executable, "-B", SCRIPT, peer, source, result, *steps] for peer in peers}
    times: dict[str, dict] = {}
    for name, command in {"voxkiln": ours, **scripts}.items():
        try:
            milliseconds, printed = time_program(command, result, warms_up=name != "scipy")
        except (OSError, subprocess.CalledProcessError) as error:
            times[name] = failure(error)
            continue
        times[name] = {"file": milliseconds} if printed or name == "voxkiln" else {}
        if name == "scipy" and printed and float(printed) >= LONG_CALL_MS:
            times[name]["host"] = float(printed)
    source.unlink()
    return times


def time_job(voxkiln: Path, peers: list[str], shape: list[int], folder: Path) -> dict[str, dict]:
    return time_files(
        voxkiln, peers, {"shape": shape, "dtype": "uint16", "input": "random"}, JOB_STEPS, folder
    )


def time_start(voxkiln: Path, bench: Path, folder: Path) -> dict[str, dict]:
    """The job on a small file, beside a program that opens the device and does no more."""
    driver, _ = time_program([bench, "--describe"], folder / "nothing", warms_up=True)
    return {**time_job(voxkiln, [], SMALL_SHAPE, folder), "driver": {"file": driver}}
