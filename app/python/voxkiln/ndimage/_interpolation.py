"""Transforms.

The library extends the grid by a border rule and then interpolates. SciPy's "constant" and "wrap", and its
way of rounding ties at order 0, are rules about coordinates instead, and so they are applied to those here.
"""

import math
import operator
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from voxkiln._errors import Unsupported, UsageError, warn
from voxkiln.ndimage._arguments import (
    Array,
    Floats,
    Output,
    border_mode,
    checked_axes,
    checked_input,
    per_axis,
)
from voxkiln.ndimage._chain import Chain, Target, converted

_INTERPOLATIONS = {0: "nearest", 1: "linear", 3: "cubic"}
_FARTHEST = 2**29
_VOXELS_IN_A_SLAB = 1 << 22

# From an axis of the input and the result's indices, as numpy.ogrid has them, to the coordinates along it.
_Coordinates = Callable[[int, list[Array]], Array]


@dataclass(frozen=True)
class _Sampling:
    order: int
    mode: str
    cval: float

    @classmethod
    def of(cls, order: int, mode: str, cval: float, prefilter: bool) -> "_Sampling":
        border_mode(mode)
        if order not in _INTERPOLATIONS:
            raise Unsupported(f"order={order} is not supported; use 0, 1 or 3")
        if order > 1 and not prefilter:
            raise Unsupported("prefilter=False is not supported at order 3")
        return cls(int(order), "reflect" if mode == "grid-mirror" else mode, float(cval))

    @property
    def needs_every_coordinate(self) -> bool:
        return self.order == 0 or self.mode == "wrap"

    @property
    def cuts_off(self) -> bool:
        """Whether each voxel is either cval or takes nothing from it."""
        return self.mode == "constant" or (self.mode == "grid-constant" and self.order == 0)

    def chain(self, array: Array, active: Sequence[int]) -> Chain:
        if array.size == 0 or array.ndim == 0:
            raise UsageError(f"an input of shape {array.shape} cannot be sampled")
        return Chain(array, active, copies=self.order == 0 or not active, cval=self.cval)

    def settings(self, chain: Chain) -> dict[str, Any]:
        mode = "mirror" if self.cuts_off or self.mode == "wrap" else border_mode(self.mode)
        return {"interpolation": _INTERPOLATIONS[self.order], **chain.border(mode)}

    def outside(self, coordinates: Array, length: int) -> Array:
        places = coordinates if self.mode == "constant" else np.floor(coordinates + 0.5)
        return ~((places >= 0) & (places <= length - 1))

    def for_library(self, coordinates: Array, length: int) -> Array:
        """Coordinates at which the library reads what SciPy reads at these."""
        if (
            "constant" not in self.mode
            and not -_FARTHEST <= coordinates.min() <= coordinates.max() <= _FARTHEST
        ):
            raise Unsupported(f"with mode={self.mode!r}, coordinates must be finite and within 2**29")
        last = length - 1
        if self.mode == "wrap":
            # The last voxel and the first of the next period coincide.
            rest = np.fmod(coordinates, max(last, 1)) * (last > 0)
            coordinates = np.where(
                coordinates < 0, rest + last, np.where(coordinates > last, rest, coordinates)
            )
        if self.order > 0:
            return coordinates
        if self.mode == "grid-wrap":
            # The library would wrap too, but adding the periods first can round a coordinate onto a tie.
            periods = np.trunc((-1 - coordinates) / length) + 1
            coordinates = np.where(coordinates < 0, coordinates + length * periods, coordinates)
        if self.mode in ("mirror", "reflect"):
            # A tie is rounded up after the reflection.
            gap = int(self.mode == "reflect")
            period = max(2 * (last + gap), 1)
            rest = np.fmod(coordinates, period)
            is_reflected = (rest >= length) | ((rest < 0) & (rest >= -length if gap else rest > -last))
            coordinates = np.where(is_reflected, period * (rest > 0) - rest - gap, rest)
        return np.floor(coordinates + 0.5)

    def compute(self, chain: Chain, target: Target) -> Array:
        """SciPy's transforms round ties away from zero, and saturate without a word."""
        is_whole = target.dtype.kind in "iu"
        if is_whole and self.order == 0 and chain.array.dtype.kind == "f":
            return _rounded(chain.compute(Target(None, target.shape, chain.array.dtype))[0], target.dtype)
        if is_whole and not chain.copies:
            chain.add("expression", formula="where(a > 0, floor(a + 0.5), ceil(a - 0.5))")
        result, notices = chain.compute(target)
        warn(notice for notice in notices if not is_whole or "clipped" not in notice)
        return result

    def fill(self, dtype: np.dtype[Any]) -> Array:
        if dtype.kind == "b" and self.cval not in (0, 1):
            raise UsageError(f"cval={self.cval} is not a value of bool")
        return _rounded(np.array([self.cval]), dtype)


def _rounded(floats: Array, dtype: np.dtype[Any]) -> Array:
    if dtype.kind in "iu":
        floats = np.trunc(floats + np.copysign(0.5, floats, dtype=np.float64))
    return converted(floats, dtype, [])


