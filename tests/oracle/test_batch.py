"""One pipeline over many files."""

import os
from pathlib import Path

import pytest
from scipy import ndimage
from support import BAD_USAGE, FAILED, HAS_ITK, assert_same, noise, read_tiff, write_stack

MEDIAN = ["--step", "median size=3"]


def stack(path, seed):
    Path(path).parent.mkdir(parents=True, exist_ok=True)
    return write_stack(path, noise((4, 9, 11), seed=seed))


def outcomes(result):
    return [tuple(line.split(maxsplit=1)) for line in result.stdout.splitlines()]


def test_a_bad_file_is_reported_and_the_rest_is_done(voxkiln):
    inputs = {
        name: stack(f"raw data/{name}", seed)
        for seed, name in enumerate(["z2.tif", "z10.ome.tif", "細胞.TIF"])
    }
    Path("raw data/z3.tif").write_text("not a picture")
    voxkiln("run", "raw data/z2.tif", "trial.tif", *MEDIAN, "--save-pipeline", "p.json")
    command = ["batch", "raw data/*.tif", "out/new", "--pipeline", "p.json"]
    names = ["z2.tif", "z10.ome.tif", "細胞.tif"]
    result = voxkiln.call(*command)
    assert result.returncode == FAILED
    assert outcomes(result) == [("written", f"out/new/{name}") for name in names]
    problem, total = result.stderr.splitlines()
    assert "z3.tif" in problem
    assert "1 of 4" in total
    assert sorted(os.listdir("out/new")) == sorted(names)
    for name, voxels in zip(names, inputs.values(), strict=True):
        assert_same(read_tiff(f"out/new/{name}"), ndimage.median_filter(voxels, (1, 1, 3, 3, 3)))

    stack("raw data/z3.tif", 7)
    assert [status for status, _ in outcomes(voxkiln(*command))] == [
        "skipped",
        "written",
        "skipped",
        "skipped",
    ]


@pytest.mark.parametrize("extension", [".tif", ".ome.zarr", ".csv", *([".mrc"] if HAS_ITK else [])])
def test_only_the_same_job_is_skipped(voxkiln, extension):
    stack("a.tif", 0)
    command = [
        "batch",
        "*.tif",
        "out",
        *(["--step", "statistics"] if extension == ".csv" else ["--format", extension]),
    ]
    output = f"out/a{extension}"
    assert outcomes(voxkiln(*command)) == [("written", output)]
    before = voxkiln.listing()
    assert outcomes(voxkiln(*command)) == outcomes(voxkiln(*command, "--overwrite")) == [("skipped", output)]
    assert voxkiln.listing() == before

    def assert_made_again(*arguments):
        refused = voxkiln.call(*arguments)
        assert (refused.returncode, refused.stdout) == (FAILED, "")
        assert "--overwrite" in refused.stderr
        assert outcomes(voxkiln(*arguments, "--overwrite")) == [("written", output)]

    stack("a.tif", 1)
    assert_made_again(*command)
    if extension != ".ome.zarr":
        Path(output).write_bytes(Path(output).read_bytes()[:20])
        assert_made_again(*command)
    assert_made_again(*command[:3], *MEDIAN, *command[3:])


def test_namesakes_never_share_an_output(voxkiln):
    inputs = {
        "a_x": "in/a/x.tif",
        "b_x_ome_tif": "in/b/x.ome.tif",
        "b_x_tif": "in/b/x.tif",
        "Y_tif": "in/b/Y.tif",
        "y_tif_2": "in/b/y.tif",
    }
    voxels = {stem: stack(path, seed) for seed, (stem, path) in enumerate(inputs.items())}
    voxkiln("batch", *inputs.values(), "out", "--format", "tif", "--overwrite")
    assert sorted(os.listdir("out")) == sorted(f"{stem}.tif" for stem in inputs)
    for stem, expected in voxels.items():
        assert_same(read_tiff(f"out/{stem}.tif"), expected)


def test_no_input_is_replaced_by_the_result_of_another(voxkiln):
    stack("in/x.tif", 0)
    stack("in/x_tif.ome.tif", 1)
    stack("in/x.tiff", 2)
    before = Path("in/x_tif.ome.tif").read_bytes()
    result = voxkiln.call("batch", "in/*", "in", "--format", ".ome.tif", "--overwrite")
    assert result.returncode == FAILED
    assert "is an input" in result.stderr
    assert Path("in/x_tif.ome.tif").read_bytes() == before


def test_bad_usage(voxkiln):
    stack("a.tif", 0)
    voxkiln("run", "a.tif", "a.zarr")
    voxkiln.fails(BAD_USAGE, "batch", "*.tif", saying="folder for the results")
    voxkiln.fails(BAD_USAGE, "batch", "*.tif", "out", "--format", "png", saying=".ome.tif")
    voxkiln.fails(BAD_USAGE, "batch", "*.tif", "out", "--step", "blur", saying="'blur'")
    voxkiln.fails(FAILED, "batch", "*.czi", "out", saying="no file matches '*.czi'")
    voxkiln.fails(FAILED, "batch", "*.tif", "a.tif", saying="cannot create 'a.tif'")
    voxkiln.fails(FAILED, "batch", "*.tif", "a.zarr", saying="is a Zarr store")
    assert not Path("out").exists()
