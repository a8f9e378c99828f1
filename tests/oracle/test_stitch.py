"""`stitch`, on tiles that are cut from one specimen."""

from pathlib import Path

import numpy as np
import pytest
import tifffile
import zarr
from aligning import Camera, blobs, column, find_shifts, real_file, real_specimen, shifts_in, view
from scipy import ndimage
from support import BAD_USAGE, assert_same, read_table

VOXEL = np.array([1, 0.5, 0.5])
TILE = (12, 80, 96)
PLANNED = np.array([[0, 64 * row, 77 * along] for row in range(3) for along in range(3)], float)
MARGIN = np.array([2, 6, 6])


def errors_of_stage(whole):
    errors = np.random.default_rng(5).uniform(-1, 1, PLANNED.shape) * [1.4, 4, 4]
    errors[0] = 0
    return np.round(errors) if whole else errors


def metadata_of(tile, place):
    sizes = {f"PhysicalSize{axis}": step for axis, step in zip("ZYX", VOXEL, strict=True)}
    planes = int(np.prod(tile.shape[:-2]))
    position = {
        f"Position{axis}": [1000 + at] * planes for axis, at in zip("YX", (place * VOXEL)[1:], strict=True)
    }
    units = {f"Position{axis}Unit": ["µm"] * planes for axis in "YX"}
    return {"axes": "TCZYX"[-tile.ndim :], **sizes, "Plane": position | units}


def write_series(tiles, places=PLANNED):
    with tifffile.TiffWriter("in.ome.tif", ome=True) as file:
        for tile, place in zip(tiles, places, strict=True):
            file.write(tile, photometric="minisblack", metadata=metadata_of(tile, place))


@pytest.fixture(scope="module")
def specimen():
    return np.round(100 + 5000 * blobs((16, 222, 264), 4000, 1.5)).astype("uint16")


@pytest.fixture
def exact(specimen):
    """Tiles without noise at whole voxels, and the mosaic that they make."""
    boxes = [
        tuple(slice(start, start + length) for start, length in zip(corner, TILE, strict=True))
        for corner in (PLANNED + errors_of_stage(True) + MARGIN).astype(int)
    ]
    mosaic = np.zeros_like(specimen)
    for box in boxes:
        mosaic[box] = specimen[box]
    return [specimen[box] for box in boxes], mosaic[ndimage.find_objects((mosaic > 0).astype(int))[0]]


def test_known_offsets_of_real_voxels_are_found(voxkiln):
    specimen = ndimage.zoom(real_specimen()[10:27], (1, 1.9, 2), order=1)
    errors, camera = errors_of_stage(False), Camera(TILE[1:], 200)
    y, x = np.indices(TILE[1:])
    # As steep as in a tile of 512 pixels whose corners are 30% darker.
    vignette = 1 - 0.03 * ((y / 40 - 1) ** 2 + (x / 48 - 1) ** 2)
    write_series([camera(vignette * view(specimen, corner, TILE)) for corner in PLANNED + errors + MARGIN])
    rows, _ = find_shifts(voxkiln, "in.ome.tif", "stitch")
    # Where the mosaic lies as a whole is a matter of choice.
    misses = shifts_in(rows) - errors
    np.testing.assert_allclose(misses - misses.mean(axis=0), 0, atol=0.3)
    assert column(rows, "matched").all()


def test_the_mosaic_is_the_specimen_however_it_is_computed(voxkiln, exact):
    tiles, mosaic = exact
    write_series(tiles)
    assert_same(voxkiln.result("in.ome.tif", steps=["stitch"])[0, 0], mosaic)
    first = 1000 + (PLANNED + errors_of_stage(True)).min(axis=0) * VOXEL
    assert voxkiln.info("result.ome.tif")["origin_um"][1:] == pytest.approx(first[1:])
    find_shifts(voxkiln, "in.ome.tif", "stitch")
    saved = "stitch shifts=shifts.csv"
    assert_same(voxkiln.result("in.ome.tif", "--memory", "1M", "--series", "4", steps=[saved])[0, 0], mosaic)
    crop = voxkiln.result("in.ome.tif", "--crop", "3:9,50:140,70:99", steps=[saved])
    assert_same(crop[0, 0], mosaic[3:9, 50:140, 70:99])
    for part in ("2/2", "1/2"):
        voxkiln("run", "in.ome.tif", "parts.ome.zarr", "--step", "stitch", "--part", part)
    assert_same(zarr.open("parts.ome.zarr", "r")["0"][...].reshape(mosaic.shape), mosaic)
    voxkiln("run", "in.ome.tif", "out.csv", "--step", saved, "--step", "statistics")
    assert read_table("out.csv")["mean"] == pytest.approx(mosaic[mosaic > 0].mean())


def test_seams_fade_from_one_tile_to_the_other_in_every_frame(voxkiln):
    levels = np.array([[100, 200], [300, 400]])[:, :, None, None, None]
    tiles = [np.broadcast_to(levels + step, (2, 2, 1, 20, 30)).astype("float32") for step in (0, 110)]
    write_series(tiles, np.array([[0, 0, 0], [0, 0, 20]]))
    result = voxkiln.result("in.ome.tif", steps=["stitch refine=false"])
    fade = np.interp(np.arange(50), [19, 30], [0, 110])
    np.testing.assert_allclose(result, np.broadcast_to(levels + fade, (2, 2, 1, 20, 50)), rtol=1e-6)


