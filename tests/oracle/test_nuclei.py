"""Nuclei and spots with default settings, against published labels and simulated truth."""

import h5py
import numpy as np
import pytest
import tifffile
from scipy import ndimage
from simulated_nuclei import f1_score, specimen
from support import BAD_USAGE, DATA, assert_same, read_tiff, write_stack

needs_data = pytest.mark.skipif(DATA is None, reason="VOXKILN_TEST_DATA is not set")
FINE = (0.3, 0.1, 0.1)
SHAPE = (24, 128, 128)


def camera(photons, seed=0):
    """Shot noise, read noise and an offset of 100."""
    random = np.random.default_rng(seed)
    return (random.poisson(photons) + random.normal(100, 2, photons.shape)).round().astype("uint16")


def with_spots(background, places, photons):
    light = np.zeros(SHAPE) + background
    for place in places:
        z, y, x = (
            np.exp(-(((np.arange(n) - at) / 1.3) ** 2) / 2) for n, at in zip(SHAPE, place, strict=True)
        )
        light += photons * z[:, None, None] * y[:, None] * x
    return camera(light)


def cell():
    light = np.zeros(SHAPE)
    light[:, 30:100, 30:100] = 200
    return ndimage.gaussian_filter(light, (0, 5, 5)) + 1


@needs_data
@pytest.mark.parametrize(("step", "least"), [("nuclei diameter=4um", 0.78), ("nuclei", 0.7)])
def test_an_ovule(voxkiln, step, least):
    path = DATA.parent / "more-data" / "ovule_nuclei.h5"
    if not path.exists():
        pytest.skip(f"there is no {path.name}")
    with h5py.File(path) as file:
        assert f1_score(voxkiln.result(path / "raw", steps=[step])[0, 0], file["label"][:]) >= least


@needs_data
def test_stardists_nuclei(voxkiln):
    found = voxkiln.result(DATA / "stardist_nuclei.tif", steps=["nuclei diameter=12"])[0, 0]
    assert f1_score(found, tifffile.imread(DATA / "stardist_labels.tif")) >= 0.75


@needs_data
def test_the_preset_finds_dim_nuclei_under_any_gain_and_offset(table):
    voxels = tifffile.imread(DATA / "nuclei.tif")
    settings = {"spacing": (4, 0.8286432, 0.8286432), "options": ("--pipeline", "count-nuclei")}
    found = table(voxels, **settings)
    assert 135 <= len(found["label"]) <= 165
    assert (found["max"] < 40).sum() >= 20
    assert len(table(voxels.astype("uint16") * 64 + 100, **settings)["label"]) == len(found["label"])


def test_simulated_nuclei(apply):
    given, estimated = [], []
    for seed in range(6):
        made = specimen(seed)
        spacing = (made.plane_distance, 1, 1)
        given.append(
            f1_score(apply(made.voxels, f"nuclei diameter={made.diameter}um", spacing=spacing), made.labels)
        )
        estimated.append(f1_score(apply(made.voxels, "nuclei", spacing=spacing), made.labels))
    assert np.mean(given) >= 0.85
    assert np.mean(estimated) >= 0.8


def test_four_large_textured_nuclei(apply):
    z, y, x = np.indices((24, 200, 200)) * np.array([0.5, 0.15, 0.15])[:, None, None, None]
    centres = [(7, 7), (7, 22), (22, 8), (21, 22)]
    inside = sum(((z - 6) / 3.5) ** 2 + ((y - a) / 5) ** 2 + ((x - b) / 5) ** 2 < 1 for a, b in centres)
    texture = 1 + 4 * ndimage.gaussian_filter(np.random.default_rng(0).normal(size=z.shape), (1, 4, 4))
    voxels = camera(ndimage.gaussian_filter(200 * inside * np.clip(texture, 0.3, 2), (0.8, 1, 1)) + 5)
    found = apply(voxels, "nuclei", spacing=(0.5, 0.15, 0.15))
    assert found.max() == 4
    assert f1_score(found, ndimage.label(inside)[0]) == 1
    assert_same(apply(voxels, "nuclei", spacing=(0.5, 0.15, 0.15), options=("--memory", "3M")), found)


@pytest.mark.parametrize("step", ["nuclei", "nuclei diameter=8", "nuclei diameter=30"])
def test_no_nuclei_in_noise_or_shading(apply, step):
    ramp = np.linspace(20, 400, SHAPE[2]) + np.zeros(SHAPE)
    for voxels in [camera(np.full(SHAPE, 20.0)), camera(ramp), np.full(SHAPE, 7, "uint16")]:
        assert not apply(voxels, step, spacing=FINE).any()


def test_nuclei_that_fill_the_field(apply):
    y, x = np.indices((56, 110))
    discs = (np.hypot(y - 28, x - 26) < 20) | (np.hypot(y - 28, x - 80) < 20)
    assert apply(camera(np.tile(10 + 200.0 * discs, (8, 1, 1))), "nuclei", spacing=(0.5, 0.2, 0.2)).max() == 2


