"""Balls, the rolling ball and ridges, against SciPy, scikit-image and geometry."""

import numpy as np
import pytest
from scipy import ndimage
from skimage import morphology, restoration
from support import BAD_USAGE, DTYPES, SPACING, assert_same, noise, write_stack

budgets = pytest.mark.parametrize("options", [(), ("--memory", "300K")], ids=["whole", "tiled"])
STACK = noise((12, 50, 70))
MORPHOLOGY = {
    "minimum": ndimage.minimum_filter,
    "maximum": ndimage.maximum_filter,
    "opening": ndimage.grey_opening,
    "closing": ndimage.grey_closing,
    "tophat": ndimage.white_tophat,
    "tophat background=bright": ndimage.black_tophat,
}


def ball(radius, spacing):
    reach = (radius / np.array(spacing) + 1e-9).astype(int)
    places = (np.moveaxis(np.indices(2 * reach + 1), 0, -1) - reach) * spacing
    return np.linalg.norm(places, axis=-1) <= radius + 1e-9


@budgets
@pytest.mark.parametrize("step", MORPHOLOGY)
def test_a_ball_of_size_7_reaches_3_voxels(apply, step, options):
    expected = MORPHOLOGY[step](STACK, footprint=morphology.ball(3))
    assert_same(apply(STACK, f"{step} shape=ball size=7", options=options), expected)


@pytest.mark.parametrize("mode", ["mirror", "nearest", "wrap", "constant"])
def test_a_ball_at_every_border(apply, mode):
    expected = ndimage.grey_closing(STACK, footprint=ball(4, (2, 1, 1)), mode=mode, cval=9)
    step = f"closing shape=ball size=5,9,9 mode={mode} cval=9"
    assert_same(apply(STACK, step, options=("--memory", "300K")), expected)


@pytest.mark.parametrize("dtype", DTYPES)
def test_a_disc_of_every_type(apply, dtype):
    plane = noise((60, 150), dtype)
    expected = ndimage.minimum_filter(plane, footprint=morphology.disk(13))
    assert_same(apply(plane, "minimum shape=ball size=27"), expected)


@pytest.mark.parametrize(
    ("size", "spacing"), [(7, (2, 0.5, 0.5)), (1, (0.3, 0.1, 0.1)), (3.3, SPACING), (2, (0.25, 0.5, 3))]
)
def test_a_ball_in_micrometres_is_round(apply, size, spacing):
    expected = ndimage.maximum_filter(STACK, footprint=ball(size / 2, spacing))
    assert_same(apply(STACK, f"maximum shape=ball size={size}um", spacing=spacing), expected)


def test_a_ball_with_an_even_size_and_a_stride(apply):
    expected = ndimage.maximum_filter(STACK, footprint=ball(2.5, (1, 1, 1)))
    assert_same(apply(STACK, "maximum shape=ball size=6 stride=2"), expected[::2, ::2, ::2])


@pytest.mark.parametrize("name", ["minimum", "maximum"])
def test_nan_spreads_over_the_ball(apply, name):
    voxels = noise((9, 20, 30), "float32")
    expected = MORPHOLOGY[name](voxels, footprint=morphology.ball(2))
    voxels[4, 7, 9] = np.nan
    expected[ndimage.binary_dilation(np.isnan(voxels), morphology.ball(2))] = np.nan
    assert_same(apply(voxels, f"{name} shape=ball size=5"), expected)


@pytest.mark.parametrize("step", ["minimum shape=ball size=2001", "rolling_ball radius=900 in_plane=false"])
def test_a_huge_ball_is_refused(voxkiln, step):
    write_stack("in.tif", np.zeros((120, 150, 150), "uint8"))
    voxkiln.fails(BAD_USAGE, "run", "in.tif", "out.tif", "--step", step, saying="too large")


def uneven(shape, dtype="uint16"):
    """Spots and noise on a slope."""
    random = np.random.default_rng(3)
    spots = ndimage.gaussian_filter(1.0 * (random.random(shape) < 0.003), 2)
    slope = 30 + 0.7 * np.indices(shape)[-1] + 60 * spots / spots.max() + random.normal(0, 3, shape)
    return (slope * (1 if dtype == "uint8" else 37)).astype(dtype)


def rolled(voxels, **ball):
    return np.array([restoration.rolling_ball(plane, **ball) for plane in voxels])


