"""The command behind the figures on speed: its arithmetic, its peers and its failures, but no time."""

import json
import os
import subprocess
import sys
from xml.etree import ElementTree

import numpy as np
import pytest
from support import BINARY, ROOT

BENCH = ROOT / "tests" / "bench"
sys.path.insert(0, str(BENCH))

from file_jobs import JOB_STEPS  # noqa: E402
from inputs import input_of  # noqa: E402
from peer_steps import SciPy, Step  # noqa: E402


def performance(folder, *arguments, status=0):
    command = [sys.executable, "-B", BENCH / "performance.py", "--programs", BINARY.parent, "--out", folder]
    environment = {**os.environ, "PYTHONPATH": str(folder)}
    ended = subprocess.run([*command, *arguments], capture_output=True, text=True, env=environment)
    assert ended.returncode == status, ended.stderr
    return ended.stdout + ended.stderr


def row(name, shape=(10, 10, 10), like="", same_work=False):
    return {"name": name, "shape": shape, "like": like, "same_work": same_work}


def save(path, times, kind="GPU"):
    rows = [
        row("mean7_u8"),
        row("median3_u8"),
        row("mean7_u8_odd", (10, 10, 5), "mean7_u8", True),
        row("mean7_u16", like="mean7_u8"),
    ]
    device = {"name": "A <card>", "driver": "1", "kind": kind}
    about = {"pyclesperanto": "pyclesperanto 1"}
    path.write_text(json.dumps({"device": device, "rows": rows, "about": about, "times": times}))
    return path


def test_saved_results_are_joined_and_held_against_their_targets(tmp_path):
    ours = {
        "floor_copy": {"voxkiln": {"resident": 1, "bytes_in": 4e6}},
        "floor_upload": {"voxkiln": {"host": 8, "bytes_in": 4e6}},
        "floor_download": {"voxkiln": {"host": 4, "bytes_in": 4e6}},
        "mean7_u8": {"voxkiln": {"resident": 2, "host": 10, "bytes_in": 1e6, "bytes_out": 3e6}},
        "median3_u8": {"voxkiln": {"resident": 1, "host": 1}},
        "mean7_u8_odd": {"voxkiln": {"resident": 1.4, "host": 8}},
        "mean7_u16": {"voxkiln": {"resident": 4, "host": 10}},
    }
    theirs = {
        "mean7_u8": {
            "cupy": {"resident": 26, "host": 50},
            "gputools": {"resident": 30, "host": 39},
            "pyclesperanto": {"resident": 40, "host": 20},
        },
        "median3_u8": {"cupy": {"resident": 50, "host": 2}, "gputools": {"unusable": "not installed"}},
        "mean7_u16": {"cupy": {"resident": 16, "host": 50}},
    }
    text = performance(
        tmp_path, "--report", save(tmp_path / "a.json", ours), save(tmp_path / "b.json", theirs)
    )
    assert "| mean7_u8 | 2.00 | 26.0 | 30.0 | 40.0 | 13.0x | 12x: met | 25% |" in text
    assert "| 10.0 | 50.0 | 39.0 | 20.0 | 3.90x (2.00x pyclesperanto) | 8x: **short** | 30% |" in text
    # The missing peer might be the faster.
    assert "| median3_u8 | 1.00 | 50.0 | not installed | not run | 50.0x | 9x: unknown | - |" in text
    assert "| 2.00x | 8x: **short** |" in text
    assert "| 1.40 | 1.40: met | 8.00 | 1.60: **short** |" in text
    assert "| 4.00 | 0.308: **short** | 10.0 | 1.00: met |" in text
    words = list(ElementTree.parse(tmp_path / "chart.svg").getroot().itertext())
    assert {"A <card>", "13.0x", "3.9x", "50.0x"} <= set(words)
    other = save(tmp_path / "c.json", {}, "CPU")
    assert "different devices" in performance(tmp_path, "--report", tmp_path / "a.json", other, status=1)


def test_a_peer_that_is_missing_or_crashes_is_shown_as_such(tmp_path):
    (tmp_path / "cupy.py").write_text("raise ModuleNotFoundError('no cupy')")
    (tmp_path / "gputools.py").write_text("import os; os._exit(7)")
    choice = ["--rows", "^median3_u16$", "--peers", "scipy", "cupy", "gputools", "--shrink", "16"]
    text = performance(tmp_path, *choice, "--parts", "filters")
    times = json.loads((tmp_path / "results.json").read_text())["times"]["median3_u16"]
    assert times["voxkiln"]["bytes_out"] == 8 * 64 * 64 * 2
    assert times["voxkiln"]["host"] > 0
    assert times["scipy"]["host"] > 0
    assert times["cupy"] == {"unusable": "not installed"}
    assert "gputools failed at median3_u16: `ended with status 7`" in text


def peers_result(voxels, steps):
    for step in steps:
        voxels = SciPy({}).from_host(Step.parse(step), voxels.shape)(voxels)
    return voxels


@pytest.mark.parametrize(
    ("name", "tolerance"),
    # SciPy's mean rounds down after each axis, and its zoom rounds halves up.
    [("mean7_u8", 3), ("zoom2_u8", 1), ("median3_u16", 0), ("max15_u16", 0), ("label30_u8", 0)]
    + [(name, 1e-4) for name in ("gaussian_s2_f32", "rl10_f32", "distance_u8")],
)
def test_scipy_is_timed_on_the_same_work(apply, name, tolerance):
    rows = json.loads(subprocess.check_output([BINARY.with_name("voxkiln-bench"), "--describe"]))["rows"]
    chosen = next(each for each in rows if each["name"] == name) | {"shape": (30, 24, 20)}
    voxels = input_of(chosen)
    found = apply(voxels, chosen["step"], options=["--spacing", "1,1,1"])
    np.testing.assert_allclose(found.astype(float), peers_result(voxels, [chosen["step"]]), 0, tolerance)


def test_the_script_does_the_same_job(apply):
    voxels = input_of({"shape": (8, 12, 16), "dtype": "uint16", "input": "random"})
    np.testing.assert_allclose(apply(voxels, *JOB_STEPS), peers_result(voxels, JOB_STEPS), 1e-5)
