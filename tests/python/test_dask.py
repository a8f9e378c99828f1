"""voxkiln.dask on a real cluster of three worker processes, all on the loopback address."""

import os
from pathlib import Path

import pytest
import zarr
from module_support import PATIENCE, assert_same, command, contents, noise, write_stack
from scipy import ndimage

distributed = pytest.importorskip("distributed", reason="needs tests/python/requirements.txt")

import dask  # noqa: E402
import dask_faults  # noqa: E402
import voxkiln.dask  # noqa: E402

OUT = "out.ome.zarr"
STEPS = ["median size=3", "gaussian sigma=1um"]
# So that a loaded machine is not taken for a dead one.
PATIENT = {
    "distributed.comm.timeouts.connect": PATIENCE,
    "distributed.comm.timeouts.tcp": PATIENCE,
    "distributed.worker.profile.enabled": False,
}


@pytest.fixture(scope="module")
def client(tmp_path_factory):
    with (
        dask.config.set(PATIENT),
        distributed.LocalCluster(
            n_workers=3,
            threads_per_worker=1,
            memory_limit="2GiB",
            host="127.0.0.1",
            dashboard_address=None,
            scheduler_kwargs={"dashboard": False, "dashboard_address": "127.0.0.1:0"},
            local_directory=tmp_path_factory.mktemp("dask"),
            death_timeout=PATIENCE,
        ) as cluster,
        distributed.Client(cluster, timeout=PATIENCE) as client,
    ):
        yield client


@pytest.fixture(autouse=True)
def whole_cluster(client):
    client.wait_for_workers(3, timeout=PATIENCE)


def test_a_killed_worker_changes_no_bit(client):
    voxels = write_stack("in.tif", noise((3, 20, 40, 300)))
    command("run", "in.tif", "whole.ome.zarr", "--step", STEPS[0], "--step", STEPS[1])
    pids = client.run(os.getpid)
    assert len(set(pids.values()) - {os.getpid()}) == 3
    victim = min(pids)
    client.run(dask_faults.die_in_the_next_share, Path("died").absolute(), workers=[victim])
    fractions = []
    voxkiln.dask.run(
        voxkiln.Pipeline(STEPS),
        "in.tif",
        OUT,
        client,
        progress=lambda _, fraction: fractions.append(fraction),
    )
    assert Path("died").read_text() == str(pids[victim])
    assert contents(OUT) == contents("whole.ome.zarr")
    assert fractions == [n / 16 for n in range(1, 17)]
    assert sorted(os.listdir()) == ["died", "in.tif", OUT, "whole.ome.zarr"]
    expected = ndimage.gaussian_filter(ndimage.median_filter(voxels[0], 3) * 1.0, (0.5, 2, 4))
    assert abs(zarr.open(OUT, mode="r")["0"][0, 0] - expected).max() < 1e-5 * 65535


def test_a_share_that_raises_is_retried_and_a_failed_job_resumes(client, tmp_path):
    voxels = write_stack("in.tif", noise((4, 3, 8, 9)))
    write_stack("dark.tif", voxels[0] // 2)
    voxkiln.Pipeline("subtract other=dark.tif").save("steps.json")
    source = voxkiln.open("in.tif", axes="TZYX")
    client.run(dask_faults.fail_twice, tmp_path)
    try:
        with pytest.raises(voxkiln.FileError, match="the drive has gone"):
            voxkiln.dask.run("steps.json", source, OUT, client, parts=4, retries=0)
        assert not Path(OUT).exists()
        voxkiln.dask.run("steps.json", source, OUT, parts=4, retries=1)
    finally:
        client.run(dask_faults.mend)
    assert len(list(tmp_path.glob("attempt-*"))) == 2
    assert_same(zarr.open(OUT, mode="r")["0"][:, 0], voxels.astype("float32") - voxels[0] // 2)


def test_workers_of_one_machine_claim_different_devices(client):
    def slot():
        # Kept, as a worker keeps it.
        dask_faults.claim = voxkiln.dask._claim_slot()
        return dask_faults.claim[0]

    assert len(set(client.run(slot).values())) == 3


def test_mistakes_are_refused_before_any_work(client):
    voxels = write_stack("in.tif", noise((3, 8, 9)))
    for steps, source, target, words in [
        ("threshold", "in.tif", OUT, r"Pipeline.resolve\(\)"),
        ("median", "in.tif", "out.tif", "only OME-Zarr"),
        ("median", voxels, OUT, "parts read a file"),
    ]:
        with pytest.raises(voxkiln.UsageError, match=words):
            voxkiln.dask.run(voxkiln.Pipeline(steps), source, target, client)
    assert os.listdir() == ["in.tif"]
