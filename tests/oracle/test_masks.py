"""Thresholds, and what is made of masks and labels, against SciPy, scikit-image and geometry."""

import numpy as np
import pytest
from scipy import ndimage, spatial
from skimage import draw, filters, measure, morphology, segmentation
from support import DTYPES, SPACING, assert_same, noise, read_tiff, write_stack

budgets = pytest.mark.parametrize("options", [(), ("--memory", "200K")], ids=["whole", "tiled"])
methods = pytest.mark.parametrize("method", ["li", "yen", "triangle"])
SMOOTH = ndimage.gaussian_filter(noise((12, 50, 60), "float32"), 1.5)
BLOBS = np.quantile(SMOOTH, 0.9) < SMOOTH
# Neighbours among these are one number as float32.
HUGE_LABELS = np.where(BLOBS, 2**32 - ndimage.label(BLOBS)[0].astype(int), 0).astype("uint32")
CUBE = np.ones((3, 3, 3), int)


def specimen(seed=0):
    """Bright blobs of all intensities on a noisy background, from about 0 to 120."""
    random = np.random.default_rng(seed)
    return random.gamma(4, 2, BLOBS.shape) + 80 * ndimage.gaussian_filter(1.0 * BLOBS, 1)


def above(voxels, method):
    # scikit-image subtracts the lowest voxel in the stack's own type, which may overflow.
    wide = voxels.astype(int) if voxels.dtype.kind == "i" else voxels
    return (voxels > getattr(filters, "threshold_" + method)(wide[np.isfinite(wide)])).astype("uint8")


@methods
@pytest.mark.parametrize("dtype", DTYPES)
def test_thresholds_of_every_type(apply, method, dtype):
    voxels = specimen() * (1 if dtype.endswith("int8") else 17) - (0 if dtype[0] == "u" else 40)
    voxels = voxels.astype(dtype)
    assert_same(apply(voxels, f"threshold method={method}"), above(voxels, method))


@methods
@pytest.mark.filterwarnings("ignore:divide by zero")
@pytest.mark.parametrize("kind", ["whole", "scaled", "inverted", "offset", "gaps", "two values"])
def test_thresholds_of_floats_in_tiles(apply, method, kind):
    voxels = specimen(1)
    voxels = {
        "whole": np.round(voxels),
        "scaled": np.round(voxels) / 255,
        "inverted": -voxels,
        "offset": voxels + 1000,
        "gaps": np.where(SMOOTH < 10, np.nan, voxels),
        "two values": 0.1 + BLOBS,
    }[kind].astype("float32")
    found = apply(voxels, f"threshold method={method}", options=("--memory", "60K"))
    assert_same(found, above(voxels, method))


@methods
@pytest.mark.parametrize("dtype", ["uint16", "float32", "float64"])
def test_nothing_is_above_the_threshold_of_an_even_stack(apply, method, dtype):
    assert not apply(np.full((3, 4, 5), 7.1).astype(dtype), f"threshold method={method}").any()


@methods
def test_one_threshold_for_all_time_points(voxkiln, method):
    series = np.array([specimen(), 2 * specimen(1)]).astype("uint16")[:, None]
    write_stack("in.tif", series, SPACING)
    step = f"threshold method={method} scope=all"
    assert_same(voxkiln.result("in.tif", steps=[step]), above(series, method))
    voxkiln("resolve", "in.tif", "fixed.json", "--step", step)
    for part in ["1/2", "2/2"]:
        voxkiln("run", "in.tif", "parts.ome.zarr", "--pipeline", "fixed.json", "--part", part)
    assert_same(voxkiln.result("parts.ome.zarr"), above(series, method))


@budgets
@pytest.mark.parametrize(
    ("distance", "spacing"), [("3", (1, 1, 1)), ("2.5um", SPACING), ("0.5um", (0.3, 0.1, 0.1))]
)
def test_labels_expand_to_the_nearest_and_then_the_lowest(apply, distance, spacing, options):
    options = options and ("--memory", "400K")
    found = apply(HUGE_LABELS, f"expand_labels distance={distance}", spacing=spacing, options=options)
    labels = np.unique(HUGE_LABELS)[1:]
    each = np.round([ndimage.distance_transform_edt(label != HUGE_LABELS, spacing) for label in labels], 9)
    assert_same(found, labels[each.argmin(0)] * (each.min(0) <= float(distance.removesuffix("um"))))


def test_expanded_labels_differ_from_those_of_scikit_image_only_at_ties(apply):
    plane = ndimage.label(BLOBS[5])[0].astype("uint16")
    found = apply(plane, "expand_labels distance=5")
    expected = segmentation.expand_labels(plane, 5)
    assert_same(found > 0, expected > 0)
    assert found.dtype == plane.dtype
    assert (found <= expected).all()
    assert np.mean(found != expected) < 0.01