def test_fibres_and_bright_rims_are_not_taken_for_small_nuclei(apply):
    z, y, x = np.indices((16, 130, 130))
    radius = np.sqrt(((z - 8) * 3.0) ** 2 + (y % 65 - 32) ** 2 + (x % 65 - 32) ** 2)
    fibres = (abs(z - 8) < 3) & ((y % 65 == 2) | (x % 65 == 2))
    light = 150.0 * (radius < 20) + 350 * (abs(radius - 19) < 1) + 600 * fibres
    found = apply(camera(10 + ndimage.gaussian_filter(light, 0.8)), "nuclei", spacing=(0.75, 0.25, 0.25))
    assert f1_score(found, ndimage.label(radius < 20)[0]) == 1


def test_dim_nuclei_among_bright_ones(apply):
    y, x = np.indices((400, 400))
    photons = np.random.default_rng(0).choice([400.0, 400, 2000], (8, 8))[y // 50, x // 50]
    discs = np.hypot(y % 50 - 25, x % 50 - 25) < 15
    assert apply(camera(20 + ndimage.gaussian_filter(photons * discs, 1)), "nuclei", spacing=FINE).max() == 64


def test_what_nuclei_tells_of_the_diameter(voxkiln):
    write_stack("in.tif", camera(np.full((4, 40, 40), 20.0)), FINE)
    for step, words in [
        ("nuclei", "No nuclei were found"),
        ("nuclei diameter=11", "in voxels, and comes to 1.1 um"),
    ]:
        assert words in voxkiln("run", "in.tif", "out.ome.tif", "--overwrite", "--step", step).stderr
    assert voxkiln("run", "in.tif", "new.ome.tif", "--step", "nuclei diameter=2um").stderr == ""
    voxkiln.fails(
        BAD_USAGE, "run", "in.tif", "no.tif", "--step", "nuclei diameter=11nm", saying="0.11 voxels"
    )


def test_no_nuclei_along_empty_corners(apply):
    slab = camera(np.full((40, 48, 32), 20.0))
    assert not apply(slab, "deskew angle=31.8", "nuclei", spacing=(0.4, 0.104, 0.104)).any()


@pytest.mark.parametrize("options", [(), ("--memory", "1M")])
def test_a_hundred_dim_spots(table, options):
    grid = np.indices((1, 10, 10)).reshape(3, -1).T * 12.0 + (12, 10, 10)
    voxels = with_spots(20, grid + np.random.default_rng(1).uniform(-1, 1, grid.shape) * (8, 2, 2), 30)
    assert table(voxels, spacing=FINE, options=("--pipeline", "count-spots", *options))["count"].item() == 100


def test_spots_are_judged_against_the_noise_around_them(table):
    assert len(table(camera(cell()), "spots", spacing=FINE)["spot"]) == 0
    # The first is weaker than the peaks of the noise in the cell.
    voxels = with_spots(cell(), [(12, 10, 10)], 12).astype("float32") + with_spots(0, [(12, 60, 60)], 150) / 2
    found = table(voxels, "spots", spacing=FINE)
    assert list(found["x"]) == pytest.approx([10, 60], abs=1)
    pieces = table(voxels, "spots", spacing=FINE, options=("--memory", "2M"))
    assert list(pieces["strength"]) == list(found["strength"])


@pytest.mark.parametrize("photons", [0.01, 0.3, 5])
def test_single_photons_are_no_spots(table, photons):
    voxels = np.random.default_rng(0).poisson(photons, SHAPE).astype("uint8")
    assert len(table(voxels, "spots", spacing=FINE)["spot"]) == 0


@needs_data
def test_the_preset_finds_the_strong_spots_of_a_real_stack(voxkiln, table):
    for voxels in read_tiff(DATA / "spots_2ch.tif")[0]:
        sigma = np.array([0.35, 1.5, 1.5])
        response = ndimage.gaussian_filter(voxels * 1.0, sigma) - ndimage.gaussian_filter(
            voxels * 1.0, 1.6 * sigma
        )
        clear = np.argwhere(
            (response == ndimage.maximum_filter(response, (5, 9, 9))) & (response > response.max() / 3)
        )
        found = table(voxels, "spots")
        places = np.transpose([found[axis] for axis in "zyx"])
        assert np.mean(np.linalg.norm(clear[:, None] - places, axis=2).min(axis=1) < 2.5) >= 0.9
        assert len(places) < 60


def test_spots_in_each_object(table):
    labels = np.zeros(SHAPE, "uint16")
    labels[:, :60, :60], labels[:, 70:, :60], labels[:, 70:, 70:] = 5, 9, 300
    write_stack("labels.tif", labels, FINE)
    voxels = with_spots(20, [(8, 20, 20), (9, 20, 100), (10, 40, 30), (15, 100, 100)], 300)
    assert list(table(voxels, "spots within=labels.tif", spacing=FINE)["label"]) == [5, 0, 5, 300]
    counts = table(voxels, "spots within=labels.tif table=counts", spacing=FINE)
    assert dict(zip(counts["label"], counts["count"], strict=True)) == {5: 2, 9: 0, 300: 1}
    measured = table(voxels, "spots id=found", "measure input=labels.tif points=found", spacing=FINE)
    assert list(measured["points"]) == [2, 0, 1]
