"""The geometric operations, through the command line, against SciPy and NumPy."""

import json

import numpy as np
import pytest
from scipy import ndimage
from scipy.spatial.transform import Rotation
from support import BAD_USAGE, DATA, assert_close, assert_same, assert_spacing, noise, write_stack

# Ours extend the grid before they interpolate.
SCIPY_MODES = {
    "constant": "grid-constant",
    "wrap": "grid-wrap",
    "reflect": "reflect",
    "mirror": "mirror",
    "nearest": "nearest",
}
NUMPY_MODES = {
    "constant": "constant",
    "wrap": "wrap",
    "reflect": "symmetric",
    "mirror": "reflect",
    "nearest": "edge",
}
ORDERS = {"nearest": 0, "linear": 1, "cubic": 3}
STACK = noise((15, 23, 35))
FLOATS = STACK.astype(float)
SPACING = np.array([2, 0.5, 0.25])
OBLIQUE = np.array(
    [[0.913, 0.207, -0.051, -1.2345], [-0.311, 1.103, 0.157, -2.7183], [0.107, -0.419, 0.873, 3.1416]]
)


def listed(numbers):
    return ",".join(str(float(number)) for number in np.ravel(numbers))


def turned(voxels, degrees, axis, spacing, centre=None):
    centre = (np.array(voxels.shape) - 1) / 2 if centre is None else np.array(centre)
    turn = Rotation.from_rotvec(np.radians(degrees) * np.array(axis) / np.linalg.norm(axis)).as_matrix()
    matrix = np.diag(1 / np.array(spacing)) @ turn.T @ np.diag(spacing)
    return ndimage.affine_transform(
        voxels.astype(float), matrix, centre - matrix @ centre, order=1, mode="grid-constant"
    )


@pytest.mark.parametrize("mode", SCIPY_MODES)
@pytest.mark.parametrize("interpolation", ORDERS)
def test_affine(apply, interpolation, mode):
    result = apply(
        STACK,
        f"affine matrix={listed(OBLIQUE)} shape=17,20,40 interpolation={interpolation} mode={mode} cval=900",
    )
    expected = ndimage.affine_transform(
        FLOATS,
        OBLIQUE,
        output_shape=(17, 20, 40),
        order=ORDERS[interpolation],
        mode=SCIPY_MODES[mode],
        cval=900,
    )
    assert result.dtype == ("uint16" if interpolation == "nearest" else "float32")
    assert_close(result, expected, STACK)


def test_shift_in_voxels_and_micrometres(apply):
    expected = ndimage.shift(FLOATS, (0.5, -3, 5.2), order=1, mode="grid-constant")
    assert_close(apply(STACK, "shift offset=0.5,-3,5.2"), expected, STACK)
    assert_close(apply(STACK, "shift offset=1,-1.5,1.3um"), expected, STACK)


def test_a_plane_is_shifted_in_2d(apply):
    expected = ndimage.shift(FLOATS[0], 2.3, order=3, mode="grid-constant")
    assert_close(apply(STACK[0], "shift offset=2.3 interpolation=cubic"), expected, STACK)


@pytest.mark.parametrize("expand", [False, True])
def test_rotation_has_the_centre_and_sense_of_scipys(apply, expand):
    expected = ndimage.rotate(FLOATS, 31, axes=(1, 2), reshape=expand, order=1, mode="grid-constant")
    assert_close(apply(STACK, f"rotate angle=31 expand={expand}", spacing=(2, 0.5, 0.5)), expected, STACK)


def test_rotation_is_in_physical_space(apply):
    assert_close(apply(STACK, "rotate angle=-20 axis=x"), turned(STACK, -20, (0, 0, 1), SPACING), STACK)
    expected = turned(STACK, 50, (1, -2, 3), SPACING, (3, 10, 20))
    assert_close(apply(STACK, "rotate angle=50 direction=1,-2,3 center=3,10,20"), expected, STACK)


def test_isotropic(voxkiln, apply):
    expected = ndimage.zoom(FLOATS, (8, 2, 1), order=1, mode="nearest", grid_mode=True)
    assert_close(apply(STACK, "isotropic"), expected, STACK)
    assert_spacing(voxkiln.info("result.ome.tif")["spacing_um"], [0.25] * 3)


def test_enlarging_does_not_darken_the_faces(apply):
    flat = np.full((3, 4, 5), 1000, "uint16")
    assert_close(apply(flat, "zoom factor=3"), np.full((9, 12, 15), 1000), flat)


