"""Labels, distances, spots and measurements, through the command line, against SciPy and scikit-image."""

import numpy as np
import pytest
from scipy import ndimage
from skimage import measure, morphology, segmentation
from support import (
    BAD_USAGE,
    DATA,
    SPACING,
    assert_same,
    assert_spacing,
    read_tiff,
    write_stack,
)

needs_data = pytest.mark.skipif(DATA is None, reason="VOXKILN_TEST_DATA is not set")
LITTLE_MEMORY = ("--memory", "1M")


def blobs(shape, share, seed=0):
    smooth = ndimage.gaussian_filter(np.random.default_rng(seed).random(shape), 1.5)
    return (smooth > np.quantile(smooth, 1 - share)).astype("uint8")


def touching_labels(shape):
    """Cells that touch, with ids that are all equal in their lower 16 bits."""
    seeds = np.random.default_rng(1).random((12, len(shape))) * shape
    offsets = np.indices(shape).reshape(len(shape), -1).T[:, None] - seeds
    cells = np.linalg.norm(offsets, axis=2).argmin(axis=1).reshape(shape)
    return np.where(cells > 1, cells * 2**28 + 7, 0).astype("uint32")


def balls(shape, centres, radius, spacing):
    places = np.moveaxis(np.indices(shape), 0, -1) * spacing
    return np.any([np.linalg.norm(places - centre, axis=-1) <= radius for centre in centres], axis=0)


def in_raster_order(labels):
    return measure.label(labels, connectivity=labels.ndim)


def test_local_threshold(apply, stack):
    excess = stack - ndimage.gaussian_filter(stack.astype(float), (0.5, 2, 4))
    found = apply(stack, "threshold method=local sigma=1um offset=2")
    clear = np.abs(excess - 2) > 1e-5 * stack.max()
    assert clear.mean() > 0.99
    assert_same(found[clear], (excess > 2)[clear].astype("uint8"))


@pytest.mark.parametrize(("connectivity", "share"), [(1, 0.31), (2, 0.14), (3, 0.1)])
@pytest.mark.parametrize("options", [(), LITTLE_MEMORY])
def test_labels_equal_scipys(apply, connectivity, share, options):
    mask = (np.random.default_rng(0).random((5, 330, 410)) < share).astype("uint8")
    expected, _ = ndimage.label(mask, ndimage.generate_binary_structure(3, connectivity))
    assert_same(apply(mask, f"label connectivity={connectivity}", options=options), expected.astype("uint32"))


def test_more_than_65535_objects_and_one_long_winding_one(apply):
    mask = np.zeros((700, 640), "uint8")
    mask[::2, :500:2] = 1
    mask[::2, 502:] = mask[1::4, -1] = mask[3::4, 502] = 1
    expected, count = ndimage.label(mask)
    assert count > 65535
    for options in [(), LITTLE_MEMORY]:
        assert_same(apply(mask, "label", options=options), expected.astype("uint32"))


def test_any_voxel_but_zero_is_in_a_mask(apply):
    voxels = np.array([[-1, 0.25, 0, np.nan, -0.0, 1e-42, 0, np.inf]], "float32")
    assert apply(voxels, "label").tolist() == [[1, 1, 0, 2, 0, 3, 0, 4]]


def test_labels_that_do_not_fit_their_type_are_reported(voxkiln):
    write_stack("in.tif", np.tile(np.array([[1, 0]], "uint8"), 300))
    assert "clipped" in voxkiln("run", "in.tif", "out.tif", "--step", "label dtype=uint8").stderr


@pytest.mark.parametrize("shape", [(7, 150, 170), (450, 470)])
def test_distances_equal_scipys_under_any_memory(apply, shape):
    mask = blobs(shape, 0.995)
    whole = apply(mask, "distance")
    np.testing.assert_allclose(whole, ndimage.distance_transform_edt(mask, SPACING[-len(shape) :]), rtol=1e-6)
    assert_same(apply(mask, "distance", options=LITTLE_MEMORY), whole)


