"""No job destroys raw data or another job's work, or gives away what lies outside a stack."""

import json
import os
import shutil
from pathlib import Path

import numpy as np
import pytest
import samples
import tifffile
import zarr
from support import FAILED, assert_same, noise, read_tiff, write_stack

VOXELS = noise((3, 6, 8))
STORE = "j.ome.zarr"


def write_planes(folder, names=("z0.tif", "z1.tif", "z2.tif")):
    Path(folder).mkdir(parents=True, exist_ok=True)
    for seed, name in enumerate(names):
        tifffile.imwrite(Path(folder, name), noise((6, 8), seed=seed))


def contents(folder):
    return {path: path.read_bytes() for path in Path(folder).rglob("*") if path.is_file()}


def assert_spared(voxkiln, folder, *arguments):
    before = contents(folder)
    result = voxkiln.call("batch", *arguments, folder, "--overwrite")
    assert result.returncode == FAILED
    assert "inputs are never changed" in result.stderr
    assert before.items() <= contents(folder).items()


@pytest.mark.parametrize("inputs", [["pl", "e/z1.tif"], ["e/z1.tif", "pl"]], ids=str)
@pytest.mark.parametrize("names", [["z0.tif", "z1.tif", "z2.tif"], ["z0.tif", "z1.tif", "z5.tif"]], ids=str)
def test_a_batch_spares_the_planes_of_another_input(voxkiln, inputs, names):
    write_planes("pl", names)  # with the gap, it does not even open
    write_planes("e", ["z1.tif"])
    assert_spared(voxkiln, "pl", *inputs)


def test_a_run_spares_all_raw_files_of_its_folder(voxkiln):
    write_planes("pl", [*(f"xy{xy}_z{z}.tif" for xy in range(2) for z in range(3)), "overview.tif"])
    for name in ["xy1_z1.tif", "overview.tif"]:
        voxkiln.fails(FAILED, "run", "pl", f"pl/{name}", "--overwrite", saying="inputs are never changed")
    for _ in range(2):
        voxkiln("run", "pl", "pl/result.tif", "--overwrite")


def test_a_batch_adds_no_plane_to_another_input(voxkiln):
    write_planes("pl")
    write_planes("e", ["z3.tif"])
    result = voxkiln.call("batch", "e/z3.tif", "pl", "pl")
    assert "would count as a plane" in result.stderr
    assert read_tiff("pl/pl.ome.tif").shape == (1, 1, 3, 6, 8)


def test_a_batch_spares_the_members_of_a_set(voxkiln):
    named, *members = samples.write("OME-TIFF set", Path("set"))
    Path("e").mkdir()
    write_stack(Path("e", members[-1].name), VOXELS)
    assert_spared(voxkiln, "set", Path("e", members[-1].name), named)


def test_a_batch_spares_the_files_of_its_steps(voxkiln):
    write_planes("pl")
    Path("e").mkdir()
    write_stack("e/z1.tif", VOXELS)
    assert_spared(voxkiln, "pl", "e/z1.tif", "--step", "subtract other=./pl")
    voxkiln("run", "e/z1.tif", "pl/z1.tif", "--overwrite", "--step", "flip")
    write_stack("e/z1.tif", VOXELS + 1)
    assert_spared(voxkiln, "pl", "e/z1.tif", "--pipeline", "pl/z1.tif")


def test_unfinished_work_is_discarded_only_with_overwrite(voxkiln):
    write_stack("a.tif", noise((2, 3, 6, 8)))
    other = write_stack("b.tif", VOXELS)
    voxkiln("run", "a.tif", STORE, "--part", "1/2")
    voxkiln.fails(FAILED, "run", "b.tif", STORE, saying=["unfinished", "--overwrite"])
    Path(f"{STORE}.unfinished/notes.txt").write_text("mine")
    assert "discarded" in voxkiln("run", "b.tif", STORE, "--overwrite").stderr
    assert_same(zarr.open_group(STORE, mode="r")["0"][...], other)
    assert Path(f"{STORE}.unfinished/notes.txt").read_text() == "mine"


