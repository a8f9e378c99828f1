"""Deskewing, and the corrections for illumination, bleaching and chromatic shift."""

import numpy as np
import pytest
from restore_support import bell, centroid, principal_axes, skewed_ball
from scipy import ndimage
from support import BAD_USAGE, assert_close, assert_same, assert_spacing, noise, write_stack

PIXEL = 0.145


@pytest.mark.parametrize("step", [0.3, 0.6])
@pytest.mark.parametrize("coverslip", ["false", "true"])
def test_a_deskewed_ball_is_round(voxkiln, step, coverslip):
    write_stack("in.tif", skewed_ball(step), (step, PIXEL, PIXEL))
    result = voxkiln.result("in.tif", steps=[f"deskew angle=30 coverslip={coverslip}"])[0, 0]
    spacing = voxkiln.info("result.ome.tif")["spacing_um"]
    assert_spacing(spacing, [PIXEL if coverslip == "true" else step / 2, PIXEL, PIXEL])
    np.testing.assert_allclose(principal_axes(result, spacing), 4, rtol=0.015)
    assert np.ptp(principal_axes(result, spacing)) < 0.02 * 4


@pytest.mark.parametrize("coverslip", ["false", "true"])
def test_deskew_along_x_with_the_stage_reversed(voxkiln, coverslip):
    write_stack("in.tif", skewed_ball(0.3)[::-1].transpose(0, 2, 1), (None, PIXEL, PIXEL))
    step = f"deskew angle=30 axis=x reverse=true step=0.3 coverslip={coverslip}"
    result = voxkiln.result("in.tif", steps=[step])[0, 0]
    spacing = voxkiln.info("result.ome.tif")["spacing_um"]
    np.testing.assert_allclose(principal_axes(result, spacing), 4, rtol=0.01)


def test_the_coverslip_becomes_one_plane(voxkiln):
    # It moves along itself, so the sheet cuts it in the same row of every plane.
    voxels = np.zeros((12, 21, 5), "uint16")
    voxels[:, 14] = 100
    write_stack("in.tif", voxels, (0.4, PIXEL, PIXEL))
    result = voxkiln.result("in.tif", steps=["deskew angle=30 coverslip=true"])[0, 0]
    assert np.flatnonzero(result.max((1, 2)) > 1).tolist() == [3]


@pytest.mark.parametrize(("spacing", "saying"), [((None, 0.1, 0.1), "step="), ((1, None, None), "--spacing")])
def test_deskew_needs_the_geometry(voxkiln, spacing, saying):
    write_stack("in.tif", noise((3, 4, 5)), spacing)
    voxkiln.fails(BAD_USAGE, "run", "in.tif", "out.tif", "--step", "deskew angle=30", saying=saying)


def test_the_preset_straightens_and_sharpens_a_bead(voxkiln):
    sine, cosine = np.sin(np.radians(31.8)), np.cos(np.radians(31.8))
    plane, row, column = np.ix_(np.arange(15) - 7, np.arange(41) - 20, np.arange(15) - 7)
    z, y, x = plane * 0.4 * sine, row * 0.11 + plane * 0.4 * cosine, column * 0.11
    bead = 5000 * np.exp(-((z / 0.4) ** 2 + (y / 0.2) ** 2 + (x / 0.2) ** 2) / 2)
    write_stack("in.tif", (bead + 0.5).astype("uint16"), (0.4, 0.11, 0.11))
    deskewed = voxkiln.result("in.tif", steps=["deskew angle=31.8"])[0, 0]
    result = voxkiln.result("in.tif", "--pipeline", "deskew-deconvolve")[0, 0]
    assert_spacing(voxkiln.info("result.ome.tif")["spacing_um"], [0.4 * sine, 0.11, 0.11])
    assert np.abs(centroid(result) - centroid(deskewed)).max() < 0.1
    assert result.max() > 2 * deskewed.max()
    # A shear would put the bead elsewhere in the planes beside its own.
    np.testing.assert_allclose(centroid(result[6]), centroid(result[8]), atol=0.2)