def test_an_empty_tile_keeps_its_stage_position(voxkiln, exact):
    camera = Camera(TILE[1:], 0.05)
    write_series([camera(tile * (number != 5)) for number, tile in enumerate(exact[0])])
    rows, told = find_shifts(voxkiln, "in.ome.tif", "stitch")
    expected = errors_of_stage(True)
    expected[5] = 0
    np.testing.assert_allclose(shifts_in(rows), expected, atol=0.2)
    assert list(np.flatnonzero(column(rows, "matched") == 0)) == [5]
    assert "stays where the stage says" in told


def test_a_link_that_contradicts_the_others_is_dropped(voxkiln, exact):
    tiles = [tile.copy() for tile in exact[0]]
    # Something has moved between two exposures.
    tiles[4][:, 20:60, :30] = np.roll(tiles[4], 7, axis=1)[:, 20:60, :30]
    write_series(tiles)
    rows, _ = find_shifts(voxkiln, "in.ome.tif", "stitch")
    np.testing.assert_allclose(shifts_in(rows), errors_of_stage(True), atol=0.3)


@pytest.mark.parametrize(("mirror", "words"), [([1, 1, -1], "along x"), ([1, -1, -1], "along y and x")])
def test_a_stage_that_runs_the_other_way_is_noticed(voxkiln, exact, mirror, words):
    write_series(exact[0], PLANNED * mirror)
    assert f"runs the other way {words}," in find_shifts(voxkiln, "in.ome.tif", "stitch")[1]
    assert_same(voxkiln.result("in.ome.tif", steps=["stitch shifts=shifts.csv"])[0, 0], exact[1])


@pytest.mark.parametrize(
    "name", ["tile_{0}.tif", "img{0:03}.tif", "scan_r{1}_c{2}.tif", "scan_y{1}_x{2}.tif"]
)
def test_a_folder_is_joined_by_its_stage_positions(voxkiln, exact, name):
    Path("tiles").mkdir()
    for number, tile in enumerate(exact[0]):
        path = Path("tiles", name.format(number, *divmod(number, 3)))
        tifffile.imwrite(
            path, tile, ome=True, photometric="minisblack", metadata=metadata_of(tile, PLANNED[number])
        )
    assert_same(voxkiln.result("tiles", steps=["stitch"])[0, 0], exact[1])


@pytest.mark.parametrize(
    ("settings", "order"),
    [("overlap=20", range(9)), ("order=columns_snake", [0, 3, 6, 7, 4, 1, 2, 5, 8])],
)
def test_a_folder_is_joined_by_a_stated_grid(voxkiln, exact, settings, order):
    Path("tiles").mkdir()
    for number, tile in enumerate(order):
        tifffile.imwrite(
            f"tiles/tile_{number + 5}.tif", exact[0][tile], imagej=True, metadata={"axes": "ZYX"}
        )
    assert_same(voxkiln.result("tiles", steps=[f"stitch grid=3,3 {settings}"])[0, 0], exact[1])
    voxkiln.fails(BAD_USAGE, "run", "tiles", "out.tif", "--step", "stitch", saying="grid=")
    voxkiln.fails(
        BAD_USAGE, "run", "tiles", "out.tif", "--step", "stitch grid=2,4", saying="there are 9 tiles"
    )


def test_mistakes_are_named(voxkiln, exact):
    write_series(exact[0])
    run = ("run", "in.ome.tif", "out.tif", "--step")
    voxkiln.fails(BAD_USAGE, *run, "gaussian", "--step", "stitch", saying="must be the first step")
    voxkiln.fails(BAD_USAGE, *run, "stitch grid=9", saying="rows and of columns")
    Path("few.csv").write_text("tile,dy,dx\n0,0,0\n1,2,3\n")
    voxkiln.fails(BAD_USAGE, *run, "stitch shifts=few.csv", saying="one row for each")


def test_the_real_mosaic_agrees_with_multiview_stitcher(voxkiln):
    rows, told = find_shifts(voxkiln, real_file("two_tiles.czi"), "stitch")
    np.testing.assert_allclose(shifts_in(rows), [[0, 0, 0], [0, -1.6, -7.0]], atol=0.2)
    assert "without blending" not in told


def test_a_missing_voxel_is_filled_in_by_the_neighbour_or_stays_missing(voxkiln):
    tiles = np.full((2, 1, 20, 30), 5, "float32")
    tiles[:, 0, 7] = np.nan
    tiles[1, 0, 7, :5] = tiles[0, 0, 7, 25:] = 5
    write_series(tiles, np.array([[0, 0, 0], [0, 0, 20]]))
    expected = np.full((20, 50), 5, "float32")
    expected[7, :20] = expected[7, 30:] = np.nan
    assert_same(voxkiln.result("in.ome.tif", steps=["stitch refine=false"])[0, 0, 0], expected)


def test_featureless_tiles_stay_where_the_stage_says(voxkiln):
    rows, told = find_shifts(voxkiln, real_file("tiles_tzc.lif"), "stitch")
    assert not shifts_in(rows).any()
    assert "no tile matches" in told


def test_groups_that_do_not_match_each_other_are_told(voxkiln, exact):
    write_series([tile * (number % 3 != 1) for number, tile in enumerate(exact[0])])
    rows, told = find_shifts(voxkiln, "in.ome.tif", "stitch")
    assert "2 separate groups" in told
    right = errors_of_stage(True)[2::3]
    np.testing.assert_allclose(shifts_in(rows)[2::3], right - right.mean(axis=0), atol=0.1)


def test_a_batch_writes_a_mosaic_once(voxkiln, exact):
    write_series(exact[0])
    voxkiln("batch", "in.ome.tif", "results", "--step", "stitch")
    (result,) = Path("results").glob("*.tif")
    assert_same(tifffile.imread(result), exact[1])
