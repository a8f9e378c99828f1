"""Weighted sums over a window."""

import math
import operator
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from voxkiln._errors import Unsupported, UsageError
from voxkiln._registry import OPERATIONS
from voxkiln.ndimage import _arguments
from voxkiln.ndimage._arguments import (
    Array,
    Axes,
    Floats,
    Ints,
    Modes,
    Output,
    Window,
    checked_axes,
    checked_axis,
    checked_input,
    per_axis,
)
from voxkiln.ndimage._chain import Chain

# SciPy leaves an axis with a smaller sigma alone.
_LEAST_SIGMA = 1e-15
_LARGEST_RADIUS = 1 << 20


@dataclass(frozen=True)
class _Pass:
    """A correlation along one axis."""

    axis: int
    weights: Array
    window: Window

    @classmethod
    def of(cls, axis: int, weights: ArrayLike, mode: Any, origin: int = 0) -> "_Pass":
        line = checked_input(weights, "a kernel").astype(np.float64)
        if line.ndim != 1 or line.size == 0:
            raise UsageError("weights must be a sequence of at least one number")
        return cls(axis, line, Window.of(line.size, origin, mode))


def _add_passes(chain: Chain, passes: list[_Pass], name: str | None = None) -> None:
    """Starts from the input. `name` becomes the id of the result."""
    # SciPy puts cval around every pass. That differs from a stack that goes on as cval, unless sums are 1.
    are_apart = chain.cval != 0 and any(each.window.mode == "constant" for each in passes)
    are_apart = are_apart and not all(math.isclose(each.weights.sum(), 1) for each in passes)
    groups = [[each] for each in passes] if are_apart else [passes]
    for group in groups:
        settings: dict[str, Any] = {chain.letter(each.axis): each.weights[::-1] for each in group}
        if group is groups[0]:
            settings["input"] = "source"
        if group is groups[-1]:
            settings["id"] = name
        windows = {each.axis: each.window for each in group}
        chain.add_windowed("convolve_separable", windows, flipped=True, **settings)


def _separable(array: Array, passes: list[_Pass], output: Output, cval: float) -> Array:
    chain = Chain(array, [each.axis for each in passes], copies=not passes, cval=cval)
    if passes:
        _add_passes(chain, passes)
    return chain.run(output)


def _combined(array: Array, terms: list[list[_Pass]], form: str, output: Output, cval: float) -> Array:
    """The sum of several separable filters, or with `form` "length" the root of the sum of their squares."""
    chain = Chain(array, [each.axis for passes in terms for each in passes], copies=not terms, cval=cval)
    if len(terms) > 3:
        raise Unsupported(f"at most three axes can be worked on at once, not {len(terms)}")
    names = "abc"[: len(terms)]
    for name, passes in zip(names, terms, strict=True):
        _add_passes(chain, passes, name)
    if terms:
        total = " + ".join(f"{name} * {name}" if form == "length" else name for name in names)
        formula = f"sqrt({total})" if form == "length" else total
        chain.add("expression", input="a", formula=formula, **{name: name for name in names[1:]})
    return chain.run(output)


def _bell(axis: int, sigma: float, order: int, mode: Any, truncate: float, radius: int | None) -> _Pass:
    """The order-th derivative of a Gaussian whose samples sum to 1."""
    radius = int(truncate * sigma + 0.5) if radius is None else operator.index(radius)
    if not 0 <= radius <= _LARGEST_RADIUS or operator.index(order) < 0:
        raise UsageError(f"a Gaussian's radius must be from 0 to {_LARGEST_RADIUS}, and its order at least 0")
    places = np.arange(-radius, radius + 1) / sigma
    bell = np.exp(-0.5 * places**2)
    hermite = np.polynomial.hermite_e.hermeval(places, [0] * order + [1])
    return _Pass.of(axis, hermite / sigma**order * bell / bell.sum(), mode)


def _bells(
    axes: list[int], sigma: Floats, order: Ints, mode: Modes, truncate: float, radius: Any
) -> list[_Pass]:
    named = [("sigma", sigma), ("order", order), ("mode", mode), ("radius", radius)]
    rows = list(zip(axes, *(per_axis(*pair, len(axes)) for pair in named), strict=True))
    if not all(0 <= row[1] < math.inf for row in rows):
        raise UsageError(f"sigma={sigma} must be finite, and at least 0")
    return [_bell(axis, float(s), o, m, truncate, r) for axis, s, o, m, r in rows if s > _LEAST_SIGMA]