def test_an_input_among_unfinished_work_is_spared(voxkiln):
    write_stack("a.tif", noise((2, 3, 6, 8)))
    voxkiln("run", "a.tif", STORE, "--part", "1/2")
    inside = next(Path(f"{STORE}.unfinished").glob("*/result")) / "raw.tif"
    write_stack(inside, VOXELS)
    voxkiln.fails(FAILED, "run", inside, STORE, "--overwrite", saying="inputs are never changed")
    shutil.copy("a.tif", "j.tif")
    result = voxkiln.call("batch", "j.tif", inside, ".", "--format", ".ome.zarr", "--overwrite")
    assert "inputs are never changed" in result.stderr
    assert inside.exists()


def write_store(path, value=7):
    array = zarr.open_array(
        path, shape=(2, 3, 4, 5), chunks=(1, 3, 4, 5), dtype="u1", dimension_separator="/"
    )
    array[...] = value


@pytest.mark.parametrize("linked", ["0", "1", "1/0/0/0"])
def test_a_chunk_that_links_out_of_its_store(voxkiln, linked):
    write_store("a.zarr")
    write_store("secret.zarr", 9)
    link = Path("a.zarr", linked)
    shutil.rmtree(link) if link.is_dir() else link.unlink()
    link.symlink_to(Path("secret.zarr", linked).resolve())
    voxkiln.fails(FAILED, "run", "a.zarr", "out.tif", saying="--allow-outside-files")
    assert sorted(np.unique(voxkiln.result("a.zarr", "--allow-outside-files"))) == [7, 9]


def test_a_link_within_a_store_is_followed(voxkiln):
    write_store("a.zarr")
    shutil.rmtree("a.zarr/1")
    Path("a.zarr/1").symlink_to("0")
    assert (voxkiln.result("a.zarr") == 7).all()


def test_data_that_changes_behind_a_link_is_not_mixed_into_a_job(voxkiln):
    write_store("a.zarr")
    write_store("b.zarr")
    shutil.rmtree("a.zarr/0")
    Path("a.zarr/0").symlink_to(Path("b.zarr/0").resolve())
    command = ["run", "a.zarr", STORE, "--allow-outside-files"]
    voxkiln(*command, "--part", "1/2")
    write_store("b.zarr", 8)
    voxkiln.fails(FAILED, *command, "--part", "2/2", saying="other inputs or steps")


@pytest.mark.parametrize("name", ["r.tif", "r.ome.zarr"])
def test_an_export_names_the_files_of_steps_as_seen_from_itself(voxkiln, tmp_path, name):
    Path("work/out").mkdir(parents=True)
    voxels = write_stack("work/a.tif", VOXELS)
    other = write_stack("work/b.tif", noise(VOXELS.shape, seed=1))
    step = f"subtract other='{tmp_path / 'work/b.tif'}' dtype=float32"
    voxkiln("run", "work/a.tif", f"work/out/{name}", "--step", step)
    written = b"".join(contents("work/out").values()).replace(b"\0", b"")  # ImageJ keeps text as UTF-16
    assert os.fsencode(tmp_path.name) not in written
    assert b"../b.tif" in written
    Path("work").rename("moved")
    Path("link").symlink_to(f"moved/out/{name}")
    Path("link").rename(name)
    for recorded in [f"moved/out/{name}", name]:
        assert_same(voxkiln.result("moved/a.tif", "--pipeline", recorded), voxels.astype("float32") - other)


def test_a_full_path_in_an_earlier_export_is_still_found(voxkiln, tmp_path):
    write_stack("a.tif", VOXELS)
    voxkiln("run", "a.tif", STORE, "--step", "subtract other=./a.tif")
    attributes = json.loads(Path(STORE, ".zattrs").read_text())
    attributes["voxkiln"]["provenance"]["pipeline"]["steps"][0]["params"]["other"] = str(tmp_path / "a.tif")
    Path(STORE, ".zattrs").write_text(json.dumps(attributes))
    Path("far").mkdir()
    shutil.move(STORE, "far")
    assert not voxkiln.result("a.tif", "--pipeline", f"far/{STORE}").any()
