"""`register` and `align_channels`, against known movements."""

import numpy as np
import pytest
from aligning import Camera, blobs, column, find_shifts, real_specimen, shifts_in, view
from scipy import ndimage
from scipy.spatial.transform import Rotation
from support import BAD_USAGE, FAILED, assert_close, assert_same, read_tiff, write_stack

VOXEL = np.array([0.6, 0.5, 0.5])
FIELD = (24, 84, 92)
CORNER = np.array([6, 17, 20])


def movement_in(row):
    matrix = [[float(row.get(a + b, a == b)) for b in "zyx"] for a in "zyx"]
    return np.array(matrix), np.array([float(row[f"d{a}_um"]) for a in "zyx"])


def turned(about_z, about_y=0):
    """In the order z, y, x."""
    return Rotation.from_euler("xy", [about_z, about_y], degrees=True).as_matrix()


def write_pair(matrix, shift, voxel=VOXEL, shape=FIELD):
    """Returns the offset with which `matrix` takes a point of moving.tif to its place in fixed.tif."""
    specimen = real_specimen()
    offset = (np.array(FIELD) - 1) / 2 * VOXEL + shift - matrix @ ((np.array(shape) - 1) / 2 * voxel)
    moving = ndimage.affine_transform(
        specimen, matrix * voxel / VOXEL[:, None], CORNER + offset / VOXEL, shape
    )
    write_stack("fixed.tif", Camera(FIELD[1:], 150)(view(specimen, CORNER, FIELD)), list(VOXEL))
    write_stack("moving.tif", Camera(shape[1:], 80)(moving), list(voxel))
    return offset


def assert_movement(row, matrix, offset, extent, voxels):
    """Throughout the middle two thirds of the stack."""
    found_matrix, found_offset = movement_in(row)
    points = (1 + 4 * np.indices((2, 2, 2)).reshape(3, -1).T) / 6 * extent
    apart = points @ (found_matrix - matrix).T + found_offset - offset
    assert np.abs(apart / VOXEL).max() < voxels


@pytest.mark.parametrize(
    ("model", "matrix"),
    [
        ("translation", np.eye(3)),
        ("rigid", turned(6, 3)),
        ("rigid", turned(-131)),
        ("affine", turned(12, -2) @ [[1.04, 0, 0], [0, 0.95, 0.03], [0, 0, 1.05]]),
    ],
)
def test_a_known_movement_is_found(voxkiln, model, matrix):
    offset = write_pair(matrix, [1.1, -3.3, 4.6])
    rows, _ = find_shifts(voxkiln, "moving.tif", f"register to=fixed.tif model={model}")
    assert_movement(rows[0], matrix, offset, FIELD * VOXEL, 0.2)
    assert float(rows[0]["quality"]) > 0.8
    if model == "rigid":
        found = movement_in(rows[0])[0]
        np.testing.assert_allclose(found @ found.T, np.eye(3), atol=1e-6)


@pytest.mark.parametrize(
    ("voxel", "shape"), [((1.2, 0.8, 0.8), (14, 60, 64)), ((0.4, 0.3, 0.3), (30, 100, 110))]
)
def test_a_stack_with_other_voxels_takes_those_of_the_target(voxkiln, voxel, shape):
    matrix, voxel = turned(20), np.array(voxel)
    offset = write_pair(matrix, [0.5, 2, -1.5], voxel, shape)
    rows, _ = find_shifts(voxkiln, "moving.tif", "register to=fixed.tif model=rigid")
    assert_movement(rows[0], matrix, offset, shape * voxel, 0.2 * max(1, *(voxel / VOXEL)))
    result = voxkiln.result("moving.tif", steps=["register to=fixed.tif model=rigid"])
    assert result.shape[2:] == FIELD
    assert voxkiln.info("result.ome.tif")["spacing_um"] == pytest.approx(VOXEL)
    back = np.linalg.inv(movement_in(rows[0])[0])
    moving, corner = read_tiff("moving.tif")[0, 0], -back @ movement_in(rows[0])[1] / voxel
    expected = ndimage.affine_transform(
        moving, back * VOXEL / voxel[:, None], corner, FIELD, float, 1, "grid-constant"
    )
    assert_close(result[0, 0], expected, moving)
    assert_same(
        voxkiln.result("moving.tif", steps=["apply_transform transform=shifts.csv like=fixed.tif"]), result
    )


def test_labels_follow_their_stack_without_blending(voxkiln):
    specimen = blobs((16, 80, 90), 200, 2)
    labels = ndimage.label(specimen > 0.3)[0].astype("uint16") * 7
    camera = Camera((64, 72), 300, 3)
    write_stack("fixed.tif", camera(specimen[2:14, 3:67, 9:81]), list(VOXEL))
    write_stack("moving.tif", camera(specimen[3:15, 10:74, 4:76]), list(VOXEL))
    write_stack("labels.tif", labels[3:15, 10:74, 4:76], list(VOXEL))
    find_shifts(voxkiln, "moving.tif", "register to=fixed.tif")
    result = voxkiln.result(
        "labels.tif", steps=["apply_transform transform=shifts.csv interpolation=nearest"]
    )
    assert_same(result[0, 0, 1:, 7:, :-5], labels[3:14, 10:67, 9:76])


