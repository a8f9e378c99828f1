"""SciPy's conventions for arguments."""

import operator
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, DTypeLike, NDArray

from voxkiln._errors import Unsupported, UsageError
from voxkiln._stack import plain_array

Array = NDArray[Any]
Output = Array | DTypeLike | None
Axes = int | Sequence[int] | None
Ints = int | Sequence[int]
Floats = float | Sequence[float]
Modes = str | Sequence[str]

# To a filter, each of SciPy's "grid" modes is the plain one.
_MODES = {mode: mode for mode in ("reflect", "mirror", "nearest", "wrap", "constant")}
_MODES |= {"grid-mirror": "reflect", "grid-wrap": "wrap", "grid-constant": "constant"}


@dataclass(frozen=True)
class Window:
    """What a filter covers along one axis."""

    size: int
    before: int
    """How many of its voxels lie before the one that it computes."""
    mode: str

    @classmethod
    def of(cls, size: int, origin: int, mode: Any) -> "Window":
        size, origin = operator.index(size), operator.index(origin)
        if size < 1:
            raise UsageError(f"a window's size must be at least 1, not {size}")
        if not 0 <= size // 2 + origin < size:
            raise UsageError(f"origin={origin} lies outside a window of size {size}")
        return cls(size, size // 2 + origin, border_mode(mode))

    def reversed(self) -> "Window":
        return Window(self.size, self.size - 1 - self.before, self.mode)


def border_mode(mode: Any) -> str:
    if not isinstance(mode, str) or mode not in _MODES:
        raise UsageError(f"mode={mode!r} must be one of {', '.join(_MODES)}")
    return _MODES[mode]


def checked_dtype(dtype: DTypeLike, role: str) -> np.dtype[Any]:
    known = np.dtype(dtype)
    if known.kind not in "bui" and known.name not in ("float32", "float64"):
        raise Unsupported(f"{role} of {known} is not supported; use bool, integers, float32 or float64")
    return np.dtype(known.name)


def checked_input(array: ArrayLike, role: str = "an input") -> Array:
    plain = plain_array(array)
    checked_dtype(plain.dtype, role)
    return plain


def checked_axis(axis: int, ndim: int) -> int:
    if not -ndim <= operator.index(axis) < ndim:
        raise UsageError(f"axis {axis} is out of range for an array of {ndim} axes")
    return int(axis % ndim)


def checked_axes(axes: Axes, ndim: int) -> list[int]:
    listed = [checked_axis(axis, ndim) for axis in (range(ndim) if axes is None else np.ravel(axes))]
    if len(set(listed)) != len(listed):
        raise UsageError(f"axes={axes} names an axis twice")
    return listed


def per_axis(name: str, value: Any, count: int) -> list[Any]:
    items = np.array(value, object)
    if items.ndim > 1 or (items.ndim == 1 and len(items) != count):
        raise UsageError(f"{name}={value!r} must be one value, or one for each of {count} axes")
    return list(items) if items.ndim == 1 else [items.item()] * count


def windows(axes: list[int], size: Any, origin: Ints, mode: Modes) -> dict[int, Window]:
    """By axis."""
    given = [per_axis(*pair, len(axes)) for pair in [("size", size), ("origin", origin), ("mode", mode)]]
    return {axis: Window.of(*each) for axis, *each in zip(axes, *given, strict=True)}


def separable_windows(axes: list[int], size: Any, origin: Ints, mode: Modes) -> dict[int, Window]:
    """Without the axes whose size is 0 or 1, which SciPy's separable filters leave alone."""
    sizes = [1 if each == 0 else each for each in per_axis("size", size, len(axes))]
    given = per_axis("origin", origin, len(axes))
    origins = [0 if length == 1 else each for length, each in zip(sizes, given, strict=True)]
    return {axis: window for axis, window in windows(axes, sizes, origins, mode).items() if window.size > 1}


def require_ascending(axes: list[int], what: str) -> None:
    # SciPy pairs the axes of a kernel with the sorted axes, and their origins sometimes with the given ones.
    if axes != sorted(axes):
        raise Unsupported(f"give axes= in ascending order, and {what} in that order")
