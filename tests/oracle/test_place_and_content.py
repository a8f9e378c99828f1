"""What steps do with a stack's place, time, content, optics and recorded region."""

from pathlib import Path

import numpy as np
import pytest
import tifffile
from scipy import ndimage
from support import BAD_USAGE, DATA, SPACING, assert_close, assert_same, noise, read_table, write_stack

needs_data = pytest.mark.skipif(DATA is None, reason="VOXKILN_TEST_DATA is not set")
BOX_SPACING = (1.5, 0.5, 0.5)
SLAB_SPACING = (0.4, 0.104, 0.104)


def four_boxes():
    """Of 90 um3 each."""
    mask = np.zeros((8, 24, 40), "uint8")
    for box in range(4):
        mask[2:6, 6:16, 10 * box + 2 : 10 * box + 8] = 1
    return mask


def even_slab():
    random = np.random.default_rng(0)
    shape = (40, 48, 32)
    return (random.poisson(20, shape) + random.normal(100, 2, shape)).round().astype("uint16")


@pytest.mark.parametrize(
    "step", ["threshold", "threshold value=9", "label", "normalize", "gaussian", "distance"]
)
@pytest.mark.parametrize("dtype", ["uint16", "int16", "uint32"])
def test_other_channels_keep_their_values(apply, step, dtype):
    voxels = noise((2, 5, 20, 30), dtype)
    voxels[0] = voxels[0] > voxels[0].mean()
    np.testing.assert_array_equal(apply(voxels, f"{step} channels=0")[1], voxels[1])


@pytest.mark.parametrize(
    "step", ["isotropic", "zoom factor=2", "rotate angle=30", "shift offset=0.5", "bin size=2"]
)
@pytest.mark.parametrize(("first", "values"), [("label", range(5)), ("threshold value=0", range(2))])
def test_labels_and_masks_are_never_blended(apply, step, first, values):
    assert list(np.unique(apply(four_boxes(), first, step, spacing=BOX_SPACING))) == list(values)


@pytest.mark.parametrize("step", ["isotropic", "isotropic dtype=same", "zoom factor=2 dtype=same"])
def test_resampled_labels_keep_their_volumes(table, step):
    found = table(four_boxes(), "label", step, "measure", spacing=BOX_SPACING)
    assert list(found["volume_um3"]) == pytest.approx([90] * 4)


def test_a_side_view_has_areas(table):
    found = table(four_boxes(), "project axis=y", "label", "measure", spacing=BOX_SPACING)
    assert list(found["area_um2"]) == pytest.approx([18] * 4)


@pytest.mark.parametrize(
    "step", ["crop box=1:,4:,2:", "zoom factor=2 interpolation=nearest", "bin size=2", "pad width=3"]
)
def test_positions_stay(table, step):
    found = table(four_boxes(), step, "label", "measure", spacing=BOX_SPACING)
    assert list(found["x_um"]) == pytest.approx([2.25, 7.25, 12.25, 17.25])
    assert list(found["y_um"]) == list(found["z_um"]) == pytest.approx([5.25] * 4)
    z, y, x = np.indices((40, 44, 40))
    spot = 1000 * np.exp(-((z - 20.5) ** 2 + (y - 22.5) ** 2 + (x - 20.5) ** 2) / 18).astype("float32")
    found = table(spot, step, "spots sigma=2 threshold=20", spacing=BOX_SPACING)
    assert [found[axis + "_um"].item() for axis in "zyx"] == pytest.approx([30.75, 11.25, 10.25], abs=0.01)


def test_positions_in_the_files_frame(table):
    options = ("--set", "origin=100,200,300")
    found = table(four_boxes(), "crop box=1:,4:,2:", "label", "measure", spacing=BOX_SPACING, options=options)
    assert [found[f"world_{axis}_um"][0] for axis in "zyx"] == pytest.approx([105.25, 205.25, 302.25])