@budgets
def test_outlines(apply, options):
    labels = segmentation.expand_labels(HUGE_LABELS, 2)
    inner = segmentation.find_boundaries(labels, mode="inner")
    assert_same(apply(labels, "outlines", options=options), labels * inner)
    inner = np.array([segmentation.find_boundaries(plane, mode="inner") for plane in labels])
    assert_same(apply(labels, "outlines in_plane=true", options=options), labels * inner)


@pytest.mark.parametrize("step", ["expand_labels", "outlines", "skeleton"])
def test_an_image_is_no_mask(voxkiln, step):
    write_stack("in.tif", noise((3, 30, 30)))
    assert voxkiln("run", "in.tif", "out.tif", "--step", step).stderr.count("looks like an image") == 1
    assert read_tiff("out.tif").dtype == "uint16"


def topology(mask):
    """Objects, parts of the background, and the Euler number, from which the tunnels follow."""
    mask = np.pad(mask, 1)
    return ndimage.label(mask, CUBE)[1], ndimage.label(~mask)[1], measure.euler_number(mask, 3)


def ends(mask):
    return np.argwhere(mask & (ndimage.convolve(mask.astype(int), CUBE, mode="constant") == 2))


def tubes(lines, radius, shape=(36, 60, 70)):
    centre = np.zeros(shape, bool)
    for start, stop in lines:
        centre[draw.line_nd(start, stop, endpoint=True)] = True
    return centre, ndimage.distance_transform_edt(~centre) <= radius


RING = [
    (round(18 + 8 * np.sin(a)), round(30 + 20 * np.sin(a)), round(35 + 24 * np.cos(a)))
    for a in np.linspace(0, 2 * np.pi, 30)
]
FIGURES = {
    "straight": ([((18, 30, 8), (18, 30, 60))], 2),
    "oblique": ([((7, 8, 8), (28, 50, 60))], 2),
    "branch": ([((18, 30, 32), tip) for tip in [(18, 30, 7), (8, 9, 60), (27, 51, 58)]], 3),
    "ring": (list(zip(RING, RING[1:], strict=False)), 0),
}


@pytest.mark.parametrize("radius", [2, 3.5, 5])
@pytest.mark.parametrize("figure", FIGURES)
def test_the_skeleton_of_tubes_is_their_centre_line(apply, figure, radius):
    lines, tips = FIGURES[figure]
    centre, mask = tubes(lines, radius)
    found = apply(mask.astype("uint8"), "skeleton") > 0
    assert topology(found) == topology(mask)
    assert len(ends(found)) == tips
    assert spatial.KDTree(np.argwhere(centre)).query(np.argwhere(found))[0].max() < 2
    assert spatial.KDTree(np.argwhere(found)).query(np.argwhere(centre))[0].max() <= radius
    assert found.sum() <= 1.15 * centre.sum()


@pytest.mark.parametrize("share", [0.2, 0.5, 0.9])
def test_a_skeleton_keeps_the_topology_and_is_thin_under_any_memory(apply, share):
    field = ndimage.gaussian_filter(noise((14, 30, 40), "float32"), 1)
    mask = field < np.quantile(field, share)
    whole = apply(mask.astype("uint8"), "skeleton")
    assert_same(apply(mask.astype("uint8"), "skeleton", options=("--memory", "60K")), whole)
    found = whole > 0
    assert (found <= mask).all()
    assert topology(found) == topology(mask)
    # scikit-image finds nothing more to remove.
    assert_same(morphology.skeletonize(found, method="lee") > 0, found)


@pytest.mark.parametrize("shape", [(1, 2, 40), (2, 2, 40), (40, 2, 2), (4, 40, 6), (1, 8, 40)])
def test_a_bar_of_even_width_keeps_its_length(apply, shape):
    found = apply(np.pad(np.ones(shape, "uint8"), 1), "skeleton") > 0
    assert len(ends(found)) == 2
    assert 30 <= found.sum() <= 40


def test_the_skeleton_of_a_plane(apply):
    centre, mask = tubes(
        [((0, 30, 32), tip) for tip in [(0, 30, 7), (0, 9, 60), (0, 51, 58)]], 4, (1, 60, 70)
    )
    found = apply(mask.astype("uint8"), "skeleton") > 0
    assert len(ends(found)) == 3
    assert ndimage.distance_transform_edt(~centre)[found].max() < 2
    holed = SMOOTH[5:6] > 15
    assert topology(apply(holed.astype("uint8"), "skeleton") > 0) == topology(holed)


@budgets
def test_touching_labels_get_a_skeleton_each(apply, options):
    labels = np.zeros((9, 20, 60), "uint32")
    expected = labels.copy()
    for label, y in [(2**32 - 1, 5), (2**32 - 2, 10)]:
        labels[2:7, y - 2 : y + 3, 5:55] = expected[4, y, 6:54] = label
    assert_same(apply(labels, "skeleton", options=options and ("--memory", "60K")), expected)
