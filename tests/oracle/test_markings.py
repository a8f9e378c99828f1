"""`correct_objects` and `measure_regions`, against NumPy and scikit-image."""

import csv

import numpy as np
import pytest
from skimage.measure import grid_points_in_poly
from support import BAD_USAGE, SPACING, assert_same, noise, write_stack

Z, Y, X = np.indices((7, 30, 50))
LABELS = np.zeros(Z.shape, "uint16")
for number, left in enumerate([2, 14, 26], 1):
    LABELS[1:6, 4:14, left : left + 9] = number


def corrected(apply, edits, labels=LABELS, **options):
    return apply(labels, f"correct_objects edits='{edits}'", **options)


def test_deleting_and_merging_leave_the_other_numbers(apply):
    expected = np.choose(LABELS, [0, 0, 3, 3]).astype("uint32")
    assert_same(corrected(apply, "delete 2,5,3; merge 2,5,30 3,9,15"), expected)


def test_a_split_cuts_at_the_neck(apply):
    pair = ((np.hypot(Y - 15, X - 14) <= 11) | (np.hypot(Y - 15, X - 30) <= 7)).astype("uint16")
    found = corrected(apply, "split 3,15,14 3,15,30", pair)
    # The circles cross at x = 24.25, which is not halfway.
    assert_same(found, (pair * np.where(X > 24, 2, 1)).astype("uint32"))


def test_a_brush_is_round_in_the_specimen_and_spares_other_objects(apply):
    along = np.clip(X, 8, 20)
    reached = np.linalg.norm([(Z - 3) * 8, (Y - 13) * 2, X - along], axis=0) <= 9
    found = corrected(apply, "paint radius=9 3,13,8 3,13,20")
    assert_same(found, np.where(reached & (LABELS == 0), 1, LABELS).astype("uint32"))
    found = corrected(apply, "erase radius=9 plane=z 3,13,8 3,13,20; add 0,25,40")
    expected = np.where(reached & (Z == 3), 0, LABELS).astype("uint32")
    expected[0, 25, 40] = 4
    assert_same(found, expected)


def test_a_correction_keeps_its_place_after_a_crop_and_in_its_own_frame(apply):
    found = apply(LABELS, "crop box=1:7,2:30,12:50", "correct_objects edits='delete 2,5,15'")
    np.testing.assert_array_equal(found, np.where(LABELS == 2, 0, LABELS)[1:, 2:, 12:])
    found = corrected(apply, "delete t=1 2,5,15", np.stack([LABELS, LABELS])[:, None])
    np.testing.assert_array_equal(found[:, 0], [LABELS, np.where(LABELS == 2, 0, LABELS)])


def test_a_correction_without_an_object_or_for_another_stack_says_so(voxkiln):
    write_stack("in.tif", LABELS, SPACING)
    for settings, words in [
        ("edits='delete 0,0,0'", "finds no object"),
        ("edits='delete 2,5,3' made_for=0", "another stack"),
    ]:
        assert (
            words
            in voxkiln(
                "run", "in.tif", "out.tif", "--overwrite", "--step", f"correct_objects {settings}"
            ).stderr
        )
        np.testing.assert_array_equal(voxkiln.result("out.tif")[0, 0], LABELS)


@pytest.mark.parametrize(
    ("step", "words"),
    [
        ("correct_objects edits='delet 1,2,3'", "did you mean 'delete'"),
        ("correct_objects edits='merge 1,2,3'", "2 or more"),
        ("correct_objects edits='delete 1,2'", "z,y,x"),
        ("correct_objects edits='delete t=1 1,2,3'", "time point"),
        ("measure_regions regions='A: box 0,0,0 0,1,1; A: box 0,2,2 0,3,3'", "two regions"),
    ],
)
def test_mistakes_are_named(voxkiln, step, words):
    write_stack("in.tif", LABELS, SPACING)
    voxkiln.fails(BAD_USAGE, "run", "in.tif", "out.tif", "--step", step, saying=words)


def test_regions_at_each_time_point(voxkiln):
    movie = noise((3, 1, *Z.shape))
    write_stack("in.tif", movie, SPACING, metadata={"TimeIncrement": 2.5})
    corners = [(2, 3), (25, 10), (12, 17), (20, 41), (1, 30)]
    regions = {
        "Box": ("box 0,9,20 0,3,4", (Y >= 3) & (Y <= 9) & (X >= 4) & (X <= 20)),
        "Zelle ü, 1": (
            "ellipse plane=z 2,4,10 2,14,60",
            (np.hypot((Y - 9) / 5.5, (X - 35) / 25.5) <= 1) & (Z == 2),
        ),
        "Outline": (
            "polygon " + " ".join(f"0,{y},{x}" for y, x in corners),
            np.broadcast_to(grid_points_in_poly(Z.shape[1:], corners), Z.shape),
        ),
    }
    text = "; ".join(f"{name}: {shape}" for name, (shape, _) in regions.items())
    voxkiln("run", "in.tif", "out.csv", "--step", f"measure_regions regions='{text}'")
    with open("out.csv", encoding="utf-8", newline="") as file:
        rows = list(csv.DictReader(file))
    assert len(rows) == 9
    for row in rows:
        values = movie[int(row["t"]), 0][regions[row["region"]][1]].astype(float)
        expected = [
            values.size,
            values.mean(),
            values.std(),
            values.min(),
            values.max(),
            values.sum(),
            2.5 * int(row["t"]),
        ]
        found = [float(row[name]) for name in ("voxels", "mean", "std", "min", "max", "sum", "t_s")]
        np.testing.assert_allclose(found, expected, rtol=1e-6)
