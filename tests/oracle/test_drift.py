"""`drift`, against known movements of real voxels."""

import numpy as np
import pytest
from aligning import Camera, blobs, column, find_shifts, real_file, real_specimen, shifts_in, view
from scipy import ndimage
from support import BAD_USAGE, FAILED, assert_close, assert_same, read_table, write_stack

FIELD = (22, 88, 96)
CORNER = np.array([7, 14, 18])
VOXEL = (1, 0.5, 0.5)


def wandering(count, seed=1, step=(0.7, 2.5, 2.5)):
    path = np.cumsum(np.random.default_rng(seed).uniform(-1, 1, (count, 3)) * step, axis=0)
    return path - path[0]


def filmed(specimen, path, camera, corner=CORNER, field=FIELD):
    """The field moves along the path, which is thus the shift that brings each time point back."""
    return np.stack([camera(view(specimen, corner + place, field)) for place in path])


def drift_of(voxkiln, movie, settings=""):
    write_stack("in.tif", movie[:, None], VOXEL)
    return find_shifts(voxkiln, "in.tif", f"drift {settings}")


@pytest.mark.parametrize(("photons", "pattern"), [(200, 10), (20, 30)])
def test_known_shifts_are_found_through_a_fixed_pattern(voxkiln, photons, pattern):
    path = wandering(6)
    rows, _ = drift_of(voxkiln, filmed(real_specimen(), path, Camera(FIELD[1:], photons, pattern)))
    np.testing.assert_allclose(shifts_in(rows), path, atol=0.2)
    np.testing.assert_allclose(column(rows, "dz_um", "dy_um", "dx_um"), shifts_in(rows) * VOXEL, atol=1e-9)
    assert column(rows, "matched").all()


def test_single_planes_are_steadied_through_a_fixed_pattern(voxkiln):
    path = wandering(8, step=(0, 1.5, 1.5))
    plane = ndimage.zoom(real_specimen()[18:19], (1, 2, 2))
    movie = filmed(plane, path, Camera((176, 192), 100, 25), CORNER * [0, 2, 2], (1, 176, 192))
    np.testing.assert_allclose(shifts_in(drift_of(voxkiln, movie)[0]), path, atol=0.2)


def test_slow_drift_does_not_add_up_while_the_specimen_bleaches(voxkiln):
    path = np.arange(24)[:, None] * [0.04, -0.11, 0.17]
    specimen, camera = real_specimen(), Camera(FIELD[1:], 200)
    movie = np.stack([camera(0.9**t * view(specimen, CORNER + place, FIELD)) for t, place in enumerate(path)])
    np.testing.assert_allclose(shifts_in(drift_of(voxkiln, movie)[0]), path, atol=0.2)


def test_a_specimen_is_followed_until_it_has_left_the_first_field(voxkiln):
    path = np.arange(10)[:, None] * [0, 3.3, 11.4]
    movie = filmed(blobs((12, 110, 190), 400, 1.5), path, Camera((64, 64), 300), np.zeros(3), (12, 64, 64))
    np.testing.assert_allclose(shifts_in(drift_of(voxkiln, movie)[0]), path, atol=0.2)


def test_a_bright_dividing_cell_does_not_count_as_drift(voxkiln):
    path, specimen, camera = wandering(5), real_specimen(), Camera(FIELD[1:])
    z, y, x = np.indices(FIELD)
    frames = []
    for t, place in enumerate(path):
        cells = sum(
            np.exp(-((z - 11) ** 2 + (y - 40 - side * t) ** 2 + (x - 30 - 5 * t) ** 2) / 40)
            for side in (-3, 3)
        )
        frames.append(camera(view(specimen, CORNER + place, FIELD) + 6 * cells))
    np.testing.assert_allclose(shifts_in(drift_of(voxkiln, np.stack(frames))[0]), path, atol=0.2)


@pytest.mark.parametrize("bad", [[2], [2, 3]])
@pytest.mark.parametrize("other", ["dark", "another specimen"])
def test_bad_frames_are_named_and_bridged(voxkiln, bad, other):
    path, camera = np.arange(6)[:, None] * [0.2, -1.3, 1.7], Camera(FIELD[1:])
    movie = filmed(real_specimen(), path, camera)
    for t in bad:
        movie[t] = camera(np.zeros(FIELD) if other == "dark" else blobs(FIELD, 150, 2.5, seed=t))
    rows, told = drift_of(voxkiln, movie)
    assert list(np.flatnonzero(column(rows, "matched") == 0)) == bad
    assert "nothing matches at time point 2" in told
    np.testing.assert_allclose(shifts_in(rows), path, atol=0.2)