def _transform(
    array: Array, matrix: Array, offset: Array, coordinates: _Coordinates, target: Target, sampling: _Sampling
) -> Array:
    """`coordinates` follows the matrix and offset with SciPy's rounding errors, which decide at an edge."""
    if not (np.isfinite(matrix).all() and np.isfinite(offset).all()):
        raise UsageError("the transform must be finite")
    if 0 in target.shape:
        return target.deliver(np.empty(target.shape, target.dtype))
    moves = matrix != np.eye(array.ndim)
    changes = moves.any(0) | moves.any(1) | (offset != 0) | np.not_equal(array.shape, target.shape)
    active = [int(axis) for axis in np.flatnonzero(changes)]
    if not active and array.dtype.kind == "f" and target.dtype.kind in "iu":
        return target.deliver(_rounded(array, target.dtype))
    chain = sampling.chain(array, active)
    grid = list(np.indices(target.shape, np.float64, sparse=True))
    if active and sampling.needs_every_coordinate:
        fields = {}
        for axis in active:
            field = sampling.for_library(coordinates(axis, grid), array.shape[axis])
            fields[chain.letter(axis)] = chain.stack(np.broadcast_arrays(field, grid[axis])[0])
        chain.add("map_coordinates", **fields, **sampling.settings(chain))
    elif active:
        rows = np.eye(3, 4)
        places = ["zyx".index(chain.letter(axis)) for axis in active]
        rows[np.ix_(places, places)] = matrix[np.ix_(active, active)]
        rows[places, 3] = offset[active]
        shape = chain.zyx(dict(enumerate(target.shape)), 1)
        chain.add("affine", matrix=rows, shape=shape, **sampling.settings(chain))
    result = sampling.compute(chain, target)
    for axis in active if sampling.cuts_off else []:
        # In slabs, unless the coordinates are the same all along the first axis.
        step = max(_VOXELS_IN_A_SLAB // math.prod(target.shape[1:]), 1) if matrix[axis, 0] else len(result)
        for start in range(0, len(result), step):
            slab = slice(start, start + step)
            outside = sampling.outside(coordinates(axis, [grid[0][slab], *grid[1:]]), array.shape[axis])
            if outside.any():
                np.copyto(result[slab], sampling.fill(target.dtype), where=outside)
    return target.deliver(result)


def _by_matrix(array: Array, matrix: Array, offset: Array, target: Target, sampling: _Sampling) -> Array:
    def coordinates(axis: int, grid: list[Array]) -> Array:
        total = np.full([1] * array.ndim, offset[axis])
        for factor, indices in zip(matrix[axis], grid, strict=True):
            total = total + factor * indices if factor else total
        return total

    return _transform(array, matrix, offset, coordinates, target, sampling)


def _by_axis(
    array: Array, before: Array, factor: Array, after: float, target: Target, sampling: _Sampling
) -> Array:
    def coordinates(axis: int, grid: list[Array]) -> Array:
        return np.asarray((grid[axis] + before[axis]) * factor[axis] + after)

    return _transform(array, np.diag(factor), before * factor + after, coordinates, target, sampling)


def shift(
    input: ArrayLike,
    shift: Floats,
    output: Output = None,
    order: int = 3,
    mode: str = "constant",
    cval: float = 0.0,
    prefilter: bool = True,
) -> Array:
    """Moves an array, by fractions of a voxel too. See `scipy.ndimage.shift`."""
    array = checked_input(input)
    before = -np.array(per_axis("shift", shift, array.ndim), np.float64)
    target = Target(output, array.shape, array.dtype)
    return _by_axis(array, before, np.ones(array.ndim), 0, target, _Sampling.of(order, mode, cval, prefilter))


def zoom(
    input: ArrayLike,
    zoom: Floats,
    output: Output = None,
    order: int = 3,
    mode: str = "constant",
    cval: float = 0.0,
    prefilter: bool = True,
    *,
    grid_mode: bool = False,
) -> Array:
    """Resamples to more or fewer voxels, without smoothing. See `scipy.ndimage.zoom`."""
    array = checked_input(input)
    factors = per_axis("zoom", zoom, array.ndim)
    if not all(0 <= factor < math.inf for factor in factors):
        raise UsageError(f"zoom={zoom} must be finite, and at least 0")
    shape = tuple(int(round(length * factor)) for length, factor in zip(array.shape, factors, strict=True))
    # Either the outer faces of the corner voxels stay in place, or their centres.
    margin, less = (0.5, 0) if grid_mode else (0.0, 1)
    steps = [
        (old - less) / (new - less) if new > less else 1.0
        for old, new in zip(array.shape, shape, strict=True)
    ]
    target = Target(output, shape, array.dtype)
    sampling = _Sampling.of(order, mode, cval, prefilter)
    return _by_axis(array, np.full(array.ndim, margin), np.array(steps), -margin, target, sampling)


def affine_transform(
    input: ArrayLike,
    matrix: ArrayLike,
    offset: Floats = 0.0,
    output_shape: Sequence[int] | None = None,
    output: Output = None,
    order: int = 3,
    mode: str = "constant",
    cval: float = 0.0,
    prefilter: bool = True,
) -> Array:
    """Reads each voxel at ``matrix @ index + offset``. See `scipy.ndimage.affine_transform`."""
    array = checked_input(input)
    ndim = array.ndim
    if output_shape is None:
        output_shape = output.shape if isinstance(output, np.ndarray) else array.shape
    shape = tuple(operator.index(length) for length in output_shape)
    if len(shape) != ndim:
        raise Unsupported("the result must have as many axes as the input")
    if min(shape, default=0) < 0:
        raise UsageError(f"output_shape={shape} has a negative length")
    target = Target(output, shape, array.dtype)
    sampling = _Sampling.of(order, mode, cval, prefilter)
    rows = checked_input(matrix, "a matrix").astype(np.float64)
    offsets = np.array(per_axis("offset", offset, ndim), np.float64)
    if rows.shape == (ndim,):
        if not rows.all():
            raise UsageError("a matrix that is given by its diagonal must hold no 0")
        return _by_axis(array, offsets / rows, rows, 0, target, sampling)
    if rows.shape in [(ndim, ndim + 1), (ndim + 1, ndim + 1)]:
        if not (rows[ndim:] == np.eye(ndim + 1)[ndim]).all():
            raise UsageError("the last row of a homogeneous matrix must be zeros and a 1")
        if offsets.any():
            raise UsageError("this matrix holds the offset in its last column, so offset= would not be used")
        rows, offsets = rows[:ndim, :ndim], rows[:ndim, ndim]
    if rows.shape != (ndim, ndim):
        raise UsageError(f"a matrix of shape {rows.shape} does not fit an array of {ndim} axes")
    return _by_matrix(array, rows, offsets, target, sampling)


def _cosine_and_sine(degrees: float) -> tuple[float, float]:
    """Exact for right angles."""
    quarters = math.floor(abs(degrees) / 90 + 0.5)
    rest = math.radians(abs(degrees) - 90 * quarters)
    cosine, sine = math.cos(rest), math.sin(rest)
    for _ in range(quarters % 4):
        cosine, sine = -sine, cosine
    return cosine, -sine if degrees < 0 else sine


def rotate(
    input: ArrayLike,
    angle: float,
    axes: Sequence[int] = (1, 0),
    reshape: bool = True,
    output: Output = None,
    order: int = 3,
    mode: str = "constant",
    cval: float = 0.0,
    prefilter: bool = True,
) -> Array:
    """Turns an array by degrees in the plane of two axes. See `scipy.ndimage.rotate`."""
    array = checked_input(input)
    plane = sorted(checked_axes(axes, array.ndim))
    if len(plane) != 2 or not math.isfinite(angle):
        raise UsageError("axes= must name two axes, and angle= must be finite")
    cosine, sine = _cosine_and_sine(float(angle))
    turn = np.array([[cosine, sine], [-sine, cosine]])
    shape = np.array(array.shape)
    before = shape[plane]
    if reshape:
        shape[plane] = np.floor(np.abs(turn * before).sum(1) + 0.5)
    matrix, offset = np.eye(array.ndim), np.zeros(array.ndim)
    matrix[np.ix_(plane, plane)] = turn
    offset[plane] = (before - 1) / 2 - turn @ ((shape[plane] - 1) / 2)
    target = Target(output, tuple(shape.tolist()), array.dtype)
    return _by_matrix(array, matrix, offset, target, _Sampling.of(order, mode, cval, prefilter))


def map_coordinates(
    input: ArrayLike,
    coordinates: ArrayLike,
    output: Output = None,
    order: int = 3,
    mode: str = "constant",
    cval: float = 0.0,
    prefilter: bool = True,
) -> Array:
    """Reads an array at the given places. See `scipy.ndimage.map_coordinates`."""
    array = checked_input(input)
    places = checked_input(coordinates, "an array of coordinates").astype(np.float64, copy=False)
    if places.ndim < 2 or len(places) != array.ndim:
        raise UsageError(
            f"coordinates of shape {places.shape} must hold an array for each of {array.ndim} axes"
        )
    target = Target(output, places.shape[1:], array.dtype)
    sampling = _Sampling.of(order, mode, cval, prefilter)
    chain = sampling.chain(array, range(array.ndim))
    if places.size == 0:
        return target.deliver(np.empty(target.shape, target.dtype))
    # The library's result has as many axes as its input.
    padded = (1,) * array.ndim + target.shape
    places = places.reshape(array.ndim, -1, *padded[len(padded) - array.ndim + 1 :])
    fields = {
        chain.letter(axis): chain.stack(sampling.for_library(places[axis], length))
        for axis, length in enumerate(array.shape)
    }
    chain.add("map_coordinates", **fields, **sampling.settings(chain))
    result = sampling.compute(chain, Target(target.dtype, places.shape[1:], target.dtype))
    for axis, length in enumerate(array.shape if sampling.cuts_off else []):
        np.copyto(result, sampling.fill(target.dtype), where=sampling.outside(places[axis], length))
    return target.deliver(result.reshape(target.shape))
