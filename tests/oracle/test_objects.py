"""What is measured and decided for each object, against SciPy, scikit-image and geometry."""

import math

import numpy as np
import pytest
from scipy import ndimage, spatial
from simulated_nuclei import f1_score
from skimage import filters, measure, morphology
from support import DTYPES, SPACING, assert_same, noise, write_stack

budgets = pytest.mark.parametrize("options", [(), ("--memory", "150K")], ids=["whole", "tiled"])
SMOOTH = ndimage.gaussian_filter(noise((12, 50, 60), "float32"), 1.5)
LABELS = ndimage.label(np.quantile(SMOOTH, 0.8) < SMOOTH)[0].astype("uint32")
INDEX = np.arange(1, LABELS.max() + 1)


def ellipsoid(semi_axes, spacing, turned=False):
    reach = np.ceil(1.1 * max(semi_axes) / np.array(spacing)).astype(int)
    places = (np.moveaxis(np.indices(2 * reach + 1), 0, -1) - reach + 0.3) * spacing
    places = (
        places @ spatial.transform.Rotation.from_rotvec([0.4, 0.7, 0.2]).as_matrix() if turned else places
    )
    return (np.linalg.norm(places / semi_axes, axis=-1) <= 1).astype("uint8")


@budgets
@pytest.mark.parametrize("dtype", DTYPES)
def test_intensities_of_every_type(table, dtype, options):
    values = noise(LABELS.shape, dtype)
    write_stack("labels.tif", LABELS, SPACING)
    found = table(values, "measure input=labels.tif intensity=source median=true", options=options)
    each = [values[label == LABELS].astype(float) for label in INDEX]
    for name, statistic in [("min", np.min), ("max", np.max), ("median", np.median)]:
        np.testing.assert_array_equal(found[name], [statistic(own) for own in each])
    np.testing.assert_allclose(found["sum"], [math.fsum(own) for own in each], rtol=1e-14)
    np.testing.assert_allclose(found["std"], [own.std() for own in each], rtol=1e-12)


def test_a_huge_voxel_costs_other_objects_no_digits(table):
    write_stack("labels.tif", np.array([[1, 1, 2, 2, 2, 3, 3, 4]], "uint8"))
    values = np.array([[3e38, 1, 1e-30, 3e-30, np.nan, np.inf, 5, np.nan]], "float32")
    found = table(values, "measure input=labels.tif intensity=source median=true", spacing=[None] * 3)
    np.testing.assert_allclose(found["mean"], [1.5e38, 2e-30, np.inf, np.nan], rtol=1e-7)
    np.testing.assert_allclose(found["median"], [1.5e38, 2e-30, np.inf, np.nan], rtol=1e-7)


@budgets
@pytest.mark.parametrize("spacing", [(1, 1, 1), (1.5, 0.5, 0.5), (2, 0.5, 0.25), (0.3, 1, 0.6)])
def test_the_shape_of_a_ball(table, spacing, options):
    found = table(ellipsoid([8] * 3, spacing), "measure shape=true", spacing=spacing, options=options)
    assert found["surface_um2"].item() == pytest.approx(4 * np.pi * 64, rel=0.03)
    assert found["sphericity"].item() == pytest.approx(1, rel=0.03)
    for name in ["diameter_um", "major_um", "middle_um", "minor_um"]:
        assert found[name].item() == pytest.approx(16, rel=0.03)


def test_the_shape_of_a_turned_ellipsoid(table):
    axes = np.array([12, 8, 5])
    found = table(ellipsoid(axes, (1, 0.4, 0.4), turned=True), "measure shape=true", spacing=(1, 0.4, 0.4))
    assert [found[name + "_um"].item() for name in ["major", "middle", "minor"]] == pytest.approx(
        2 * axes, rel=0.01
    )
    # Thomsen's formula is good to 1%.
    surface = 4 * np.pi * np.mean((axes * np.roll(axes, 1)) ** 1.6075) ** (1 / 1.6075)
    assert found["surface_um2"].item() == pytest.approx(surface, rel=0.03)


def test_shapes_in_a_plane(table):
    plane = ndimage.label(LABELS[5])[0].astype("uint16")
    found = table(plane, "measure shape=true", spacing=(None, 1, 1))
    expected = measure.regionprops_table(plane, properties=["axis_major_length", "axis_minor_length"])
    np.testing.assert_allclose(found["major_um"], expected["axis_major_length"], atol=1e-3)
    np.testing.assert_allclose(found["minor_um"], expected["axis_minor_length"], atol=1e-3)
    disc = table(ellipsoid([9] * 3, (9, 0.5, 0.25))[2], "measure shape=true")
    assert disc["perimeter_um"].item() == pytest.approx(np.pi * disc["diameter_um"].item(), rel=0.01)


@budgets
def test_nearest_neighbours_and_all_channels(table, options):
    channels = noise((3, *LABELS.shape))
    write_stack("labels.tif", LABELS, SPACING)
    found = table(channels, "measure input=labels.tif intensity=source nearest=true", options=options)
    for c, values in enumerate(channels):
        np.testing.assert_allclose(found[f"mean_c{c}"], ndimage.mean(values, LABELS, INDEX))
    centres = np.array(ndimage.center_of_mass(LABELS > 0, LABELS, INDEX)) * SPACING
    np.testing.assert_allclose(found["nearest_um"], spatial.KDTree(centres).query(centres, 2)[0][:, 1])