def test_distances_along_a_long_axis(apply):
    mask = np.ones((100_000, 3), "uint8")
    mask[[5, 99_000, 99_003, 99_004, 99_990], [0, 2, 1, 2, 0]] = 0
    expected = ndimage.distance_transform_edt(mask, SPACING[1:])
    np.testing.assert_allclose(apply(mask, "distance"), expected, rtol=1e-6)


def test_distances_of_an_uncalibrated_stack_are_in_voxels(voxkiln):
    mask = blobs((5, 20, 30), 0.9)
    write_stack("in.tif", mask, (None, 0.5, 0.5))
    assert "works in voxels" in voxkiln("run", "in.tif", "out.tif", "--step", "distance").stderr
    np.testing.assert_allclose(read_tiff("out.tif")[0, 0], ndimage.distance_transform_edt(mask), rtol=1e-6)
    voxkiln.fails(BAD_USAGE, "run", "in.tif", "um.tif", "--step", "distance units=um", saying="--spacing")


def test_distances_without_background_are_infinite(apply):
    assert np.isposinf(apply(np.ones((3, 4, 5), "uint8"), "distance")).all()


@pytest.mark.parametrize("connectivity", [1, 3])
def test_watershed_equals_scikit_images(apply, connectivity):
    shape = (9, 30, 40)
    smooth = ndimage.gaussian_filter(np.random.default_rng(0).random(shape), 2)
    heights = smooth.ravel().argsort().argsort().reshape(shape).astype("uint16")
    seeds = touching_labels(shape) // 2**8 * (np.random.default_rng(2).random(shape) < 0.003)
    mask = blobs(shape, 0.7)
    write_stack("seeds.tif", seeds)
    write_stack("mask.tif", mask)
    expected = segmentation.watershed(heights, seeds, connectivity, mask=mask)
    found = apply(heights, f"watershed seeds=seeds.tif mask=mask.tif connectivity={connectivity}")
    assert_same(found, expected.astype("uint32"))


def test_touching_balls_are_split_by_their_prominence(apply):
    # The neck's radius is about 4.4 um, and the balls' 8 um. The speck is smaller than any prominence.
    mask = balls((11, 40, 130), [(10, 10, 9.1), (10, 10, 22.6)], 8, SPACING)
    mask[0, 0, 0] = True
    mask = mask.astype("uint8")
    assert apply(mask, "split prominence=5um").max() == 2
    found = apply(mask, "split prominence=2um")
    assert found.max() == 3
    depth = ndimage.distance_transform_edt(mask, SPACING)
    seeds = in_raster_order(morphology.local_maxima(morphology.reconstruction(depth - 2, depth)))
    expected = segmentation.watershed(-depth, seeds, 3, mask=mask)
    expected[0, 0, 0] = 9
    assert_same(found, in_raster_order(expected).astype("uint32"))