def gaussian_filter(
    input: ArrayLike,
    sigma: Floats,
    order: Ints = 0,
    output: Output = None,
    mode: Modes = "reflect",
    cval: float = 0.0,
    truncate: float = 4.0,
    *,
    radius: int | Sequence[int | None] | None = None,
    axes: Axes = None,
) -> Array:
    """A Gaussian blur, or a derivative of one. See `scipy.ndimage.gaussian_filter`."""
    array = checked_input(input)
    listed = checked_axes(axes, array.ndim)
    passes = _bells(listed, sigma, order, mode, truncate, radius)
    given = dict(zip(listed, per_axis("sigma", sigma, len(listed)), strict=True))
    sigmas = {each.axis: given[each.axis] for each in passes}
    limits = OPERATIONS["gaussian"].parameters
    is_plain = passes and radius is None and not np.any(order) and 0 <= truncate <= limits["truncate"].high
    if not is_plain or max(sigmas.values()) > limits["sigma"].high:
        return _separable(array, passes, output, cval)
    chain = Chain(array, sigmas, copies=False, cval=cval)
    windows = {each.axis: each.window for each in passes}
    chain.add_windowed("gaussian", windows, sigma=chain.zyx(sigmas, 0), truncate=truncate)
    return chain.run(output)


def gaussian_filter1d(
    input: ArrayLike,
    sigma: float,
    axis: int = -1,
    order: int = 0,
    output: Output = None,
    mode: str = "reflect",
    cval: float = 0.0,
    truncate: float = 4.0,
    *,
    radius: int | None = None,
) -> Array:
    """A Gaussian blur along one axis. See `scipy.ndimage.gaussian_filter1d`."""
    if not sigma > _LEAST_SIGMA:
        raise UsageError(f"sigma={sigma} must be above 0")
    return gaussian_filter(input, sigma, order, output, mode, cval, truncate, radius=radius, axes=[axis])


def _derivatives(
    array: Array, sigma: Floats, order: int, mode: Modes, axes: list[int], options: dict[str, Any]
) -> list[list[_Pass]]:
    """For each of `axes`, the passes of the derivative along it. All of them take that axis's mode."""
    truncate, radius = options.pop("truncate", 4.0), options.pop("radius", None)
    if options:
        raise TypeError(f"unexpected keyword argument {next(iter(options))!r}")
    everything = list(range(array.ndim))
    terms = [
        _bells(everything, sigma, [order * (other == axis) for other in everything], own, truncate, radius)
        for axis, own in zip(axes, per_axis("mode", mode, len(axes)), strict=True)
    ]
    return [passes or [_Pass.of(0, [1], "nearest")] for passes in terms]


def gaussian_laplace(
    input: ArrayLike,
    sigma: Floats,
    output: Output = None,
    mode: Modes = "reflect",
    cval: float = 0.0,
    *,
    axes: Axes = None,
    **kwargs: Any,
) -> Array:
    """The sum of the second derivatives of a Gaussian blur. See `scipy.ndimage.gaussian_laplace`."""
    array = checked_input(input)
    listed = checked_axes(axes, array.ndim)
    sigmas = per_axis("sigma", sigma, len(listed))
    if len(set(sigmas)) > 1:
        _arguments.require_ascending(listed, "sigma=")
    by_axis = dict(zip(listed, sigmas, strict=True))
    everywhere = [by_axis.get(axis, 0) for axis in range(array.ndim)]
    return _combined(array, _derivatives(array, everywhere, 2, mode, listed, kwargs), "sum", output, cval)


def gaussian_gradient_magnitude(
    input: ArrayLike,
    sigma: Floats,
    output: Output = None,
    mode: Modes = "reflect",
    cval: float = 0.0,
    *,
    axes: Axes = None,
    **kwargs: Any,
) -> Array:
    """The steepness of a Gaussian blur. See `scipy.ndimage.gaussian_gradient_magnitude`.

    As in SciPy, `axes` chooses the derivatives, while `sigma` is for all axes of the input.
    """
    array = checked_input(input)
    terms = _derivatives(array, sigma, 1, mode, checked_axes(axes, array.ndim), kwargs)
    return _combined(array, terms, "length", output, cval)


def laplace(
    input: ArrayLike, output: Output = None, mode: Modes = "reflect", cval: float = 0.0, *, axes: Axes = None
) -> Array:
    """The sum of the second differences. See `scipy.ndimage.laplace`."""
    array = checked_input(input)
    listed = checked_axes(axes, array.ndim)
    modes = per_axis("mode", mode, len(listed))
    terms = [[_Pass.of(axis, [1, -2, 1], own)] for axis, own in zip(listed, modes, strict=True)]
    return _combined(array, terms, "sum", output, cval)


def _edges(input: ArrayLike, axis: int, across: list[int], output: Output, mode: Modes, cval: float) -> Array:
    array = checked_input(input)
    axis = checked_axis(axis, array.ndim)
    modes = per_axis("mode", mode, array.ndim)
    smoothing = [_Pass.of(other, across, modes[other]) for other in range(array.ndim) if other != axis]
    return _separable(array, [_Pass.of(axis, [-1, 0, 1], modes[axis]), *smoothing], output, cval)


