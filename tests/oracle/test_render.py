"""`voxkiln render`, against NumPy's maximum and SciPy's interpolation."""

import numpy as np
import pytest
from scipy import ndimage
from skimage.io import imread
from support import BAD_USAGE, FAILED, noise, write_stack


@pytest.fixture
def render(voxkiln):
    def run(voxels, *options, spacing=(1, 1, 1)):
        write_stack("in.tif", voxels, spacing)
        voxkiln("render", "in.tif", "out.png", "--overwrite", *options)
        return imread("out.png")

    return run


def shades(projection, low=0, high=65535, gamma=1):
    return 255 * np.clip((projection.astype(float) - low) / (high - low), 0, 1) ** gamma


def assert_shades(picture, expected, tolerance=0.51):
    assert picture.shape == expected.shape
    np.testing.assert_allclose(picture, expected, rtol=0, atol=tolerance)


def test_a_view_along_an_axis_is_the_maximum_along_it(render):
    voxels = noise((4, 7, 10))
    full = ["--contrast", "0:65535"]
    assert_shades(render(voxels, *full)[..., 0], shades(voxels.max(0)))
    assert_shades(render(voxels, *full, "--azimuth", 90)[..., 1], shades(voxels.max(2).T))
    assert_shades(render(voxels, *full, "--azimuth", 180)[..., 2], shades(voxels.max(0)[:, ::-1]))
    assert_shades(render(voxels, *full, "--elevation", 90)[..., 0], shades(voxels.max(1)[::-1]))
    thick = render(voxels, *full, "--azimuth", 90, "--nearest", "--gamma", 2, spacing=(1.5, 0.5, 0.5))
    assert_shades(thick[..., 0], shades(voxels.max(2).T.repeat(3, 1), gamma=2))


@pytest.mark.parametrize("perspective", [0, 40])
def test_an_oblique_view(render, perspective):
    grid = np.indices((12, 30, 36)) * np.reshape([2, 1, 1], (3, 1, 1, 1))
    blobs = [((9, 10, 12), 60000), ((14, 19, 25), 40000)]
    voxels = sum(peak * np.exp(-((grid.T - centre) ** 2).sum(-1).T / 18) for centre, peak in blobs).astype(
        "uint16"
    )
    angles = ["--azimuth", 30, "--elevation", 20, "--perspective", perspective]
    picture = render(voxels, "--contrast", "0:65535", *angles, spacing=(2, 1, 1))[..., 0]

    a, e = np.radians([30, 20])
    level, right = np.array([np.cos(a), 0, -np.sin(a)]), np.array([np.sin(a), 0, np.cos(a)])
    forward, down = np.cos(e) * level + [0, np.sin(e), 0], [0, np.cos(e), 0] - np.sin(e) * level
    row, column = (np.indices(picture.shape).T - (np.array(picture.shape) - 1) / 2).T[..., None, None]
    offset = row * down + column * right
    nearness = np.sin(np.radians(perspective / 2)) / np.linalg.norm([12, 15, 18])
    direction = (forward + nearness * offset) / [2, 1, 1]
    half_voxel = direction * 0.5 / np.abs(direction).max(-1, keepdims=True)
    middle = (np.array(voxels.shape) - 1) / 2
    points = middle + offset / [2, 1, 1] + np.arange(-50, 50, 0.1)[:, None] * half_voxel
    inside = (np.abs(points - middle) <= middle + 0.5).all(-1)
    samples = ndimage.map_coordinates(
        voxels.astype(float), np.moveaxis(points, -1, 0), order=1, mode="nearest"
    )
    # Steps of half a voxel give one of these maxima, by where they start.
    maxima = shades((samples * inside).reshape(*picture.shape, -1, 10).max(-2))
    assert picture.max() > 200
    assert (picture >= maxima.min(-1) - 1).all()
    assert (picture <= maxima.max(-1) + 1).all()


def test_one_bright_voxel_in_a_deep_stack_shows_in_a_small_picture_under_any_memory_limit(render):
    voxels = np.zeros((1500, 40, 40), "uint16")
    voxels[1201, 21, 6] = 900
    expected = np.zeros((10, 10))
    expected[5, 1] = 255
    for options in [], ["--memory", "1M"]:
        assert_shades(render(voxels, "--size", 10, *options)[..., 0], expected)


def test_channels_time_and_steps(render):
    voxels = noise((2, 2, 3, 6, 8))
    picture = render(voxels, "--time", 1, "--contrast", "0:65535,20000:50000", "--step", "flip axes=x")
    magenta, green = voxels[1].max(1)[..., ::-1]
    assert_shades(picture, np.dstack([shades(magenta), shades(green, 20000, 50000), shades(magenta)]))
    alone = voxels[0, 1].max(0)
    assert_shades(render(voxels, "--channels", 1)[..., 1], shades(alone, alone.min(), alone.max()))


def test_a_turntable(voxkiln, tmp_path):
    voxels = write_stack("in.tif", noise((4, 5, 6)))[0, 0]
    voxkiln("render", "in.tif", "spin é.PNG", "--frames", 12, "--contrast", "0:65535")
    names = sorted(path.name for path in tmp_path.glob("*.PNG"))
    assert names == [f"spin é-{frame:02}.PNG" for frame in range(12)]
    assert_shades(imread(names[3])[..., 0], np.pad(shades(voxels.max(2).T), [(0, 0), (2, 2)]))
    voxkiln.fails(FAILED, "render", "in.tif", "spin é.PNG", "--frames", 12, saying="--overwrite")


@pytest.mark.parametrize(
    ("arguments", "saying"),
    [
        (["out.jpg"], ".png"),
        (["out.png", "--gamma", "0,5"], "point"),
        (["out.png", "--contrast", "5:5"], "lower number"),
        (["out.png", "--contrast", "0:1,0:2"], "each channel"),
        (["out.png", "--channels", "1"], "channel"),
        (["out.png", "--size", "99999"], "8192"),
        (["out.png", "--step", "statistics"], "table"),
    ],
)
def test_refusals(voxkiln, arguments, saying):
    write_stack("in.tif", noise((2, 3, 4)))
    voxkiln.fails(BAD_USAGE, "render", "in.tif", *arguments, saying=saying)