def test_floods_are_the_same_in_little_memory(apply):
    shape = (8, 200, 200)
    mask = blobs(shape, 0.5)
    whole = apply(mask, "split prominence=0.1um")
    assert whole.max() > ndimage.label(mask, np.ones((3, 3, 3)))[1]
    assert_same(apply(mask, "split prominence=0.1um", options=LITTLE_MEMORY), whole)

    heights = np.random.default_rng(0).permutation(mask.size).reshape(shape).astype("float32")
    seeds = ((heights % 50 == 0) * heights).astype("uint32")
    write_stack("seeds.tif", seeds)
    write_stack("mask.tif", mask)
    step = "watershed seeds=seeds.tif mask=mask.tif"
    expected = segmentation.watershed(heights, seeds, mask=mask)
    assert_same(apply(heights, step, options=LITTLE_MEMORY), expected.astype("uint32"))
    # Ties too are decided as in the whole stack.
    assert_same(apply(heights // 10**5, step, options=LITTLE_MEMORY), apply(heights // 10**5, step))


@pytest.mark.parametrize("options", [(), ("--memory", "100K")])
def test_floods_meet_in_the_middle_of_flat_ground(apply, options):
    seeds = np.zeros((5, 41, 300), "uint8")
    seeds[2, 20, 280], seeds[0, 3, 10], seeds[4, 40, 150] = 1, 2, 3
    write_stack("seeds.tif", seeds)
    steps = np.array([ndimage.distance_transform_cdt(seeds != label, "taxicab") for label in (1, 2, 3)])
    found = apply(np.zeros_like(seeds), "watershed seeds=seeds.tif", options=options)
    np.testing.assert_array_equal(
        np.take_along_axis(steps, found[None].astype(int) - 1, 0)[0], steps.min(axis=0)
    )


@pytest.mark.parametrize("options", [(), ("--memory", "100K")])
def test_a_flood_follows_a_long_winding_slope(apply, options):
    order = np.arange(61 * 200).reshape(61, 200)
    order[2::4] = order[2::4, ::-1]
    mask = np.ones(order.shape, "uint8")
    mask[1::4, :-1] = mask[3::4, 1:] = 0
    order[1::2] = order[2::2].min(axis=1, keepdims=True) - 1
    seeds = np.where(order == 0, 7, 0).astype("uint8")
    write_stack("seeds.tif", seeds)
    write_stack("mask.tif", mask)
    found = apply(order.astype("uint16"), "watershed seeds=seeds.tif mask=mask.tif", options=options)
    np.testing.assert_array_equal(found, 7 * mask)


@pytest.mark.parametrize("prominence", [0.3, 0.9])
def test_split_has_an_object_for_each_prominent_peak(apply, prominence):
    mask = blobs((12, 70, 80), 0.6)
    depth = ndimage.distance_transform_edt(mask, (0.5, 0.5, 0.5))
    rebuilt = morphology.reconstruction(np.where(mask, depth - prominence, -9), np.where(mask, depth, -9))
    tops = measure.label(morphology.local_maxima(rebuilt) & (mask > 0))
    found = apply(mask, f"split prominence={prominence}um", spacing=(0.5, 0.5, 0.5))
    assert found.max() == tops.max() == len(np.unique(found[tops > 0]))
    assert_same(in_raster_order(found).astype("uint32"), found)


@pytest.mark.parametrize("options", [(), LITTLE_MEMORY])
def test_objects_are_filtered_by_volume_and_border(apply, options):
    labels = ndimage.label(blobs((12, 150, 160), 0.1))[0].astype("uint32")
    volumes = np.bincount(labels.ravel())[labels] * np.prod(SPACING)
    sized = labels * ((volumes >= 5) & (volumes <= 30))
    inside = segmentation.clear_border(sized)
    assert 0 < inside.sum() < sized.sum() < labels.sum()
    step = "filter_objects min_size=5 max_size=30"
    assert_same(apply(labels, f"{step} renumber=false", options=options), sized)
    assert_same(
        apply(labels, f"{step} border=remove", options=options), segmentation.relabel_sequential(inside)[0]
    )
    at_sides = np.isin(labels, labels[:, [0, -1]]) | np.isin(labels, labels[:, :, [0, -1]])
    assert_same(apply(labels, f"{step} border=remove_xy renumber=false", options=options), sized * ~at_sides)


def test_measurements_equal_scikit_images(table):
    labels = touching_labels((6, 110, 120)) * blobs((6, 110, 120), 0.8)
    labels[2:4, 50:53, 60:64] = 2**32 - 1
    values = np.random.default_rng(0).normal(1e6, 1, labels.shape).astype("float32")
    write_stack("values.tif", values)
    found = table(labels, "measure intensity=values.tif")
    ids, dense = np.unique(labels, return_inverse=True)
    regions = measure.regionprops(dense.reshape(labels.shape), values.astype(float))
    expected = {"label": ids[1:], "voxels": [region.area for region in regions]}
    expected["volume_um3"] = np.prod(SPACING) * np.array(expected["voxels"])
    for axis, (name, extent) in enumerate(zip("zyx", ["depth", "height", "width"], strict=True)):
        expected[name] = np.array([region.centroid[axis] for region in regions])
        expected[f"{name}_um"] = expected[name] * SPACING[axis]
        expected[f"{name}0"] = np.array([region.bbox[axis] for region in regions])
        expected[f"{name}1"] = np.array([region.bbox[axis + 3] for region in regions])
        expected[f"{extent}_um"] = (expected[f"{name}1"] - expected[f"{name}0"]) * SPACING[axis]
    expected["touches_border"] = ids[1:] != 2**32 - 1
    for name in ["mean", "std", "min", "max", "sum"]:
        expected[name] = [getattr(np, name)(region.intensity_image[region.image]) for region in regions]
    assert set(found) == {"t", "c", *expected}
    for name, column in expected.items():
        np.testing.assert_allclose(found[name], column, rtol=1e-12, err_msg=name)
    np.testing.assert_equal(table(labels, "measure intensity=values.tif", options=LITTLE_MEMORY), found)


def test_objects_of_one_channel_are_measured_in_another(table):
    voxels = np.zeros((2, 2, 1, 8, 9), "uint16")
    voxels[0, 0, 0, 2:4, 3:6] = voxels[1, 0, 0, 2:6, 3:6] = 1
    voxels[:, 1] = np.reshape([40, 50], (2, 1, 1, 1))
    found = table(voxels, "label", "measure channels=0 intensity=source intensity_channel=1")
    assert found["t"].tolist() == [0, 1]
    assert found["mean"].tolist() == [40, 50]
    assert found["area_um2"].tolist() == [0.75, 1.5]
    assert found["touches_border"].tolist() == [0, 0]


def test_an_unknown_voxel_size_leaves_cells_empty_and_no_object_leaves_the_header(table):
    found = table(np.ones((2, 3, 4), "uint8"), "measure", spacing=(None, 0.5, 0.5))
    np.testing.assert_equal(
        [found[name][0] for name in ["volume_um3", "z_um", "y_um"]], [np.nan, np.nan, 0.5]
    )
    assert len(table(np.zeros((2, 3, 4), "uint8"), "label", "measure")["label"]) == 0


def test_bad_labels_and_intensities_are_refused(voxkiln):
    write_stack("in.tif", np.full((2, 3, 4), 0.5, "float32"))
    write_stack("small.tif", np.ones((3, 4), "uint8"))
    for step, words in [
        ("measure", "whole numbers"),
        ("measure intensity=small.tif", "same size"),
        ("measure intensity=source intensity_channel=1", "no channel 1"),
    ]:
        voxkiln.fails(BAD_USAGE, "run", "in.tif", "out.csv", "--step", step, saying=words)


def spotted(centres, shape=(15, 120, 130)):
    places = np.moveaxis(np.indices(shape), 0, -1)
    return 100 + sum(5000 * np.exp(-((places - centre) ** 2).sum(axis=-1) / 4.5) for centre in centres)


def test_spots_are_found_to_a_tenth_of_a_voxel_and_counted_by_channel(table):
    random = np.random.default_rng(0)
    centres = np.array([(7, y, x) for y in (20, 59, 100) for x in (15, 64, 110)]) + random.uniform(
        -0.4, 0.4, (9, 3)
    )
    voxels = random.poisson([spotted(centres), spotted(centres[:4])]).astype("uint16")
    found = table(voxels, "spots sigma=1.5 channels=0")
    places = np.transpose([found[axis] for axis in "zyx"])
    assert len(places) == 9
    assert np.abs(places[:, None] - centres).max(axis=2).min(axis=0).max() < 0.1
    np.testing.assert_allclose(np.transpose([found[f"{axis}_um"] for axis in "zyx"]), places * SPACING)
    np.testing.assert_equal(table(voxels, "spots sigma=1.5 channels=0", options=("--memory", "2M")), found)
    counts = table(voxels, "spots sigma=1.5 table=counts")
    assert counts["count"].tolist() == [9, 4]
    point = np.pad([[[1.0]]], 12)
    spread = np.linalg.norm(ndimage.gaussian_filter(point, 1.5) - ndimage.gaussian_filter(point, 2.4))
    # Six standard deviations of the shot noise of 100 photons, as the filter leaves it.
    empty = table(random.poisson(100, voxels.shape[1:]).astype("uint16"), "spots sigma=1.5 table=counts")
    assert empty["threshold"][0] == pytest.approx(6 * 10 * spread, rel=0.1)


def test_a_spot_between_two_voxels_counts_once_and_a_flat_stack_has_none(table):
    found = table(spotted([(7, 20, 20.5)], (15, 41, 42)).astype("uint16"), "spots sigma=1.5")
    assert found["x"].tolist() == [pytest.approx(20.5, abs=1e-3)]
    assert table(np.full((5, 20, 20), 999, "uint16"), "spots table=counts")["count"].tolist() == [0]


def golden_spiral(count, anisotropy):
    z = np.linspace(-1, 1, count)
    angle = np.arange(count) * np.pi * (3 - np.sqrt(5))
    rays = (
        np.transpose([z, np.sqrt(1 - z**2) * np.sin(angle), np.sqrt(1 - z**2) * np.cos(angle)]) / anisotropy
    )
    return rays / np.linalg.norm(rays, axis=1, keepdims=True)


def planar_rays(count):
    angle = 2 * np.pi * np.arange(count) / count
    return np.transpose([np.sin(angle), np.cos(angle)])


def star_distances(labels, rays, grid):
    sampled = labels[tuple(slice(None, None, step) for step in grid)]
    result = np.zeros((len(rays), *sampled.shape), "float32")
    for ray, distances in zip(rays, result, strict=True):
        going = np.argwhere(sampled)
        m = 0
        while len(going):
            m += 1
            # Rounding to 10 digits lets sin(30 degrees) be a tie.
            offset = np.round(m * ray, 10)
            at = np.rint(going * grid + offset).astype(int)
            inside = ((at >= 0) & (at < labels.shape)).all(axis=1)
            inside[inside] = labels[tuple(at[inside].T)] == sampled[tuple(going[inside].T)]
            length = m - 1 + 0.5 / np.abs(ray).max() if labels.ndim == 2 else np.linalg.norm(np.rint(offset))
            distances[tuple(going[~inside].T)] = length
            going = going[inside]
    return result


@pytest.mark.parametrize(
    ("shape", "settings", "rays", "grid", "options"),
    [
        ((31, 45), "", planar_rays(32), (1, 1), ()),
        ((31, 45), "rays=12 grid=2", planar_rays(12), (2, 2), ()),
        ((9, 21, 23), "rays=17 grid=1,2,4 anisotropy=2,1,1", golden_spiral(17, (2, 1, 1)), (1, 2, 4), ()),
        ((500, 510), "rays=3 grid=4", planar_rays(3), (4, 4), LITTLE_MEMORY),
    ],
)
def test_star_distances(voxkiln, shape, settings, rays, grid, options):
    """Large ids stay apart, ties round to even, lengths are of whole offsets, and grids round up."""
    labels = touching_labels(shape)
    labels[..., 90::90, :] = labels[..., 90::90] = 0
    write_stack("in.tif", labels, SPACING)
    found = voxkiln.result("in.tif", *options, steps=[f"star_distances {settings}"])
    expected = star_distances(labels, rays, grid)
    assert_same(found[0] if len(shape) == 3 else found[0, :, 0], expected)
    spacing = voxkiln.info("result.ome.tif")["spacing_um"][-len(shape) :]
    assert_spacing(spacing, list(np.multiply(SPACING[-len(shape) :], grid)))


def test_star_distances_of_each_channel_and_time_point(voxkiln):
    masks = blobs((2, 2, 4, 9, 11), 0.5)
    write_stack("in.tif", masks)
    found = voxkiln.result("in.tif", steps=["label", "star_distances rays=4"])
    for t, c in np.ndindex(2, 2):
        expected = star_distances(ndimage.label(masks[t, c])[0], golden_spiral(4, 1), (1, 1, 1))
        assert_same(found[t, 4 * c : 4 * c + 4], expected)


@pytest.mark.parametrize("shape", [(5, 100, 110), (230, 240)])
def test_object_probability(apply, shape):
    labels = touching_labels(shape)
    expected = np.zeros(shape)
    for label in np.unique(labels)[1:]:
        depth = ndimage.distance_transform_edt(labels == label, SPACING[-len(shape) :])
        expected += depth / depth.max()
    whole = apply(labels, "object_probability")
    np.testing.assert_allclose(whole, expected, rtol=1e-6)
    assert_same(apply(labels, "object_probability", options=LITTLE_MEMORY), whole)
