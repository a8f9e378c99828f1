"""Filters that choose one voxel of a box."""

import math
import operator
import warnings
from collections.abc import Callable
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from voxkiln._errors import Unsupported, UsageError
from voxkiln.ndimage import _arguments
from voxkiln.ndimage._arguments import Array, Axes, Ints, Modes, Output, Window, checked_axes, checked_input
from voxkiln.ndimage._chain import Chain, Target

# The steps of each filter, and whether each turns its window round, as a dilation does.
_Steps = list[tuple[str, bool]]
_EROSION = [("minimum", False)]
_DILATION = [("maximum", True)]


def _box(size: Ints | None, footprint: ArrayLike | None, structure: ArrayLike | None, axes: list[int]) -> Any:
    """The size of the box that these arguments describe."""
    if footprint is None and structure is None:
        if size is None:
            raise UsageError("give size= or footprint=")
        return size
    if structure is not None:
        _arguments.require_ascending(axes, "the structure")
        if np.any(structure):
            raise Unsupported("a structure that is not flat is not supported")
        if footprint is not None and np.shape(footprint) != np.shape(structure):
            raise UsageError("footprint= and structure= differ in shape")
    mask = np.ones_like(structure, np.bool_) if footprint is None else np.asarray(footprint, np.bool_)
    if mask.size == 0 or not mask.all():
        raise Unsupported("a footprint must be a full box")
    if mask.ndim != len(axes):
        raise UsageError(f"the footprint has {mask.ndim} axes, but {len(axes)} axes are filtered")
    if size is not None:
        warnings.warn("size= is not used, because a footprint is given", UserWarning, stacklevel=4)
    return mask.shape


def _extremes(
    steps: _Steps,
    input: ArrayLike,
    size: Ints | None,
    footprint: ArrayLike | None,
    structure: ArrayLike | None,
    output: Output,
    mode: Modes,
    cval: float,
    origin: Ints,
    axes: Axes,
) -> Array:
    array = checked_input(input)
    listed = checked_axes(axes, array.ndim)
    windows = _arguments.separable_windows(listed, _box(size, footprint, structure, listed), origin, mode)
    chain = Chain(array, windows, copies=True, cval=cval)
    for operation, turns in steps if windows else []:
        turned = {axis: window.reversed() if turns else window for axis, window in windows.items()}
        chain.add_windowed(operation, turned, size=chain.sizes(windows))
    return chain.run(output)


def _ranked(
    rank_among: Callable[[int], int],
    input: ArrayLike,
    size: Ints | None,
    footprint: ArrayLike | None,
    output: Output,
    mode: str,
    cval: float,
    origin: Ints,
    axes: Axes,
) -> Array:
    array = checked_input(input)
    listed = checked_axes(axes, array.ndim)
    windows = _arguments.windows(
        listed, _box(size, footprint, None, listed), origin, _arguments.border_mode(mode)
    )
    if len(set(windows.values())) > 1:
        _arguments.require_ascending(listed, "the sizes")
    count = math.prod(window.size for window in windows.values())
    rank = rank_among(count)
    if not -count <= rank < count:
        raise UsageError(f"rank={rank} is out of range; the box holds {count} voxels")
    chain = Chain(
        array, [axis for axis, window in windows.items() if window.size > 1], copies=True, cval=cval
    )
    if count > 1:
        chain.add_windowed("rank", windows, size=chain.sizes(windows), rank=rank)
    return chain.run(output)


def _top_hat(
    steps: _Steps,
    array: Array,
    output: Output,
    box: tuple[Any, Any, Any],
    border: tuple[Modes, float, Ints, Axes],
) -> Array:
    target = Target(output, array.shape, array.dtype)
    size, footprint, structure = box
    level = _extremes(steps, array, size, footprint, structure, target.dtype, *border)
    brighter, darker = (array, level) if steps[0] == _EROSION[0] else (level, array)
    # In the result's own type, so that float64 and long integers stay exact.
    subtract = np.bitwise_xor if level.dtype.kind == "b" else np.subtract
    return target.deliver(subtract(brighter, darker, out=level))


def minimum_filter(
    input: ArrayLike,
    size: Ints | None = None,
    footprint: ArrayLike | None = None,
    output: Output = None,
    mode: Modes = "reflect",
    cval: float = 0.0,
    origin: Ints = 0,
    *,
    axes: Axes = None,
) -> Array:
    """The darkest voxel of a box. See `scipy.ndimage.minimum_filter`."""
    return _extremes([("minimum", False)], input, size, footprint, None, output, mode, cval, origin, axes)


def minimum_filter1d(
    input: ArrayLike,
    size: int,
    axis: int = -1,
    output: Output = None,
    mode: str = "reflect",
    cval: float = 0.0,
    origin: int = 0,
) -> Array:
    """The darkest voxel along one axis. See `scipy.ndimage.minimum_filter1d`."""
    Window.of(size, origin, mode)
    return minimum_filter(input, size, None, output, mode, cval, origin, axes=[axis])


def maximum_filter(
    input: ArrayLike,
    size: Ints | None = None,
    footprint: ArrayLike | None = None,
    output: Output = None,
    mode: Modes = "reflect",
    cval: float = 0.0,
    origin: Ints = 0,
    *,
    axes: Axes = None,
) -> Array:
    """The brightest voxel of a box. See `scipy.ndimage.maximum_filter`."""
    return _extremes([("maximum", False)], input, size, footprint, None, output, mode, cval, origin, axes)


