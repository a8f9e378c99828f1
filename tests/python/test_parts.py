"""Jobs in parts: barriers and the ways round them, parts that die, and the manual's Slurm script."""

import os
import subprocess
from pathlib import Path

import numpy as np
import pytest
import voxkiln
import zarr
from module_support import BINARY, PATIENCE, assert_same, command, contents, documented, noise, write_stack
from scipy import ndimage
from voxkiln import Pipeline

pytestmark = pytest.mark.filterwarnings("ignore::voxkiln.Notice")

OUT = "out.ome.zarr"


def in_parts(source, target, *options, count=2):
    for number in range(count, 0, -1):
        assert not Path(target).exists()
        command("run", source, target, *options, "--part", f"{number}/{count}")
    return voxels_of(target)


def voxels_of(store):
    return zarr.open(store, mode="r")["0"][...]


def stepping(steps):
    return [word for step in steps for word in ("--step", step)]


@pytest.fixture
def voxels():
    """Each channel and time point has a brightness of its own."""
    dimming = np.array([[1, 3], [2, 7]], "uint16")[..., None, None, None]
    return write_stack("in.tif", noise((2, 2, 18, 7, 9)) // dimming)


@pytest.mark.parametrize(
    "steps",
    [
        ["median", "threshold method=otsu scope=channel"],
        ["threshold scope=all"],
        ["threshold scope=channel channels=1 dtype=uint16"],
        ["threshold scope=channel value@0=900"],
        ["normalize scope=channel clip@1=true", "threshold scope=all"],
        ["normalize low=3.3 scope=all"],
    ],
    ids=str,
)
def test_resolved_steps_run_in_parts_with_the_same_result(voxels, steps):
    assert "`voxkiln resolve`" in command("run", "in.tif", OUT, *stepping(steps), "--part", "1/2", status=2)
    command("resolve", "in.tif", "fixed.json", *stepping(steps))
    assert_same(in_parts("in.tif", OUT, "--pipeline", "fixed.json"), Pipeline(steps).run(voxels))
    assert Pipeline(steps).resolve("in.tif") == Pipeline.load("fixed.json")


@pytest.mark.parametrize("step", ["tv iterations=2", "tv iterations=2 scope=channel", "remove_outliers"])
@pytest.mark.usefixtures("voxels")
def test_steps_that_sample_the_noise_run_in_parts_as_they_are(step):
    command("run", "in.tif", "whole.ome.zarr", "--step", step)
    assert_same(in_parts("in.tif", OUT, "--step", step), voxels_of("whole.ome.zarr"))


@pytest.mark.parametrize(
    ("step", "words"),
    [
        (
            "threshold",
            "step 2 (threshold) must first measure its whole input, which no part sees; set scope=channel",
        ),
        (
            "label",
            "step 2 (label) needs its whole input, which no part sees; write the steps before it in parts",
        ),
        ("fft", "step 2 (fft) needs its whole input"),
        ("bleach_correction", "step 2 (bleach_correction) needs its whole input"),
    ],
)
def test_a_barrier_that_stays_is_refused(voxels, step, words):
    steps = ["median", step]
    assert words in command("run", "in.tif", OUT, *stepping(steps), "--part", "1/2", status=2)
    assert words in command("resolve", "in.tif", "fixed.json", *stepping(steps), status=2)
    with pytest.raises(voxkiln.UsageError, match="whole input"):
        Pipeline(steps).export("in.tif", OUT, part=(1, 2))
    assert os.listdir() == ["in.tif"]


def test_a_channel_that_cannot_be_measured_is_named():
    stack = np.stack([np.ones((2, 3, 4), "float32"), np.full((2, 3, 4), np.nan, "float32")])
    with pytest.raises(voxkiln.UsageError, match="no finite voxel to measure in channel 1"):
        Pipeline(["threshold"]).resolve(stack)


def test_two_jobs_go_round_any_barrier(voxels):
    in_parts("in.tif", "mask.ome.zarr", *stepping(["median", "threshold value=9000"]))
    command("run", "mask.ome.zarr", OUT, "--step", "label")
    mask = ndimage.median_filter(voxels, (1, 1, 3, 3, 3)) > 9000
    np.testing.assert_array_equal(
        voxels_of(OUT), [[ndimage.label(each)[0] for each in frames] for frames in mask]
    )


def test_resolve_replaces_no_file_unasked(voxels):
    assert "is an input" in command("resolve", "in.tif", "in.tif", "--overwrite", status=1)
    Path("fixed.json").write_text("mine")
    assert "exists already" in command("resolve", "in.tif", "fixed.json", status=1)
    assert Path("fixed.json").read_text() == "mine"


def test_parts_that_are_killed_at_any_stage_can_be_repeated():
    write_stack("in.tif", noise((6, 20, 300, 300)))
    command("run", "in.tif", "whole.ome.zarr")
    work = Path(OUT + ".unfinished")

    def kill_once_it_has_written(number, pattern):
        with subprocess.Popen(
            [BINARY, "run", "in.tif", OUT, "--part", f"{number}/2"], stderr=subprocess.PIPE
        ) as part:
            while part.poll() is None and not any(name.endswith(pattern) for name, _, _ in os.walk(work)):
                pass
            part.kill()

    kill_once_it_has_written(1, "result/0/0/1")
    kill_once_it_has_written(2, "result/0/0/4")
    assert not Path(OUT).exists() or contents(OUT) == contents("whole.ome.zarr")
    command("run", "in.tif", OUT, "--part", "1/2")
    kill_once_it_has_written(2, "result/1/0/0")  # among the coarser levels
    assert not Path(OUT).exists() or contents(OUT) == contents("whole.ome.zarr")
    assert Pipeline().export("in.tif", OUT, part=(1, 2))
    assert contents(OUT) == contents("whole.ome.zarr")
    assert not work.exists()


def test_the_slurm_script_of_the_manual(voxels):
    (job,) = [text for text in documented("clusters.md", "sh") if "#SBATCH" in text]
    Path("job.sh").write_text(job.replace("/data/big.ome.zarr", "in.tif").replace("/data/", ""))
    Pipeline("median").save("denoise.json")
    environment = {**os.environ, "PATH": f"{BINARY.parent}{os.pathsep}{os.environ['PATH']}"}
    tasks = [
        subprocess.Popen(["sh", "job.sh"], env={**environment, "SLURM_ARRAY_TASK_ID": str(number)})
        for number in range(1, 9)
    ]
    assert [task.wait(PATIENCE) for task in tasks] == [0] * 8
    assert_same(voxels_of("filtered.ome.zarr"), ndimage.median_filter(voxels, (1, 1, 3, 3, 3)))