def test_voxels_that_are_missing_are_left_out(voxkiln):
    specimen = blobs((16, 80, 90), 300, 1.5)
    moving = view(specimen, [2.4, 8.3, 5.6], (12, 64, 72))
    moving[np.random.default_rng(0).random(moving.shape) < 0.02] = np.nan
    moving[:, :20, :30] = np.nan
    write_stack("moving.tif", moving, list(VOXEL))
    write_stack("fixed.tif", specimen[2:14, 3:67, 9:81], list(VOXEL))
    rows, _ = find_shifts(voxkiln, "moving.tif", "register to=fixed.tif")
    np.testing.assert_allclose(shifts_in(rows), [[0.4, 5.3, -3.4]], atol=0.2)


@pytest.mark.parametrize("model", ["translation", "rigid", "affine"])
def test_unrelated_stacks_are_not_matched(voxkiln, model):
    camera = Camera(FIELD[1:])
    write_stack("fixed.tif", camera(blobs(FIELD, 100, 2.5, 1)), list(VOXEL))
    write_stack("moving.tif", camera(blobs(FIELD, 100, 2.5, 2)), list(VOXEL))
    step = f"register to=fixed.tif model={model}"
    voxkiln.fails(FAILED, "run", "moving.tif", "out.tif", "--step", step, saying="finds no way")


def test_a_voxel_size_for_only_one_stack_is_refused(voxkiln):
    write_stack("fixed.tif", blobs(FIELD, 100, 2), list(VOXEL))
    write_stack("moving.tif", blobs(FIELD, 100, 2))
    step = "register to=fixed.tif"
    voxkiln.fails(BAD_USAGE, "run", "moving.tif", "out.tif", "--step", step, saying="only one of the two")


CHROMATIC = np.array([[0, 0, 0], [0.8, -1.35, 0.6], [-1.4, 0.45, 2.2]])


def beads(count=25, scale=1):
    """Each channel sees them larger, elsewhere and with another brightness."""
    random = np.random.default_rng(3)
    places = random.uniform([5, 6, 6], [19, 78, 86], (count, 3))
    indices = np.indices(FIELD).transpose(1, 2, 3, 0)
    camera = Camera(FIELD[1:], 400)
    channels = []
    for number, shift in enumerate(CHROMATIC):
        seen = places / [1, scale**number, scale**number] - shift
        sigma = np.array([1.6, 1.1, 1.1]) * (1 + 0.12 * number)
        light = sum(np.exp(-(((indices - place) / sigma) ** 2).sum(-1) / 2) for place in seen)
        channels.append(camera(light / (1 + number)))
    return np.stack(channels)


@pytest.mark.parametrize("count", [25, 1])
def test_chromatic_shift_is_measured_on_beads(voxkiln, count):
    write_stack("beads.tif", beads(count), list(VOXEL))
    rows, _ = find_shifts(voxkiln, "beads.tif", "align_channels")
    assert list(column(rows, "c")) == [0, 1, 2]
    np.testing.assert_allclose(shifts_in(rows), CHROMATIC, atol=0.1 if count > 1 else 0.2)
    rows, _ = find_shifts(voxkiln, "beads.tif", "align_channels to=1")
    np.testing.assert_allclose(shifts_in(rows), CHROMATIC - CHROMATIC[1], atol=0.2)


def test_a_difference_in_magnification_is_found(voxkiln):
    write_stack("beads.tif", beads(60, 1.01), list(VOXEL))
    rows, _ = find_shifts(voxkiln, "beads.tif", "align_channels model=affine")
    matrix = np.diag([1, 1.01**2, 1.01**2])
    assert_movement(rows[2], matrix, matrix @ (CHROMATIC[2] * VOXEL), FIELD * VOXEL, 0.2)


def test_chromatic_shift_is_measured_on_the_specimen(voxkiln):
    specimen, camera = real_specimen(), Camera(FIELD[1:])
    stains = [specimen, specimen**2, np.sqrt(specimen)]
    voxels = [
        camera(view(stain, CORNER + shift, FIELD)) for stain, shift in zip(stains, CHROMATIC, strict=True)
    ]
    write_stack("in.tif", np.stack(voxels), list(VOXEL))
    np.testing.assert_allclose(
        shifts_in(find_shifts(voxkiln, "in.tif", "align_channels")[0]), CHROMATIC, atol=0.2
    )


def test_channels_with_nothing_in_common_need_beads(voxkiln):
    camera = Camera(FIELD[1:])
    voxels = np.stack([camera(blobs(FIELD, 80, 2, seed)) for seed in range(3)])
    write_stack("in.tif", voxels, list(VOXEL))
    voxkiln.fails(FAILED, "run", "in.tif", "out.tif", "--step", "align_channels", saying="beads=")
    write_stack("beads.tif", beads(), list(VOXEL))
    find_shifts(voxkiln, "beads.tif", "align_channels")
    result = voxkiln.result("in.tif", steps=["align_channels beads=beads.tif"])
    assert_same(result, voxkiln.result("in.tif", steps=["apply_transform transform=shifts.csv"]))
    np.testing.assert_array_equal(result[0, 0], voxels[0])