@budgets
def test_holes(apply, options):
    mask = (np.quantile(SMOOTH, 0.1) < SMOOTH).astype("uint8") * 255
    expected = ndimage.binary_fill_holes(mask).astype("uint8") * 255
    assert (expected != mask).any()
    assert_same(apply(mask, "fill_holes", options=options), expected)
    labels = np.zeros((9, 12), "uint16")
    labels[1:8, 1:6], labels[1:8, 6:11] = 4, 700
    filled = labels.copy()
    labels[3, 2:4] = labels[5:7, 8] = labels[2, 5:7] = filled[2, 5:7] = 0
    assert_same(apply(labels, "fill_holes", options=options), filled)


@budgets
def test_maxima(apply, options):
    voxels = np.round(SMOOTH * 3).astype("int16")
    found = apply(voxels, "maxima prominence=6", options=options)
    np.testing.assert_array_equal(found > 0, morphology.h_maxima(voxels, 6))
    found = apply(voxels, "maxima above=80", options=options)
    assert_same(found, measure.label(morphology.local_maxima(voxels) & (voxels > 80)).astype("uint32"))


@budgets
def test_hysteresis(apply, options):
    expected = filters.apply_hysteresis_threshold(SMOOTH, 27, 40)
    assert_same(apply(SMOOTH, "hysteresis low=27 high=40", options=options), expected.astype("uint8"))


@budgets
@pytest.mark.parametrize("dtype", ["uint16", "float32"])
def test_a_threshold_for_each_object(apply, dtype, options):
    values = (SMOOTH.clip(0) * (1 + LABELS % 5) * 40).astype(dtype)
    write_stack("labels.tif", LABELS, SPACING)
    limits = np.array([np.inf] + [filters.threshold_otsu(values[label == LABELS]) for label in INDEX])
    found = apply(values, "threshold_objects input=labels.tif", options=options)
    assert_same(found, np.where(values > limits[LABELS], LABELS, 0))


@budgets
def test_comparing_labels(table, options):
    found = ndimage.label(np.quantile(SMOOTH, 0.87) < SMOOTH)[0].astype("uint16")
    write_stack("truth.tif", LABELS, SPACING)
    scores = table(found, "compare_labels truth=truth.tif", options=options)
    assert 0.1 < scores["f1"].item() == pytest.approx(f1_score(found, LABELS))
    assert scores["precision"].item() == pytest.approx(scores["matched"].item() / found.max())
    assert scores["recall"].item() == pytest.approx(scores["matched"].item() / LABELS.max())


@budgets
def test_colocalisation(table, options):
    channels = noise((3, *LABELS.shape)) // 64 + np.uint16(60000)
    channels[2] += channels[0] % 700
    a, b = channels[2].astype(float), channels[0].astype(float)
    write_stack("labels.tif", LABELS, SPACING)
    step = "colocalize pair=2,0 thresholds=60500,60300"
    for settings, regions in [
        ("", [LABELS >= 0]),
        ("mask=labels.tif", [LABELS > 0]),
        ("mask=labels.tif rows=objects", [label == LABELS for label in INDEX]),
    ]:
        found = table(channels, f"{step} {settings}", options=options)
        both = (a > 60500) & (b > 60300)
        with np.errstate(all="ignore"):
            pearson = [np.corrcoef(a[own], b[own])[0, 1] if own.sum() > 1 else np.nan for own in regions]
            first = [a[own & both].sum() / a[own & (a > 60500)].sum() for own in regions]
            second = [b[own & both].sum() / b[own & (b > 60300)].sum() for own in regions]
        np.testing.assert_allclose(
            [found["pearson"], found["manders_1"], found["manders_2"]], [pearson, first, second], atol=1e-5
        )


def test_manders_coefficients_ignore_the_cameras_offset(table):
    channels = noise((2, 4, 40, 40)) % 20 + np.uint16(100)
    channels[0, :, :10] += 900
    channels[1, :, 5:25] += 400
    found = table(channels, "colocalize")
    assert [found["manders_1"].item(), found["manders_2"].item()] == pytest.approx([0.5, 0.25], abs=0.005)


@pytest.mark.parametrize(
    ("steps", "words"),
    [
        (["label"], "label takes a mask"),
        (["split"], "split takes a mask"),
        (["filter_objects"], "filter_objects takes labels"),
        (["threshold", "filter_objects"], "takes labels and has a mask"),
        (["threshold", "label", "filter_objects"], None),
    ],
)
def test_a_step_says_what_it_takes(voxkiln, steps, words):
    write_stack("in.tif", noise((3, 30, 40)), SPACING)
    told = voxkiln("run", "in.tif", "out.ome.tif", *(f"--step={step}" for step in steps)).stderr
    assert words in told if words else told == ""


def test_a_channel_that_was_passed_on_has_no_objects(table):
    found = table(np.array([LABELS > 0, noise(LABELS.shape)], "uint16"), "label channels=0", "measure")
    assert list(found["c"]) == [0] * LABELS.max()


def test_labels_from_another_program_pass_without_a_word(voxkiln):
    write_stack("in.tif", LABELS, SPACING)
    assert voxkiln("run", "in.tif", "out.csv", "--step", "measure").stderr == ""
