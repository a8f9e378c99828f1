"""voxkiln.ndimage against SciPy in float64, on seeded random calls.

Each pair of voxel types costs a few kernel builds, so by default there are few types. VOXKILN_TEST_SEEDS=N
runs N seeds for each function, with all types.
"""

import inspect
import os
import warnings

import numpy as np
import pytest
import scipy
import voxkiln
from module_support import assert_close, assert_same, noise
from scipy import ndimage as theirs
from voxkiln import ndimage as ours

pytestmark = [
    pytest.mark.filterwarnings("ignore::voxkiln.Notice", "ignore:It is recommended to use mode"),
    pytest.mark.skipif(np.lib.NumpyVersion(scipy.__version__) < "1.16.0", reason="needs SciPy 1.16"),
]

MORE_SEEDS = int(os.environ.get("VOXKILN_TEST_SEEDS", 0))
SEEDS = range(MORE_SEEDS or 30)
ALL_TYPES = ["uint8", "int8", "uint16", "int16", "uint32", "int32", "int64", "uint64", "float32", "float64"]
TYPES = ALL_TYPES if MORE_SEEDS else ["uint16", "float32"]
MODES = ["reflect", "mirror", "nearest", "wrap", "constant", "grid-mirror", "grid-wrap", "grid-constant"]


