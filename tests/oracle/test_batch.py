"""One pipeline over many files."""

import csv
import os
import shutil
from pathlib import Path

import pytest
from czi_writer import planes, write_czi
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


@pytest.mark.parametrize(
    ("pattern", "folder", "options"),
    [
        ("s/**/*.tif", "s/out", []),
        ("s/**/*.tif", "s/out", ["--format", ".ome.tif"]),
        ("s/*", "s/out", []),
        ("s/*.tif", "s", ["--format", ".ome.tif"]),
        ("s/*", "s", ["--format", ".ome.zarr"]),
    ],
    ids=str,
)
@pytest.mark.parametrize("by_shell", [False, True])
def test_its_own_results_are_left_out(voxkiln, pattern, folder, options, by_shell):
    stack("s/a.tif", 0)
    stack("s/b.tif", 1)

    def run():
        inputs = sorted(Path().glob(pattern)) if by_shell else [pattern]
        return outcomes(voxkiln("batch", *inputs, folder, *options, *MEDIAN))

    first = run()
    before = voxkiln.listing()
    assert run() == [("skipped", name) for _, name in first]
    assert len(first) == 2
    assert voxkiln.listing() == before


def test_results_alone_can_be_inputs(voxkiln):
    voxels = stack("a.tif", 0)
    voxkiln("batch", "a.tif", "out")
    for status in ["written", "skipped"]:
        result = voxkiln("batch", "out/*", "out", "--format", ".ome.tif")
        assert outcomes(result) == [(status, "out/a.ome.tif")]
    assert_same(read_tiff("out/a.ome.tif"), voxels)


def test_every_series_is_done_unless_one_is_named(voxkiln):
    scenes = [noise((1, 1, 2, 4 + number, 5), seed=number) for number in range(3)]
    write_czi("a.czi", [block for n, voxels in enumerate(scenes) for block in planes(voxels, {"S": n})])
    namesake = stack("a_series2.ome.tif", 0)
    voxkiln("batch", "a.czi", "a_series2.ome.tif", "out")
    expected = dict(zip(["a", "a_series1", "a_series2_2", "a_series2"], [*scenes, namesake], strict=True))
    assert len(os.listdir("out")) == len(expected)
    for stem, voxels in expected.items():
        assert_same(read_tiff(f"out/{stem}.ome.tif"), voxels)
    for series in range(2):
        assert outcomes(voxkiln("batch", "a.czi", f"{series}", "--series", series)) == [
            ("written", f"{series}/a.ome.tif")
        ]
        assert_same(read_tiff(f"{series}/a.ome.tif"), scenes[series])


@pytest.mark.parametrize("extension", [".ome.tif", ".ome.zarr"])
def test_overwrite_mends_a_result_that_fails_its_checksum(voxkiln, extension):
    voxels = write_stack("a.tif", noise((4, 90, 110)))
    command = ["batch", "a.tif", "out", "--format", extension, "--compress", "--overwrite"]
    voxkiln(*command)
    output = f"out/a{extension}"
    with open(output + ("/0/0/0/0/0/0" if extension == ".ome.zarr" else ""), "r+b") as file:
        file.seek(6000)
        file.write(bytes(16))
    assert outcomes(voxkiln(*command)) == [("written", output)]
    assert_same(voxkiln.result(output), voxels)


def test_tables_can_be_asked_for(voxkiln):
    voxels = stack("a.tif", 0)
    voxkiln("batch", "a.tif", "out", "--step", "statistics", "--format", ".csv")
    with open("out/a.csv", newline="") as file:
        assert [float(row["sum"]) for row in csv.DictReader(file)] == [voxels.sum()]
    assert ".ome.tif" in voxkiln.call("batch", "a.tif", "other", "--format", ".csv").stderr


@pytest.mark.parametrize("lost", ["0/0/0/0/0/0", "0/0", "1/0/0/0/0/0", "1"])
def test_a_store_that_has_lost_chunks_is_written_again(voxkiln, lost):
    voxels = write_stack("a.tif", noise((2, 5, 300)))
    command = ["batch", "a.tif", "out", "--format", ".ome.zarr"]
    voxkiln(*command)
    path = Path("out/a.ome.zarr", lost)
    shutil.rmtree(path) if path.is_dir() else path.unlink()
    assert "--overwrite" in voxkiln.call(*command).stderr
    assert outcomes(voxkiln(*command, "--overwrite")) == [("written", "out/a.ome.zarr")]
    assert path.exists()
    assert_same(voxkiln.result("out/a.ome.zarr"), voxels)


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