def test_stacks_on_different_grids(voxkiln):
    voxels = write_stack("in.tif", noise((4, 10, 12)), SPACING)
    write_stack("other.tif", voxels[0, 0], (2, 1, 0.5))
    refused = ("run", "in.tif", "out.tif", "--step", "subtract other=other.tif")
    voxkiln.fails(BAD_USAGE, *refused, saying=["another voxel size", "resample"])
    assert not voxkiln.result("in.tif", steps=["subtract other=other.tif align=index"]).any()
    found = voxkiln.result("in.tif", steps=["resample input=other.tif like=source"])[0, 0]
    places = np.indices(found.shape) * np.array([1, 0.5, 0.5])[:, None, None, None]
    assert_close(found, ndimage.map_coordinates(voxels[0, 0].astype(float), places, order=1), voxels)
    moved = ["crop box=:,:,:6 id=left", "crop input=source box=:,:,6:", "subtract other=left"]
    voxkiln.fails(
        BAD_USAGE, "run", "in.tif", "out.tif", *(f"--step={step}" for step in moved), saying="lies elsewhere"
    )


def test_bins_in_micrometres(apply):
    assert apply(noise((12, 12, 12)), "bin size=0.4um", spacing=(0.2, 0.2, 0.2)).shape == (6, 6, 6)


def test_labels_of_one_time_point_in_a_time_lapse(voxkiln):
    write_stack("mask.tif", four_boxes(), BOX_SPACING)
    timed = {"TimeIncrement": 30.0, "TimeIncrementUnit": "s"}
    series = write_stack("series.tif", noise((3, 1, 8, 24, 40)), BOX_SPACING, metadata=timed)
    voxkiln("run", "mask.tif", "out.csv", "--step", "label", "--step", "measure intensity=series.tif")
    found = read_table("out.csv")
    labels = ndimage.label(four_boxes())[0]
    assert list(found["mean"]) == pytest.approx(
        np.ravel([ndimage.mean(at[0], labels, [1, 2, 3, 4]) for at in series])
    )
    assert list(found)[-1] == "t_s"
    assert list(found["t_s"]) == [0] * 4 + [30] * 4 + [60] * 4


@needs_data
def test_one_nan_changes_no_count(table):
    voxels = tifffile.imread(DATA / "nuclei.tif").astype("float32")
    options = ("--pipeline", "count-nuclei")
    whole = table(voxels, options=options, spacing=(1, 1, 1))
    voxels[18, 60, 60] = np.nan
    found = table(voxels, options=options, spacing=(1, 1, 1))
    assert len(found["label"]) == len(whole["label"])
    assert np.isfinite(found["mean"]).all()


@pytest.mark.parametrize(
    "step",
    [
        "tv weight=20",
        "threshold method=local sigma=4",
        "threshold",
        "normalize",
        "richardson_lucy model=gaussian sigma=1 iterations=5",
        "wiener model=gaussian sigma=1",
    ],
)
def test_one_nan_stays_one_voxel(apply, step):
    voxels = ndimage.gaussian_filter(noise((12, 40, 40)).astype("float32"), 2)
    whole = apply(voxels, step).astype(float)
    voxels[6, 20, 20] = np.nan
    found = apply(voxels, step).astype(float)
    found[6, 20, 20] = whole[6, 20, 20]
    assert np.isfinite(found).all()
    assert np.mean(np.abs(found - whole) > 0.01 * np.ptp(whole)) < 0.001


def test_empty_corners_are_not_data(table):
    slab = even_slab()
    assert len(table(slab, "deskew angle=31.8", "spots", spacing=SLAB_SPACING)["spot"]) == 0
    found = table(slab, "deskew angle=31.8", "statistics", spacing=SLAB_SPACING)
    assert found["mean"].item() == pytest.approx(slab.mean(), rel=0.002)
    assert found["min"].item() >= slab.min()