class Case:
    """A random input, and random arguments that fit it."""

    def __init__(self, seed, name, ranks=(1, 2, 3, 3, 4, 6), types=TYPES):
        self.random = np.random.default_rng([seed, *name.encode()])
        ndim = self.pick(ranks)
        shape = self.random.integers(1, 14 if ndim < 4 else 5, ndim)
        dtype = np.dtype(self.pick(types))
        narrow = {"int64": "int32", "uint64": "uint32"}.get(dtype.name, dtype.name)
        self.array = self.laid_out(noise(shape, narrow, seed).astype(dtype))
        chosen = self.random.permutation(ndim)[: self.random.integers(1, min(ndim, 3) + 1)]
        self.axes = sorted(chosen.tolist()) if ndim > 3 or self.random.random() < 0.3 else None
        self.count = len(self.axes or shape)

    def pick(self, choices):
        return choices[self.random.integers(len(choices))]

    def laid_out(self, array):
        way = self.pick(["plain", "plain", "fortran", "swapped", "backwards"])
        if way == "swapped":
            return array.astype(array.dtype.newbyteorder())
        return {"plain": array, "fortran": np.asfortranarray(array), "backwards": np.flip(array)}[way]

    def each(self, draw, count=None):
        """One value for all axes, or one for each."""
        return draw() if self.random.random() < 0.4 else [draw() for _ in range(count or self.count)]

    def whole(self, low, high):
        return int(self.random.integers(low, high + 1))

    def origin(self, size):
        return self.whole(-(size // 2), (size - 1) // 2) if self.random.random() < 0.4 else 0

    def border(self, per_axis=False, count=None):
        mode = self.each(lambda: self.pick(MODES), count) if per_axis else self.pick(MODES)
        return {"mode": mode, "cval": self.pick([0, 0, 7, 100])}

    def box(self, per_axis_modes, largest=6):
        size = self.each(lambda: self.whole(1, largest))
        sizes = np.broadcast_to(size, self.count).tolist()
        options = {
            "origin": [self.origin(n) for n in sizes],
            "axes": self.axes,
            **self.border(per_axis_modes),
        }
        return options | ({"size": size} if self.random.random() < 0.7 else {"footprint": np.ones(sizes)})

    def line(self, size):
        return {
            "axis": self.whole(-self.array.ndim, self.array.ndim - 1),
            "origin": self.origin(size),
            **self.border(),
        }

    def sampling(self):
        return {"order": self.pick([0, 1, 3]), **self.border()}

    def real(self, low, high):
        """Often a multiple of a half, which makes ties and lands on edges."""
        value = self.random.uniform(low, high)
        return max(round(2 * value) / 2, low) if self.random.random() < 0.5 else value


def check(name, array, *arguments, exact=False, gain=1, **options):
    """`gain` is the most by which the filter can magnify a voxel."""
    result = getattr(ours, name)(array, *arguments, **options)
    reference = getattr(theirs, name)(array.astype(np.float64), *arguments, **options)
    call = f"{name}({array.dtype}{array.shape}, {arguments}, {options})"
    assert (result.dtype, result.shape) == (np.dtype(array.dtype.name), reference.shape), call
    assert result.flags.c_contiguous
    magnitude = max(np.abs(array.astype(float)).max(), options.get("cval", 0))
    tolerance = 0 if exact else 1e-5 * magnitude * max(gain, 1)
    if array.dtype.kind in "iu":
        reference = reference.clip(np.iinfo(result.dtype).min, np.iinfo(result.dtype).max)
        tolerance += 0 if exact else 0.5
    np.testing.assert_allclose(result.astype(float), reference, rtol=0, atol=tolerance, err_msg=call)


def cases(name, **options):
    return (Case(seed, name, **options) for seed in SEEDS)


@pytest.mark.parametrize("name", ours.__all__)
def test_the_signature_is_scipys(name):
    def listed(function):
        return [
            (each.name, each.kind, each.default) for each in inspect.signature(function).parameters.values()
        ]

    assert listed(getattr(ours, name)) == listed(getattr(theirs, name))


def test_gaussian_filter():
    for case in cases("gaussian"):
        options = {"axes": case.axes and case.axes[::-1], "truncate": case.pick([4, 4, 1.3, 14])}
        if case.random.random() < 0.4:
            options["order"] = case.each(lambda case=case: case.whole(0, 3))
        if case.random.random() < 0.3:
            options["radius"] = case.each(lambda case=case: case.pick([None, 0, 2, 9]))
        sigma = case.each(lambda case=case: case.pick([0, 1, 1.125, case.real(1, 4)]))
        check("gaussian_filter", case.array, sigma, **options, **case.border(per_axis=True))
        line = {"axis": case.whole(0, case.array.ndim - 1), "order": case.whole(0, 2), **case.border()}
        check("gaussian_filter1d", case.array, case.real(1, 3), **line)


@pytest.mark.parametrize("name", ["gaussian_laplace", "gaussian_gradient_magnitude", "laplace"])
def test_sums_of_derivatives(name):
    for case in cases(name, ranks=(1, 2, 3, 3)):
        options = {"axes": case.axes, **case.border(per_axis=True)}
        if name != "laplace":
            count = case.count if name == "gaussian_laplace" else case.array.ndim
            options["sigma"] = case.each(lambda case=case: case.pick([0, 1, case.real(1, 3)]), count)
            options |= case.pick([{}, {"truncate": 2.5}, {"radius": 3}])
        check(name, case.array, gain=4 * case.count, **options)


@pytest.mark.parametrize("name", ["sobel", "prewitt"])
def test_edge_filters(name):
    for case in cases(name, ranks=(1, 2, 3)):
        ndim = case.array.ndim
        check(name, case.array, case.whole(-ndim, ndim - 1), gain=32, **case.border(True, ndim))


def test_uniform_filter():
    for case in cases("uniform"):
        options = case.box(per_axis_modes=True, largest=20)
        if "footprint" in options:
            options["size"] = options.pop("footprint").shape
        check("uniform_filter", case.array, **options)
        size = case.whole(1, 30)
        check("uniform_filter1d", case.array, size, **case.line(size))


@pytest.mark.parametrize("name", ["convolve", "correlate"])
def test_kernels(name):
    for case in cases(name):
        shape = [case.whole(1, 5) for _ in range(case.count)]
        kernel = case.random.normal(size=shape)
        options = {"origin": [case.origin(n) for n in shape], "axes": case.axes, **case.border()}
        check(name, case.array, kernel, gain=np.abs(kernel).sum(), **options)
        line = case.random.normal(size=case.whole(1, 20))
        check(name + "1d", case.array, line, gain=np.abs(line).sum(), **case.line(len(line)))


@pytest.mark.parametrize(
    "name",
    ["minimum_filter", "maximum_filter", "grey_erosion", "grey_dilation", "grey_opening", "grey_closing"],
)
def test_extremes(name):
    for case in cases(name):
        check(name, case.array, exact=True, **case.box(per_axis_modes=True))
        if name.endswith("filter"):
            size = case.whole(1, 30)
            check(name + "1d", case.array, size, exact=True, **case.line(size))


@pytest.mark.parametrize("name", ["white_tophat", "black_tophat"])
def test_top_hats(name):
    for case in cases(name):
        options = case.box(per_axis_modes=True)
        assert_same(getattr(ours, name)(case.array, **options), getattr(theirs, name)(case.array, **options))


@pytest.mark.parametrize("name", ["median_filter", "rank_filter", "percentile_filter"])
def test_ranks(name):
    for case in cases(name, ranks=(1, 2, 3, 3, 4) if MORE_SEEDS else (3,)):
        options = case.box(per_axis_modes=False)
        if not MORE_SEEDS:
            # A window of up to 125 voxels has a kernel of its own, so these are larger.
            sizes = [case.whole(5, 7), case.whole(5, 6), 6]
            options = {"size": sizes, "origin": [case.origin(n) for n in sizes], **case.border()}
        count = int(np.prod(np.broadcast_to(options.get("size", 1), case.count if MORE_SEEDS else 3)))
        count *= np.size(options.get("footprint", 1))
        first = {"rank_filter": [case.whole(-count, count - 1)], "percentile_filter": [case.real(-100, 100)]}
        check(name, case.array, *first.get(name, []), exact=True, **options)


def check_transform(name, case, *arguments, **options):
    sampling = case.sampling()
    if (
        sampling["order"] == 3
        and sampling["mode"] in ("reflect", "grid-mirror")
        and min(case.array.shape) < 7
    ):
        sampling["mode"] = "mirror"  # see test_cubic_reflection_of_a_short_axis
    check(name, case.array, *arguments, exact=sampling["order"] == 0, **sampling, **options)


def moving(case, draw, neutral):
    """For an input of many axes, most of which stay."""
    return [draw() if axis in (case.axes or [axis]) else neutral for axis in range(case.array.ndim)]


def test_shift():
    for case in cases("shift", ranks=(1, 2, 3, 3, 4)):
        check_transform(
            "shift", case, moving(case, lambda case=case: case.real(-9, 9) / case.pick([1, 4]), 0)
        )


def test_zoom():
    for case in cases("zoom", ranks=(1, 2, 3, 3, 4)):
        factors = moving(case, lambda case=case: case.real(0.6, 3), 1)
        check_transform("zoom", case, factors, grid_mode=case.pick([False, True]))


def test_rotate():
    for case in cases("rotate", ranks=(2, 3, 3, 4)):
        angle = case.pick([90 * case.whole(-4, 4), case.random.uniform(-400, 400)])
        axes = case.random.permutation(case.array.ndim)[:2].tolist()
        check_transform("rotate", case, angle, axes, case.pick([False, True]))


def test_affine_transform():
    for case in cases("affine", ranks=(1, 2, 3)):
        ndim = case.array.ndim
        rows = np.eye(ndim + 1)
        rows[:ndim] += np.round(case.random.normal(0, 0.5, (ndim, ndim + 1)), case.pick([1, 1, 9]))
        shape = case.pick([None, tuple(case.whole(1, 12) for _ in range(ndim))])
        offset = rows[:ndim, ndim]
        forms = [
            (rows,),
            (rows[:ndim],),
            (rows[:ndim, :ndim], offset),
            (np.abs(rows[0, :ndim]) + 0.1, offset),
        ]
        check_transform("affine_transform", case, *case.pick(forms), output_shape=shape)


@pytest.mark.parametrize("mode", MODES)
def test_coordinates_at_and_beside_ties(mode):
    halves = np.arange(-40, 41) / 2
    places = np.concatenate([halves, np.nextafter(halves, 99), np.nextafter(halves, -99)])
    for length in (1, 2, 5, 8):
        check("map_coordinates", noise(length), [places], exact=True, order=0, mode=mode, cval=7)


def test_map_coordinates():
    for case in cases("map", ranks=(1, 2, 3)):
        shape = [case.whole(1, 6) for _ in range(case.whole(1, 4))]
        places = case.random.uniform(-20, 30, (case.array.ndim, *shape)) / case.pick([1, 4])
        check_transform("map_coordinates", case, case.pick([places, np.round(2 * places) / 2]))


def test_label():
    for case in cases("label", ranks=(1, 2, 3, 3)):
        mask = case.array * (case.random.random(case.array.shape) < 0.4)
        connectivity = case.whole(1, 3)
        structure = ours.generate_binary_structure(mask.ndim, connectivity)
        assert_same(structure, theirs.generate_binary_structure(mask.ndim, connectivity))
        (labels, count), expected = ours.label(mask, structure), theirs.label(mask, structure)
        assert_same(labels, expected[0])
        assert count == expected[1]


def test_distance_transform():
    for case in cases("distance", ranks=(1, 2, 3, 3)):
        mask = case.random.random(case.array.shape) < 0.9
        mask.flat[0] = False
        sampling = case.pick([None, 3e-9, case.random.uniform(0.1, 3, mask.ndim)])
        result = ours.distance_transform_edt(mask, sampling)
        assert result.dtype == np.float64
        np.testing.assert_allclose(result, theirs.distance_transform_edt(mask, sampling), rtol=1e-6)


@pytest.mark.parametrize("dtype", ["uint8", "int64", "float64"])
def test_more_types(dtype):
    array = noise((12, 13), "int32" if dtype == "int64" else dtype).astype(dtype)
    check("maximum_filter1d", array, 4, exact=True)
    check("gaussian_filter1d", array, 1.5)


def test_long_integers_and_masks_stay_exact():
    wide = noise((6, 7), "int32").astype(np.int64) * 4097
    assert_same(ours.maximum_filter1d(wide, 3), theirs.maximum_filter1d(wide, 3))
    mask = noise((6, 7)) > 40000
    assert_same(ours.maximum_filter1d(mask, 3), theirs.maximum_filter1d(mask, 3))


def test_cubic_reflection_of_a_short_axis():
    """SciPy's prefilter is inexact there, so the oracle is SciPy on an axis that is already reflected."""
    line = noise(3, "float32")
    long = np.pad(line.astype(float), 30, "symmetric")
    assert_close(ours.shift(line, 0.3, mode="reflect"), theirs.shift(long, 0.3)[30:33], line)


def test_integers_are_rounded_once_and_saturate():
    ramp = np.array([0, 0, 2, 0, 0, 65535, 0], np.uint16)
    assert ours.uniform_filter(ramp, 3).tolist() == [0, 1, 1, 1, 21845, 21845, 21845]
    with pytest.warns(voxkiln.Notice, match="^Values outside the range of uint16 were clipped"):
        assert ours.correlate1d(ramp, [-1, 0, 2]).tolist() == [0, 4, 0, 0, 65535, 0, 0]
    steps = np.arange(8, dtype=np.uint16)
    assert_same(ours.shift(steps, 0.5, order=1), theirs.shift(steps, 0.5, order=1))


def test_lost_digits_are_reported():
    with pytest.warns(voxkiln.Notice, match="7 digits") as caught:
        ours.gaussian_filter1d(noise((12, 13), "float64"), 1.5)
    assert caught[0].filename == __file__
    with warnings.catch_warnings():
        warnings.simplefilter("error")
        ours.maximum_filter1d(noise((12, 13), "float64"), 3)


def test_output():
    array = noise((5, 6, 7))
    expected = theirs.gaussian_filter(array.astype(float), 1)
    assert ours.gaussian_filter(array, 1, output="float32").dtype == np.float32
    strided = np.zeros((5, 6, 14), ">f4")[..., ::2]
    assert ours.gaussian_filter(array, 1, output=strided) is strided
    assert_close(strided, expected, array)
    in_place = array.copy()
    ours.maximum_filter(in_place, 3, output=in_place)
    assert_same(in_place, theirs.maximum_filter(array, 3))
    labels = np.zeros(5, np.uint8)
    assert ours.label([1, 0, 1, 1, 0], output=labels) == 2
    assert labels.tolist() == [1, 0, 2, 2, 0]


def test_nothing_to_do_gives_a_copy():
    for array in [np.zeros((0, 4), np.uint8), np.array(2.5), noise((3, 4), "int64")]:
        result = ours.gaussian_filter(array, 0 if array.ndim and array.size else 1)
        assert_same(result, array)
        assert not np.shares_memory(result, array)


def test_nan_as_cval_and_behind_a_weight_of_zero():
    array = noise((9, 8), "float32")
    options = {"order": 1, "cval": np.nan}
    assert_close(ours.rotate(array, 20, **options), theirs.rotate(array, 20, **options), array)
    holed, cross = array.copy(), theirs.generate_binary_structure(2, 1)
    holed[4, 4] = np.nan
    assert_close(ours.convolve(holed, cross), theirs.convolve(holed, cross), 5 * array)


PLANE = noise((6, 7))
CROSS = theirs.generate_binary_structure(2, 1)
UNSUPPORTED = {
    "footprint": lambda: ours.median_filter(PLANE, footprint=CROSS),
    "structure": lambda: ours.grey_dilation(PLANE, structure=CROSS),
    "neighbours": lambda: ours.label(PLANE, np.eye(3)),
    "order": lambda: ours.zoom(PLANE, 2, order=2),
    "prefilter": lambda: ours.shift(PLANE, 0.5, prefilter=False),
    "four axes": lambda: ours.gaussian_filter(noise((3, 3, 3, 3)), 1),
    "unsorted axes": lambda: ours.median_filter(PLANE, (3, 5), axes=(1, 0)),
    "float16": lambda: ours.gaussian_filter(PLANE.astype(np.float16) / 9, 1),
    "complex": lambda: ours.convolve(PLANE, CROSS * 1j),
    "blurred bool": lambda: ours.gaussian_filter(PLANE > 9, 1),
    "huge integers": lambda: ours.maximum_filter(noise((3, 4), "int64"), 3),
    "indices": lambda: ours.distance_transform_edt(CROSS, return_indices=True),
    "no background": lambda: ours.distance_transform_edt(np.ones((3, 3))),
    "far coordinates": lambda: ours.map_coordinates(PLANE, [[1e12], [0]], mode="nearest"),
    "another rank": lambda: ours.affine_transform(PLANE, np.ones((2, 1)), output_shape=(4,)),
}
WRONG = {
    "mode": lambda: ours.gaussian_filter(PLANE, 1, mode="edge"),
    "modes": lambda: ours.median_filter(PLANE, 3, mode=["wrap", "mirror"]),
    "origin": lambda: ours.uniform_filter(PLANE, 3, origin=2),
    "sizes": lambda: ours.maximum_filter(PLANE, (3, 3, 3)),
    "no size": lambda: ours.median_filter(PLANE),
    "sigma": lambda: ours.gaussian_filter(PLANE, np.nan),
    "axis": lambda: ours.sobel(PLANE, 2),
    "rank": lambda: ours.rank_filter(PLANE, 9, 3),
    "cval": lambda: ours.minimum_filter(PLANE, 3, mode="constant", cval=-1),
    "output": lambda: ours.gaussian_filter(PLANE, 1, output=np.zeros(3)),
    "too many labels": lambda: ours.label(np.arange(600) % 2, output=np.uint8),
    "two offsets": lambda: ours.affine_transform(PLANE, np.eye(3), offset=1),
}


@pytest.mark.filterwarnings("ignore:overflow")
@pytest.mark.parametrize("name", UNSUPPORTED)
def test_what_is_not_supported_raises(name):
    with pytest.raises(voxkiln.Unsupported):
        UNSUPPORTED[name]()


@pytest.mark.parametrize("name", WRONG)
def test_what_is_wrong_raises(name):
    with pytest.raises(voxkiln.UsageError):
        WRONG[name]()