def sobel(
    input: ArrayLike, axis: int = -1, output: Output = None, mode: Modes = "reflect", cval: float = 0.0
) -> Array:
    """Sobel's derivative along one axis. See `scipy.ndimage.sobel`."""
    return _edges(input, axis, [1, 2, 1], output, mode, cval)


def prewitt(
    input: ArrayLike, axis: int = -1, output: Output = None, mode: Modes = "reflect", cval: float = 0.0
) -> Array:
    """Prewitt's derivative along one axis. See `scipy.ndimage.prewitt`."""
    return _edges(input, axis, [1, 1, 1], output, mode, cval)


def uniform_filter(
    input: ArrayLike,
    size: Ints = 3,
    output: Output = None,
    mode: Modes = "reflect",
    cval: float = 0.0,
    origin: Ints = 0,
    *,
    axes: Axes = None,
) -> Array:
    """The mean of a box. See `scipy.ndimage.uniform_filter`."""
    array = checked_input(input)
    windows = _arguments.separable_windows(checked_axes(axes, array.ndim), size, origin, mode)
    chain = Chain(array, windows, copies=not windows, cval=cval)
    if windows:
        chain.add_windowed("mean", windows, size=chain.sizes(windows))
    return chain.run(output)


def uniform_filter1d(
    input: ArrayLike,
    size: int,
    axis: int = -1,
    output: Output = None,
    mode: str = "reflect",
    cval: float = 0.0,
    origin: int = 0,
) -> Array:
    """The mean along one axis. See `scipy.ndimage.uniform_filter1d`."""
    Window.of(size, origin, mode)
    return uniform_filter(input, size, output, mode, cval, origin, axes=[axis])


def correlate1d(
    input: ArrayLike,
    weights: ArrayLike,
    axis: int = -1,
    output: Output = None,
    mode: str = "reflect",
    cval: float = 0.0,
    origin: int = 0,
) -> Array:
    """A correlation along one axis. See `scipy.ndimage.correlate1d`."""
    array = checked_input(input)
    return _separable(array, [_Pass.of(checked_axis(axis, array.ndim), weights, mode, origin)], output, cval)


def convolve1d(
    input: ArrayLike,
    weights: ArrayLike,
    axis: int = -1,
    output: Output = None,
    mode: str = "reflect",
    cval: float = 0.0,
    origin: int = 0,
) -> Array:
    """A convolution along one axis. See `scipy.ndimage.convolve1d`."""
    array = checked_input(input)
    line = _Pass.of(checked_axis(axis, array.ndim), weights, mode, origin)
    return _separable(array, [_Pass(line.axis, line.weights[::-1], line.window.reversed())], output, cval)


def _dense(
    input: ArrayLike,
    weights: ArrayLike,
    output: Output,
    mode: str,
    cval: float,
    origin: Ints,
    axes: Axes,
    *,
    flips: bool,
) -> Array:
    array = checked_input(input)
    kernel = checked_input(weights, "a kernel").astype(np.float32)
    listed = checked_axes(axes, array.ndim)
    _arguments.require_ascending(listed, "the weights")
    if kernel.ndim != len(listed) or kernel.ndim == 0:
        raise UsageError(f"the weights have {kernel.ndim} axes, but {len(listed)} axes are filtered")
    windows = _arguments.windows(listed, kernel.shape, origin, _arguments.border_mode(mode))
    if flips:
        windows = {axis: window.reversed() for axis, window in windows.items()}
    kernel = np.expand_dims(
        kernel if flips else np.flip(kernel), [a for a in range(array.ndim) if a not in listed]
    )
    chain = Chain(array, [axis for axis in listed if kernel.shape[axis] > 1], copies=False, cval=cval)
    # Fourier transforms would spread a NaN, and the rounding errors of bright voxels, far beyond the window.
    chain.add_windowed("convolve", windows, flipped=True, kernel=chain.stack(kernel), method="direct")
    return chain.run(output)


def correlate(
    input: ArrayLike,
    weights: ArrayLike,
    output: Output = None,
    mode: str = "reflect",
    cval: float = 0.0,
    origin: Ints = 0,
    *,
    axes: Axes = None,
) -> Array:
    """A correlation, by direct sums. See `scipy.ndimage.correlate`."""
    return _dense(input, weights, output, mode, cval, origin, axes, flips=False)


def convolve(
    input: ArrayLike,
    weights: ArrayLike,
    output: Output = None,
    mode: str = "reflect",
    cval: float = 0.0,
    origin: Ints = 0,
    *,
    axes: Axes = None,
) -> Array:
    """A convolution, by direct sums. See `scipy.ndimage.convolve`."""
    return _dense(input, weights, output, mode, cval, origin, axes, flips=True)
