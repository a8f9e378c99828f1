"""The manual's example for dask-jobqueue. A stand-in for Slurm runs each job script on this machine."""

import functools
import os
from pathlib import Path

import dask_jobqueue
import voxkiln
import zarr
from module_support import assert_same, documented, noise, write_stack
from scipy import ndimage

# A job's number is its process group.
SBATCH = """#!/bin/sh
script=$(mktemp -p .) && cp "$1" "$script"
setsid bash "$script" >"$script.log" 2>&1 </dev/null &
echo "Submitted batch job $!"
"""
SCANCEL = """#!/bin/bash
kill -- "-$1" 2>/dev/null || true
"""


def test_the_example_of_the_manual(monkeypatch):
    for name, text in [("sbatch", SBATCH), ("scancel", SCANCEL)]:
        Path(name).write_text(text)
        Path(name).chmod(0o755)
    monkeypatch.setenv("PATH", str(Path.cwd()), prepend=os.pathsep)
    monkeypatch.setenv("PYTHONPATH", str(Path(voxkiln.__file__).parents[1]))
    on_loopback = functools.partial(
        dask_jobqueue.SLURMCluster,
        scheduler_options={"host": "127.0.0.1", "dashboard": False, "dashboard_address": "127.0.0.1:0"},
        worker_extra_args=["--host", "127.0.0.1", "--no-dashboard", "--dashboard-address", "127.0.0.1:0"],
    )
    monkeypatch.setattr(dask_jobqueue, "SLURMCluster", on_loopback)
    voxels = write_stack("in.tif", noise((3, 20, 9, 11)))
    voxkiln.Pipeline("median").save("denoise.json")
    (example,) = documented("clusters.md", "python")
    exec(example.replace("/data/big.ome.zarr", "in.tif").replace("/data/", ""), {})
    assert_same(zarr.open("filtered.ome.zarr", mode="r")["0"][0], ndimage.median_filter(voxels, (1, 3, 3, 3)))