def maximum_filter1d(
    input: ArrayLike,
    size: int,
    axis: int = -1,
    output: Output = None,
    mode: str = "reflect",
    cval: float = 0.0,
    origin: int = 0,
) -> Array:
    """The brightest voxel along one axis. See `scipy.ndimage.maximum_filter1d`."""
    Window.of(size, origin, mode)
    return maximum_filter(input, size, None, output, mode, cval, origin, axes=[axis])


def median_filter(
    input: ArrayLike,
    size: Ints | None = None,
    footprint: ArrayLike | None = None,
    output: Output = None,
    mode: str = "reflect",
    cval: float = 0.0,
    origin: Ints = 0,
    *,
    axes: Axes = None,
) -> Array:
    """The middle voxel of a box. See `scipy.ndimage.median_filter`."""
    return _ranked(lambda count: count // 2, input, size, footprint, output, mode, cval, origin, axes)


def rank_filter(
    input: ArrayLike,
    rank: int,
    size: Ints | None = None,
    footprint: ArrayLike | None = None,
    output: Output = None,
    mode: str = "reflect",
    cval: float = 0.0,
    origin: Ints = 0,
    *,
    axes: Axes = None,
) -> Array:
    """The n-th darkest voxel of a box. See `scipy.ndimage.rank_filter`."""
    return _ranked(lambda _: operator.index(rank), input, size, footprint, output, mode, cval, origin, axes)


def percentile_filter(
    input: ArrayLike,
    percentile: float,
    size: Ints | None = None,
    footprint: ArrayLike | None = None,
    output: Output = None,
    mode: str = "reflect",
    cval: float = 0.0,
    origin: Ints = 0,
    *,
    axes: Axes = None,
) -> Array:
    """A percentile of a box. See `scipy.ndimage.percentile_filter`."""
    if not -100 <= percentile <= 100:
        raise UsageError(f"percentile={percentile} must be from -100 to 100")
    share = percentile + 100.0 if percentile < 0 else percentile

    def rank_among(count: int) -> int:
        return min(int(float(count) * share / 100.0), count - 1)

    return _ranked(rank_among, input, size, footprint, output, mode, cval, origin, axes)


def grey_erosion(
    input: ArrayLike,
    size: Ints | None = None,
    footprint: ArrayLike | None = None,
    structure: ArrayLike | None = None,
    output: Output = None,
    mode: Modes = "reflect",
    cval: float = 0.0,
    origin: Ints = 0,
    *,
    axes: Axes = None,
) -> Array:
    """An erosion by a flat box. See `scipy.ndimage.grey_erosion`."""
    return _extremes(_EROSION, input, size, footprint, structure, output, mode, cval, origin, axes)


def grey_dilation(
    input: ArrayLike,
    size: Ints | None = None,
    footprint: ArrayLike | None = None,
    structure: ArrayLike | None = None,
    output: Output = None,
    mode: Modes = "reflect",
    cval: float = 0.0,
    origin: Ints = 0,
    *,
    axes: Axes = None,
) -> Array:
    """A dilation by a flat box. See `scipy.ndimage.grey_dilation`."""
    return _extremes(_DILATION, input, size, footprint, structure, output, mode, cval, origin, axes)


def grey_opening(
    input: ArrayLike,
    size: Ints | None = None,
    footprint: ArrayLike | None = None,
    structure: ArrayLike | None = None,
    output: Output = None,
    mode: Modes = "reflect",
    cval: float = 0.0,
    origin: Ints = 0,
    *,
    axes: Axes = None,
) -> Array:
    """An erosion and then a dilation. See `scipy.ndimage.grey_opening`."""
    return _extremes(
        _EROSION + _DILATION, input, size, footprint, structure, output, mode, cval, origin, axes
    )


def grey_closing(
    input: ArrayLike,
    size: Ints | None = None,
    footprint: ArrayLike | None = None,
    structure: ArrayLike | None = None,
    output: Output = None,
    mode: Modes = "reflect",
    cval: float = 0.0,
    origin: Ints = 0,
    *,
    axes: Axes = None,
) -> Array:
    """A dilation and then an erosion. See `scipy.ndimage.grey_closing`."""
    return _extremes(
        _DILATION + _EROSION, input, size, footprint, structure, output, mode, cval, origin, axes
    )


def white_tophat(
    input: ArrayLike,
    size: Ints | None = None,
    footprint: ArrayLike | None = None,
    structure: ArrayLike | None = None,
    output: Output = None,
    mode: Modes = "reflect",
    cval: float = 0.0,
    origin: Ints = 0,
    *,
    axes: Axes = None,
) -> Array:
    """The input less its opening. See `scipy.ndimage.white_tophat`."""
    box = (size, footprint, structure)
    return _top_hat(_EROSION + _DILATION, checked_input(input), output, box, (mode, cval, origin, axes))


def black_tophat(
    input: ArrayLike,
    size: Ints | None = None,
    footprint: ArrayLike | None = None,
    structure: ArrayLike | None = None,
    output: Output = None,
    mode: Modes = "reflect",
    cval: float = 0.0,
    origin: Ints = 0,
    *,
    axes: Axes = None,
) -> Array:
    """The closing less the input. See `scipy.ndimage.black_tophat`."""
    box = (size, footprint, structure)
    return _top_hat(_DILATION + _EROSION, checked_input(input), output, box, (mode, cval, origin, axes))