def test_bin(voxkiln, apply):
    blocks = STACK[:14, :21, :32].reshape(7, 2, 7, 3, 8, 4)
    assert_same(apply(STACK, "bin size=2,3,4 method=sum dtype=uint32"), blocks.sum((1, 3, 5), "uint32"))
    assert_close(apply(STACK, "bin size=2,3,4"), blocks.mean((1, 3, 5)), STACK)
    assert_spacing(voxkiln.info("result.ome.tif")["spacing_um"], [4, 1.5, 1])


def test_crop_flip_and_transpose(voxkiln, apply):
    assert_same(apply(STACK, "crop box=2:9,:11,30:"), STACK[2:9, :11, 30:])
    assert_same(apply(STACK, "flip axes=zx"), STACK[::-1, :, ::-1])
    assert_same(apply(STACK, "transpose order=yxz"), STACK.transpose(1, 2, 0))
    assert_spacing(voxkiln.info("result.ome.tif")["spacing_um"], [0.5, 0.25, 2])


@pytest.mark.parametrize("mode", NUMPY_MODES)
def test_pad(apply, mode):
    expected = np.pad(STACK, [(1, 14), (0, 2), (3, 0)], NUMPY_MODES[mode])
    assert_same(apply(STACK, f"pad width=1,0,3 after=14,2,0 mode={mode}"), expected)


def test_pad_to_shape_keeps_the_centre(apply):
    assert_same(apply(STACK, "pad_to_shape shape=18,10,35"), np.pad(STACK[:, 6:16], [(2, 1), (0, 0), (0, 0)]))
    assert_same(apply(STACK, "pad_to_shape"), np.pad(STACK, [(1, 0), (5, 4), (15, 14)]))


@pytest.mark.parametrize(("mode", "dtype"), [("constant", "float32"), ("wrap", "float64")])
def test_map_coordinates_interpolates_integer_voxels(apply, mode, dtype):
    places = np.random.default_rng(1).uniform(-5, 30, (3, 1, 6, 200)).astype(dtype)
    for axis, values in zip("zyx", places, strict=True):
        write_stack(f"{axis}.tif", values)
    expected = ndimage.map_coordinates(FLOATS, places, order=1, mode=SCIPY_MODES[mode])
    assert_close(apply(STACK, f"map_coordinates z=z.tif y=y.tif x=x.tif mode={mode}"), expected, STACK)


def test_geometric_transform_takes_commas_and_needs_no_shape(apply):
    def mapping(index):
        z, y, x = index
        return z, y + 2 * np.sin(x / 5), max(x, y) * 0.9 + np.arctan2(z, 3) + (x % 4) ** 1.5

    step = "geometric_transform y='y + 2*sin(x/5)' x='max(x, y)*0.9 + atan2(z, 3) + (x % 4)^1.5'"
    expected = ndimage.geometric_transform(FLOATS, mapping, order=1, mode="grid-constant")
    assert_close(apply(STACK, step), expected, STACK)


def test_storage_changes_no_bit(voxkiln, apply):
    step = "rotate angle=20 axis=y"
    plain = apply(STACK, step, options=["--storage", "buffer"])
    assert_same(apply(STACK, step, options=["--storage", "image"]), plain)
    voxkiln.fails(BAD_USAGE, "run", "in.tif", "out.tif", "--storage", "disk", saying="auto, buffer or image")


def test_the_storage_preference_yields_to_the_option(voxkiln):
    write_stack("in.tif", noise((2, 70000)))
    folder = voxkiln.home / ".config" / "voxkiln"
    folder.mkdir(parents=True)
    (folder / "preferences.json").write_text(json.dumps({"version": 1, "storage": "image"}))
    command = ["run", "in.tif", "out.tif", "--overwrite", "--step", "flip"]
    assert "in place of images" in voxkiln(*command).stderr
    assert "in place of images" not in voxkiln(*command, "--storage", "auto").stderr


@pytest.mark.skipif(DATA is None, reason="VOXKILN_TEST_DATA is not set")
def test_a_real_stack(voxkiln):
    path = DATA / "nuclei.tif"
    voxels = voxkiln.result(path)[0, 0]
    spacing = voxkiln.info(path)["spacing_um"]

    def after(step, *options):
        return voxkiln.result(path, *options, steps=[step])[0, 0]

    whole = after("rotate angle=12 direction=3,1,1")
    assert_close(whole, turned(voxels, 12, (3, 1, 1), spacing), voxels)
    assert_same(after("rotate angle=12 direction=3,1,1", "--memory", "2M"), whole)
    assert_close(
        after("shift offset=0.4"),
        ndimage.shift(voxels.astype(float), 0.4, order=1, mode="grid-constant"),
        voxels,
    )
    assert_same(after("transpose order=xzy"), voxels.transpose(2, 0, 1))