def test_flat_field_for_each_channel(voxkiln):
    voxels = write_stack("in.tif", noise((2, 2, 5, 23, 35)))
    flat = write_stack("flat.tif", noise((2, 1, 23, 35), seed=1) // 16 + 2000).astype(float)
    dark = write_stack("dark.tif", noise((23, 35), seed=2) // 512).astype(float)
    expected = (voxels - dark) / (flat - dark) * (flat - dark).mean((2, 3, 4), keepdims=True)
    assert_close(voxkiln.result("in.tif", steps=["flat_field flat=flat.tif dark=dark.tif"]), expected, voxels)
    arguments = ["run", "in.tif", "out.tif", "--step"]
    voxkiln.fails(
        BAD_USAGE, *arguments, "flat_field flat=dark.tif dark=flat.tif", saying="brighter than the dark"
    )
    write_stack("small.tif", noise((23, 34)))
    voxkiln.fails(BAD_USAGE, *arguments, "flat_field flat=small.tif", saying="does not fit")


@pytest.fixture
def fading(voxkiln):
    """Two channels that fade at different rates over an offset of 100, with one flash."""
    times = np.arange(6).reshape(-1, 1, 1, 1, 1)
    levels = np.exp(-times * np.reshape([0.1, 0.3], (-1, 1, 1, 1))) * np.where(times == 2, 1.2, 1)
    return write_stack(
        voxkiln.folder / "in.tif", (100 + levels * noise((6, 2, 3, 20, 30)) / 2).astype("uint16")
    )


def test_bleaching_by_ratio(voxkiln, fading):
    means = fading.mean((2, 3, 4), keepdims=True) - 100
    step = "bleach_correction background=100"
    result = voxkiln.result("in.tif", steps=[step])
    assert_close(result, 100 + (fading - 100.0) * means[0] / means, fading)
    assert_same(voxkiln.result("in.tif", "--crop", "1:2,3:9,4:8", steps=[step]), result[..., 1:2, 3:9, 4:8])


def test_bleaching_by_an_exponential_fit(voxkiln, fading):
    rates = np.polyfit(range(6), np.log(fading.mean((2, 3, 4)) - 100), 1)[0]
    factors = np.exp(-np.outer(range(6), rates))[..., None, None, None]
    result = voxkiln.result("in.tif", steps=["bleach_correction method=exponential background=100"])
    assert_close(result, 100 + (fading - 100.0) * factors, fading)


@pytest.mark.parametrize("field", ["first", "all", "common"])
@pytest.mark.parametrize("fading", [1, 0.9])
def test_a_field_that_drifts_is_not_taken_to_fade(voxkiln, field, fading):
    # All that is bright lies on the side that stays in view, so the mean of what is left rises.
    glow = ndimage.gaussian_filter(np.random.default_rng(0).random((3, 64, 120)), 1) ** 6 * 1e5
    glow[..., :35] *= 0.02
    movie = np.stack([100 + fading**t * glow[None, ..., 8 * t : 8 * t + 80] for t in range(4)])
    write_stack("in.tif", movie.astype("float32"))
    steady = voxkiln.result("in.tif", steps=[f"drift field={field} interpolation=nearest"])
    result = voxkiln.result(
        "in.tif", steps=[f"drift field={field} interpolation=nearest", "bleach_correction background=100"]
    )
    unfaded = 100 + (steady - 100) / fading ** np.arange(4)[:, None, None, None, None]
    np.testing.assert_allclose(result, np.where(steady == 0, 0, unfaded), rtol=0.01)


def test_bleaching_leaves_a_blank_time_point_alone(voxkiln):
    write_stack("in.tif", np.tile(np.uint16([0, 80, 0, 20]).reshape(4, 1, 1, 1, 1), (4, 5)))
    for method in ("ratio", "exponential"):
        result = voxkiln.result("in.tif", steps=[f"bleach_correction method={method}"])[:, 0, 0, 0, 0]
        np.testing.assert_allclose(
            result, np.multiply([0, 80, 0, 80], 1 if method == "ratio" else 2), rtol=1e-6
        )


def test_one_channel_is_shifted_by_a_fraction_of_a_voxel(voxkiln):
    spot = (1000 * bell((13, 21, 21), (1.5, 2, 2))).astype("uint16")
    write_stack("in.tif", np.stack([spot, spot]), (0.3, 0.1, 0.1))
    result = voxkiln.result("in.tif", steps=["shift offset@1=0.12um,-0.03um,0.125um"])[0]
    assert_same(result[0], spot.astype("float32"))
    assert_close(
        result[1], ndimage.shift(spot.astype(float), (0.4, -0.3, 1.25), order=1, mode="grid-constant"), spot
    )
