"""Tables and transforms as the inputs of steps, and several results of one run."""

from pathlib import Path

import numpy as np
import pytest
from scipy import ndimage
from support import (
    BAD_USAGE,
    FAILED,
    SPACING,
    assert_close,
    assert_same,
    noise,
    read_table,
    read_tiff,
    write_stack,
)

STACK = ndimage.uniform_filter(noise((2, 2, 9, 30, 41)), (1, 1, 3, 3, 3))
LABELS = np.array([[ndimage.label(frame > 38000)[0] for frame in frames] for frames in STACK], "uint32")
SEGMENT = ["threshold value=38000 id=mask", "label id=objects", "measure intensity=source id=rows"]


def stepping(steps):
    return [word for step in steps for word in ("--step", step)]


def painted(statistic):
    result = np.zeros(STACK.shape)
    for frame in np.ndindex(STACK.shape[:2]):
        values = statistic(STACK[frame].astype(float), LABELS[frame], range(1, LABELS[frame].max() + 1))
        result[frame] = np.concatenate([[0], values])[LABELS[frame]]
    return result


@pytest.mark.parametrize("options", [(), ("--memory", "200K")])
def test_objects_are_painted_and_selected_by_their_own_frames_rows(apply, options):
    means = painted(ndimage.mean)
    assert_close(apply(STACK, *SEGMENT, "paint_objects table=rows value=mean", options=options), means, STACK)
    found = apply(STACK, *SEGMENT, "select_objects table=rows where='mean > 39000.1'", options=options)
    assert_same(found, np.where(means > 39000.1, LABELS, 0))


def test_a_crop_uses_the_table_of_the_whole(apply):
    found = apply(STACK, *SEGMENT, "paint_objects table=rows value=max", options=("--crop", "2:5,3:20,10:30"))
    np.testing.assert_array_equal(found, painted(ndimage.maximum)[..., 2:5, 3:20, 10:30])


@pytest.mark.parametrize(
    "text",
    [
        b"label,weight\n1,2.5\n3,7\n",
        b"\xef\xbb\xbfLabel;weight\r\n1;2,5\r\n3;7\r\n;\r\n",
        b'sep=;\n"label";"weight"\n"1";"2.5"\n3; 7',
        "label\tweight\r\n1\t2.5\r\n3\t7\r\n".encode("utf-16"),
    ],
)
def test_tables_as_people_save_them(apply, text):
    Path("rows.csv").write_bytes(text)
    found = apply(np.arange(5, dtype="uint8")[None], "paint_objects table=rows.csv value=weight")
    np.testing.assert_array_equal(found, [[0, 2.5, 0, 7, 0]])


@pytest.mark.parametrize(
    ("text", "status", "words"),
    [
        ("label,weight\n1,2,3\n", FAILED, "row 1 has 3 cells"),
        ("1,2\n3,4\n", FAILED, "must name the columns"),
        ('label,weight\n1,"2\n', FAILED, "quotation mark"),
        ("id,weight\n1,2\n", BAD_USAGE, "no column named label"),
        ("label,weight\n1,2\n1,3\n", BAD_USAGE, "several rows for label 1"),
        ("label,mass\n1,2\n", BAD_USAGE, "weight"),
        ("label,weight\n1,2 kg\n", BAD_USAGE, "2 kg"),
    ],
)
def test_tables_that_cannot_serve(voxkiln, text, status, words):
    write_stack("in.tif", np.ones((3, 4), "uint8"))
    Path("rows.csv").write_text(text)
    voxkiln.fails(
        status,
        "run",
        "in.tif",
        "out.tif",
        "--step",
        "paint_objects table=rows.csv value=weight",
        saying=words,
    )


def test_points_are_drawn_on_another_grid(apply):
    Path("points.csv").write_text("z_um,y_um,x_um\n4,3,2.5\n2,1,1\n")
    found = apply(np.zeros((5, 12, 20), "uint8"), "crop box=1:,2:,4:", "draw_points table=points.csv")
    assert [tuple(place) for place in np.argwhere(found)] == [(0, 0, 0), (1, 4, 6)]
    assert (found[1, 4, 6], found[0, 0, 0]) == (1, 2)


def test_a_saved_transform_serves_another_voxel_size(voxkiln, apply):
    write_stack("first.tif", STACK[0, 0], (1, 0.125, 0.125))
    voxkiln("run", "first.tif", "move.csv", "--step", "make_transform shift=1,-0.25,0.5um")
    found = apply(STACK, "apply_transform transform=move.csv mode=nearest")
    assert_close(
        found, ndimage.shift(STACK.astype(float), (0, 0, 0.5, -0.5, 2), order=1, mode="nearest"), STACK
    )


def test_a_shift_for_each_time_point(apply):
    Path("drift.csv").write_text("t,dy,dx\n0,0,0\n1,2,-3\n")
    found = apply(STACK, "apply_transform transform=drift.csv mode=wrap")
    np.testing.assert_array_equal(found, [STACK[0], np.roll(STACK[1], (2, -3), (2, 3))])


def test_a_value_of_the_wrong_kind_is_refused(voxkiln):
    write_stack("in.tif", STACK)
    for step, words in [("subtract other=rows", "is a table"), ("paint_objects table=mask", "is a stack")]:
        voxkiln.fails(BAD_USAGE, "run", "in.tif", "out.tif", *stepping([*SEGMENT, step]), saying=words)


@pytest.mark.parametrize("options", [(), ("--memory", "200K")])
def test_further_results(voxkiln, options):
    write_stack("in.tif", STACK, SPACING)
    also = ("--also", "objects=labels.ome.tif", "--also", "mask=mask.ome.zarr")
    told = voxkiln("run", "in.tif", "rows.csv", *stepping(SEGMENT), *also, *options).stderr
    assert told == ""
    assert_same(read_tiff("labels.ome.tif"), LABELS)
    assert_same(voxkiln.result("mask.ome.zarr"), (LABELS > 0).astype("uint8"))
    assert len(read_table("rows.csv")["label"]) == LABELS.max(axis=(2, 3, 4)).sum()
    assert voxkiln.info("labels.ome.tif")["content"] == ["labels"] * 2


def test_a_crop_holds_for_further_results(voxkiln):
    write_stack("in.tif", STACK, SPACING)
    steps = stepping([*SEGMENT[:2], "zoom factor=1,2,2"])
    voxkiln(
        "run",
        "in.tif",
        "out.ome.tif",
        *steps,
        "--also",
        "objects=labels.ome.tif",
        "--crop",
        "1:4,10:30,20:40",
    )
    assert_same(read_tiff("labels.ome.tif"), LABELS[..., 1:4, 5:15, 10:20])


@pytest.mark.parametrize(
    ("also", "status", "words"),
    [
        ("objects=in.tif", FAILED, "input"),
        ("objects=kept.tif", FAILED, "exists already"),
        ("rows=rows.csv", BAD_USAGE, "two results"),
        ("object=labels.tif", BAD_USAGE, "objects"),
        ("labels.tif", BAD_USAGE, "STEP_ID=FILE"),
    ],
)
def test_nothing_is_written_unless_all_can_be(voxkiln, also, status, words):
    write_stack("in.tif", STACK)
    Path("kept.tif").write_text("mine")
    voxkiln.fails(status, "run", "in.tif", "rows.csv", *stepping(SEGMENT), "--also", also, saying=words)
