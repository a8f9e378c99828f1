"""One table for a whole batch, and further results of each input."""

import csv
import os
from pathlib import Path

import h5py
import numpy as np
import pytest
from czi_writer import planes, write_czi
from scipy import ndimage
from support import BAD_USAGE, FAILED, SPACING, assert_same, noise, read_tiff, write_stack

COUNT = ["--step", "threshold value=60000", "--step", "label connectivity=1", "--step", "measure"]
STATISTICS = ["--step", "statistics"]


def stacks(*names, spacing=SPACING):
    return [write_stack(name, noise((4, 9, 11), seed=len(name)), spacing) for name in names]


def labels_of(voxels):
    return ndimage.label(voxels[0, 0] > 60000)[0].astype("uint32")


def rows_of(path):
    with open(path, newline="", encoding="utf-8") as file:
        return list(csv.DictReader(file))


def test_the_table_has_every_input_in_order_even_after_a_rerun(voxkiln):
    names = ["a2.tif", "a10.tif", "b, 細胞.tif"]
    voxels = stacks(*names)
    voxkiln("batch", "a10.tif", "out", *COUNT)
    for _ in range(2):
        result = voxkiln("batch", "*.tif", "out", *COUNT, "--table", "out/all.csv")
        assert "skipped  out/a10.csv" in result.stdout
        assert result.stdout.endswith("written  out/all.csv\n")
        rows = rows_of("out/all.csv")
        assert list(rows[0]) == [*rows_of("out/a2.csv")[0], "file", "series"]
        assert [(row["file"], row["series"], int(row["voxels"])) for row in rows] == [
            (name, "0", size)
            for name, each in zip(names, voxels, strict=True)
            for size in np.bincount(labels_of(each).ravel())[1:]
        ]


def test_columns_are_joined_by_name(voxkiln):
    stacks("a.tif", spacing=[None] * 3)
    stacks("b.tif")
    write_stack("empty.tif", np.zeros((2, 3, 4), "uint16"))
    voxkiln("batch", "*.tif", "out", *COUNT, "--table", "all.csv")
    own = [
        {**row, "file": name + ".tif", "series": "0"} for name in "ab" for row in rows_of(f"out/{name}.csv")
    ]
    blank = dict.fromkeys([*own[0], *own[-1]], "")
    assert rows_of("all.csv") == [blank | row for row in own]


def test_names_stay_text(voxkiln):
    names = ["=1+1.tif", 'two\nlines "x".tif', "007.tif"]
    stacks(*names)
    voxkiln("batch", *names, "out", *STATISTICS, "--table", "all.csv")
    assert [row["file"] for row in rows_of("all.csv")] == ["'=1+1.tif", *names[1:]]
    assert ',"007.tif",0' in Path("all.csv").read_text()


def test_every_series_has_its_rows(voxkiln):
    scenes = [noise((1, 1, 2, 5, 6), seed=seed) for seed in range(2)]
    write_czi("a.czi", [plane for index, scene in enumerate(scenes) for plane in planes(scene, {"S": index})])
    voxkiln("batch", "a.czi", "out", *STATISTICS, "--table", "all.csv")
    assert [(int(row["series"]), float(row["sum"])) for row in rows_of("all.csv")] == [
        (index, scene.sum()) for index, scene in enumerate(scenes)
    ]


def test_an_input_that_fails_leaves_no_stale_rows(voxkiln):
    stacks("a.tif", "b.tif")
    command = ["batch", "*.tif", "out", *STATISTICS, "--table", "all.csv"]
    voxkiln(*command)
    Path("a.tif").write_text("no picture")
    result = voxkiln.call(*command)
    assert result.returncode == FAILED
    assert "1 of 2 inputs failed; their rows are missing from 'all.csv'" in result.stderr
    assert [row["file"] for row in rows_of("all.csv")] == ["b.tif"]
    result = voxkiln.call("batch", "a.tif", "out", *STATISTICS, "--table", "none.csv")
    assert "'none.csv' was not written" in result.stderr
    assert not Path("none.csv").exists()


def test_the_table_replaces_nothing_by_accident(voxkiln):
    stacks("a.tif")
    Path("points.csv").write_text("z,y,x\n1,2,3\n")
    batch = ["batch", "a.tif", "out", *STATISTICS, "--table"]
    voxkiln.fails(FAILED, *batch, "points.csv", saying="--overwrite")
    voxkiln.fails(FAILED, *batch, "nowhere/all.csv", saying="no folder")
    voxkiln.fails(BAD_USAGE, *batch, "all.xlsx", saying=".csv")
    voxkiln.fails(BAD_USAGE, *batch, "out/a.csv", "--overwrite", saying="the result of one input")
    drawing = ["batch", "a.tif", "out", "--step", "draw_points table=points.csv", *STATISTICS]
    voxkiln.fails(FAILED, *drawing, "--table", "points.csv", "--overwrite", saying="is an input")
    voxkiln(*batch, "all.csv")
    voxkiln.fails(FAILED, "batch", "a.tif", "other", *COUNT, "--table", "all.csv", saying="--overwrite")
    with open("all.csv", "a") as file:
        file.write("my notes\n")
    voxkiln.fails(FAILED, *batch, "all.csv", saying="--overwrite")
    voxkiln(*batch, "all.csv", "--overwrite")
    assert len(rows_of("all.csv")) == 1


def test_labels_and_their_table_from_one_run(voxkiln):
    voxels = stacks("a.tif", "bb.tif")
    command = ["batch", "*.tif", ".", *COUNT, "--also", "step2=.ome.tif", "--table", "all.csv"]
    voxkiln(*command)
    os.remove("a-step2.ome.tif")
    assert voxkiln(*command).stdout.splitlines() == [
        "skipped  ./a.csv",
        "written  ./a-step2.ome.tif",
        "skipped  ./bb.csv",
        "skipped  ./bb-step2.ome.tif",
        "written  all.csv",
    ]
    for name, each in zip(["a", "bb"], voxels, strict=True):
        assert_same(read_tiff(f"{name}-step2.ome.tif")[0, 0], labels_of(each))
    assert len(rows_of("all.csv")) == sum(labels_of(each).max() for each in voxels)


@pytest.mark.parametrize(
    ("options", "words"),
    [
        (["--step", "mean", "--table", "all.csv"], "no tables to join"),
        (["--table", "all.csv"], "no tables to join"),
        ([*COUNT, "--also", "step2"], "STEP_ID=EXTENSION"),
        ([*COUNT, "--also", "step2=labels.tif"], "only an extension"),
        ([*COUNT, "--also", "step9=.tif"], "step9"),
        ([*COUNT, "--also", "step2=.csv"], "cannot write a stack"),
    ],
)
def test_a_wrong_request_is_refused_once(voxkiln, options, words):
    stacks("a.tif", "b.tif")
    voxkiln.fails(BAD_USAGE, "batch", "*.tif", "out", *options, saying=words)


def test_a_table_is_no_stack(voxkiln):
    Path("x.csv").write_text("a,b\n1,2\n")
    voxkiln.fails(FAILED, "info", "x.csv", saying="it is a table, not a stack")


def test_the_labels_beside_a_raw_data_set_are_no_further_stack(voxkiln):
    with h5py.File("a.h5", "w") as file:
        file["raw"] = np.full((4, 5, 6), 70, "uint16")
        file["label"] = np.ones((4, 5, 6), "uint16")
    voxkiln("batch", "*.h5", "out", "--step", "statistics", "--table", "all.csv")
    assert [row["mean"] for row in rows_of("all.csv")] == ["70"]