def test_a_dark_first_frame_leaves_the_others_to_the_second(voxkiln):
    path, camera = wandering(5), Camera(FIELD[1:])
    movie = filmed(real_specimen(), path, camera)
    movie[0] = camera(np.zeros(FIELD))
    rows, told = drift_of(voxkiln, movie)
    assert "nothing matches at time point 0," in told
    np.testing.assert_allclose(shifts_in(rows)[1:], path[1:] - path[1], atol=0.2)


@pytest.mark.parametrize("field", [FIELD, (1, 128, 128)])
@pytest.mark.parametrize("content", ["the camera's pattern", "unrelated specimens", "one value"])
def test_nothing_is_guessed(voxkiln, field, content):
    camera = Camera(field[1:])
    brightness = content == "unrelated specimens"
    movie = np.stack([camera(brightness * blobs(field, 60, 2.5, seed)) for seed in range(4)])
    write_stack("in.tif", movie[:, None] * (content != "one value"), VOXEL)
    voxkiln.fails(FAILED, "run", "in.tif", "out.tif", "--step", "drift", saying="finds nothing in channel 0")


def test_the_real_series_agrees_with_plain_correlation(voxkiln):
    """The cell also changes its shape, so that no shift is exact. The values are in the data's README."""
    rows, _ = find_shifts(voxkiln, real_file("drift"), "drift", "--allow-gaps")
    np.testing.assert_allclose(shifts_in(rows), [[0, 0, 0], [-0.1, -2.2, -3.4], [0.1, -0.4, -7.1]], atol=0.5)


@pytest.fixture
def two_channels(voxkiln):
    """The drift shows in the second."""
    path = np.array([[0, 0, 0], [1.3, -4.4, 2.5], [-0.6, 3.7, 6.2]])
    camera = Camera((48, 56), 300, 3)
    movie = filmed(blobs((20, 70, 80), 300, 1.5), path, camera, np.array([3, 10, 10]), (12, 48, 56))
    voxels = np.stack([camera(np.zeros(movie.shape)), movie], axis=1)
    write_stack("in.tif", voxels, VOXEL, metadata={"TimeIncrement": 30})
    rows, _ = find_shifts(voxkiln, "in.tif", "drift channel=1")
    np.testing.assert_allclose(shifts_in(rows), path, atol=0.2)
    assert list(column(rows, "t_s")) == [0, 30, 60]
    return voxels, shifts_in(rows)


@pytest.mark.parametrize(
    ("field", "corner", "shape"),
    [
        ("first", (0, 0, 0), (12, 48, 56)),
        ("common", (2, 4, 7), (9, 39, 49)),
        ("all", (0, -4, 0), (13, 55, 62)),
    ],
)
def test_all_channels_are_moved_into_the_chosen_field(voxkiln, two_channels, field, corner, shape):
    voxels, shifts = two_channels
    result = voxkiln.result("in.tif", steps=[f"drift channel=1 field={field}"])
    expected = [
        [
            ndimage.affine_transform(frame, np.eye(3), corner - shift, shape, float, 1, "grid-constant")
            for frame in channels
        ]
        for channels, shift in zip(voxels, shifts, strict=True)
    ]
    assert_close(result, np.array(expected), voxels)
    assert_same(
        voxkiln.result("in.tif", steps=[f"apply_transform transform=shifts.csv field={field}"]), result
    )
    if any(corner):
        assert voxkiln.info("result.ome.tif")["origin_um"] == pytest.approx(np.multiply(corner, VOXEL))


def test_the_empty_border_is_left_out_of_measurements(voxkiln, two_channels):
    voxkiln("run", "in.tif", "out.csv", "--step", "drift channel=1", "--step", "statistics")
    assert read_table("out.csv")["min"].min() > 150


def test_saved_shifts_crops_and_small_memory_give_the_same_voxels(voxkiln, two_channels):
    whole = voxkiln.result("in.tif", steps=["drift channel=1"])
    assert_same(voxkiln.result("in.tif", steps=["apply_transform transform=shifts.csv"]), whole)
    steps = ["drift channel=1 table=shifts id=moves", "apply_transform transform=moves"]
    assert_same(voxkiln.result("in.tif", "--memory", "8M", steps=steps), whole)
    crop = voxkiln.result("in.tif", "--crop", "2:9,5:30,11:50", steps=["drift channel=1"])
    assert_same(crop, whole[..., 2:9, 5:30, 11:50])


def test_mistakes_are_named(voxkiln, two_channels):
    voxkiln.fails(
        BAD_USAGE, "run", "in.tif", "out.tif", "--step", "drift channel=2", saying="names no channel"
    )
    voxkiln.fails(FAILED, "run", "in.tif", "out.tif", "--step", "drift", saying="finds nothing in channel 0")