@budgets
@pytest.mark.parametrize(("dtype", "radius"), [("uint8", 25), ("uint16", 50), ("uint16", 4.5)])
def test_the_rolling_ball_is_exact(apply, dtype, radius, options):
    voxels = uneven((3, 70, 90), dtype)
    options = options and ("--memory", "700K")
    background = rolled(voxels, radius=radius)
    assert_same(apply(voxels, f"rolling_ball radius={radius}", options=options), voxels - background)
    assert_same(apply(voxels, f"rolling_ball radius={radius} result=background", options=options), background)


def test_the_rolling_ball_in_3d_and_on_a_bright_background(apply):
    voxels = uneven((9, 30, 40))
    background = restoration.rolling_ball(voxels, radius=5)
    assert_same(apply(voxels, "rolling_ball radius=5 in_plane=false"), voxels - background)
    assert_same(apply(~voxels, "rolling_ball radius=5 in_plane=false background=bright"), voxels - background)


def test_a_rolling_ball_in_micrometres_and_with_a_height(apply):
    voxels = uneven((2, 50, 60), "float32") / 5000
    expected = voxels - rolled(voxels, kernel=restoration.ellipsoid_kernel((17, 33), 0.3))
    np.testing.assert_allclose(apply(voxels, "rolling_ball radius=4um height=0.3"), expected, atol=1e-6)


def test_the_rolling_ball_leaves_out_what_is_missing(apply):
    voxels = uneven((2, 40, 50))
    expected = voxels - rolled(voxels, radius=9)
    padded = apply(voxels, "pad width=0,6,6 mode=constant", "rolling_ball radius=9")
    assert_same(padded, np.pad(expected, [(0, 0), (6, 6), (6, 6)]))
    floats = voxels.astype("float32")
    floats[..., 40:] = np.nan
    found = apply(floats, "rolling_ball radius=9 result=background")
    np.testing.assert_allclose(found[..., :40], rolled(floats[..., :40], radius=9), rtol=1e-6)
    assert np.isnan(found[..., 40:]).all()


def curvatures(voxels, sigma, spacing):
    """Of the negated Hessian in physical space, times sigma squared, the strongest first."""
    steps = np.array(spacing)
    axes = np.eye(voxels.ndim, dtype=int)
    hessian = [
        [
            ndimage.gaussian_filter(voxels.astype(float), sigma / steps, a + b, truncate=8)
            / np.prod(steps ** (a + b))
            for a in axes
        ]
        for b in axes
    ]
    values = np.linalg.eigvalsh(np.moveaxis(hessian, (0, 1), (-2, -1)))
    return np.moveaxis(np.maximum(-values * sigma**2, 0), -1, 0)


@budgets
@pytest.mark.parametrize("background", ["dark", "bright"])
def test_tubeness_in_physical_space(apply, background, options):
    spacing = (1, 0.5, 0.6)
    voxels = ndimage.gaussian_filter(noise((14, 40, 50), "float32"), 1) + 500
    first, second, _ = curvatures(voxels if background == "dark" else -voxels, 1, spacing)
    step = f"ridges sigma=1um background={background}"
    # Squares, because the root magnifies any difference near 0.
    found = apply(voxels, step, spacing=spacing, options=options) ** 2
    np.testing.assert_allclose(found, first * second, atol=0.005 * (first * second).max())
    sheets = apply(voxels, step + " method=sheets", spacing=spacing, options=options)
    np.testing.assert_allclose(sheets, first, atol=0.005 * first.max())


def test_ridges_in_a_plane(apply):
    plane = ndimage.gaussian_filter(noise((60, 70), "float32"), 1)
    expected = curvatures(plane, 2, (1, 1))[0]
    np.testing.assert_allclose(apply(plane, "ridges sigma=2"), expected, atol=0.005 * expected.max())


@pytest.mark.parametrize("direction", [(1, 0, 0), (0, 0, 1), (1, 2, 3)])
def test_a_tube_counts_the_same_in_any_direction_and_a_sheet_not_at_all(apply, direction):
    spacing = (1, 0.25, 0.25)
    places = (np.moveaxis(np.indices((17, 65, 65)), 0, -1) - (8, 32, 32)) * spacing
    along = places @ direction / np.linalg.norm(direction)
    across = (places**2).sum(-1) - along**2
    tube, sheet = (
        apply((20000 + 1000 * np.exp(-squared / 18)).astype("float32"), "ridges", spacing=spacing)[8, 32, 32]
        for squared in [across, along**2]
    )
    # The default sigma is 0.5 um, half a plane. A bell of width w gives w^2 sigma^2 / (w^2 + sigma^2)^2.
    assert tube == pytest.approx(1000 * 9 * 0.25 / 9.25**2, rel=0.03)
    assert sheet < 0.1 * tube