@pytest.mark.parametrize("name", ["straight.ome.tif", "straight.ome.zarr"])
def test_an_export_remembers_its_empty_corners(voxkiln, name):
    write_stack("in.tif", even_slab(), SLAB_SPACING)
    voxkiln("run", "in.tif", name, "--step", "deskew angle=31.8")
    voxkiln("run", name, "out.csv", "--step", "statistics")
    assert read_table("out.csv")["min"].item() >= even_slab().min()


def test_optics_fill_in_each_channels_settings(voxkiln):
    write_stack("in.tif", noise((2, 8, 24, 24)), (0.2, 0.08, 0.08))
    optics = ("--set", "na=1.2", "--set", "immersion_index=1.33", "--set", "emission=450nm,650nm")
    found = voxkiln.result("in.tif", *optics, steps=["wiener"])
    typed = voxkiln.result(
        "in.tif", steps=["wiener na=1.2 immersion_index=1.33 wavelength=0.45 wavelength@1=0.65"]
    )
    assert_same(found, typed)
    assert_same(voxkiln.result("in.tif", *optics, steps=["wiener wavelength=0.45"])[:, 0], typed[:, 0])


def test_significant_bits_tell_a_saturated_bead(voxkiln):
    z, y, x = np.indices((31, 41, 90))
    beads = sum(
        height * np.exp(-((z - 15) ** 2 + (y - 20) ** 2 + (x - place) ** 2) / 8)
        for height, place in [(3000, 22), (9000, 66)]
    )
    write_stack("in.tif", np.minimum(beads + 100, 4095).astype("uint16"), (0.1, 0.1, 0.1))
    for bits, saturated in [(16, 0), (12, 1)]:
        voxkiln("run", "in.tif", f"{bits}.csv", "--step", "bead_widths", "--set", f"significant_bits={bits}")
        assert Path(f"{bits}.csv").read_text().count("saturated") == saturated


def test_an_exported_crop_is_resampled_back_onto_its_source(voxkiln):
    voxels = write_stack("in.tif", noise((4, 10, 12)), SPACING)
    voxkiln("run", "in.tif", "part.ome.tif", "--crop", "1:3,2:6,8:12")
    found = voxkiln.result("in.tif", steps=["resample input=part.ome.tif like=source"])
    np.testing.assert_array_equal(found[..., 1:3, 2:6, 8:12], voxels[..., 1:3, 2:6, 8:12])


def test_a_preset_gives_way_to_the_stacks_optics(voxkiln):
    write_stack("in.tif", even_slab()[:12, :16, :16], SLAB_SPACING)
    options = ("--pipeline", "deskew-deconvolve", "--set", "na=0.9", "--crop", "0:1,0:1,0:1")
    assert "optics give na=0.9" in voxkiln("run", "in.tif", "out.tif", *options).stderr


@pytest.mark.parametrize(
    ("step", "is_told"),
    [
        *((step, True) for step in ["gaussian", "tophat", "bleach_correction", "nuclei", "spots"]),
        *((step, False) for step in ["gaussian input=source", "median", "zoom factor=2", "distance"]),
        ("expression formula=a", False),
    ],
)
def test_a_step_that_takes_labels_for_brightness_says_so(voxkiln, step, is_told):
    write_stack("in.tif", four_boxes(), BOX_SPACING)
    output = "out.csv" if step == "spots" else "out.ome.tif"
    told = voxkiln("run", "in.tif", output, "--step", "label", "--step", step).stderr
    assert ("the input holds labels" in told) == is_told


@pytest.mark.parametrize(("spacing", "is_told"), [((None, None, None), True), (BOX_SPACING, False)])
def test_nuclei_says_what_it_assumes_of_an_unknown_voxel_size(voxkiln, spacing, is_told):
    write_stack("in.tif", four_boxes() * 200, spacing)
    told = voxkiln("run", "in.tif", "out.ome.tif", "--step", "nuclei").stderr
    assert ("the planes count as one pixel apart" in told) == is_told
