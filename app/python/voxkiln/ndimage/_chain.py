"""Collects the steps of one call, runs them, and delivers the result as SciPy would."""

import math
import re
from collections.abc import Iterable, Mapping
from typing import Any

import numpy as np

from voxkiln import _engine
from voxkiln._device import device_for
from voxkiln._errors import Unsupported, UsageError, warn
from voxkiln._stack import Stack, narrowed
from voxkiln._steps import make_step
from voxkiln.ndimage._arguments import Array, Output, Window, checked_dtype

_NARROWING = "This computes in float32, so the voxels keep about 7 digits."


class Target:
    """What output= asks for."""

    def __init__(self, output: Output, shape: tuple[int, ...], own: np.dtype[Any]) -> None:
        self.array = output if isinstance(output, np.ndarray) else None
        self.shape = shape
        given: Any = output if self.array is None else self.array.dtype
        self.dtype = checked_dtype(own if given is None else given, "an output")
        if self.array is not None and self.array.shape != shape:
            raise UsageError(f"output= has the shape {self.array.shape}, but the result has {shape}")
        if self.array is not None and not self.array.flags.writeable:
            raise UsageError("output= is read-only")

    def deliver(self, result: Array) -> Array:
        if self.array is None:
            return result if result.flags.c_contiguous else result.copy()
        self.array[...] = result
        return self.array


def converted(array: Array, dtype: np.dtype[Any], notices: list[str]) -> Array:
    """Rounds and saturates, as the library does for the types that it has."""
    if dtype.kind in "bf" or np.can_cast(array.dtype, dtype):
        return array.astype(dtype, copy=False)
    low, high = int(np.iinfo(dtype).min), int(np.iinfo(dtype).max)
    if array.dtype.kind == "f":
        array = np.rint(np.where(np.isnan(array), 0, array).astype(np.float64))
        below, above = array < float(low), array >= float(high + 1)
    else:
        own = np.iinfo(array.dtype)
        below = array < array.dtype.type(max(low, int(own.min)))
        above = array > array.dtype.type(min(high, int(own.max)))
    result = np.where(below | above, array.dtype.type(0), array).astype(dtype)
    result[below], result[above] = low, high
    if below.any() or above.any():
        notices.append(f"Values outside the range of {dtype} were clipped.")
    return result


class Chain:
    """Steps along at most three `active` axes of an array. They are repeated along the other axes.

    `copies` says that they only choose among voxels, and compute none.
    """

    def __init__(self, array: Array, active: Iterable[int], *, copies: bool, cval: float = 0) -> None:
        needed = set(active)
        if len(needed) > 3:
            raise Unsupported(f"at most three axes can be worked on at once, not {len(needed)}")
        others = [axis for axis in range(array.ndim) if axis not in needed]
        self._repeated = others[: max(array.ndim - 3, 0)]
        self._spatial = [axis for axis in range(array.ndim) if axis not in self._repeated]
        self._steps: list[tuple[str, dict[str, Any]]] = []
        self.copies = copies
        self.array = array
        self.cval = cval

    def zyx(self, by_axis: Mapping[int, Any], neutral: Any) -> list[Any]:
        return [neutral] * (3 - len(self._spatial)) + [by_axis.get(axis, neutral) for axis in self._spatial]

    def sizes(self, windows: Mapping[int, Window]) -> list[int]:
        return self.zyx({axis: window.size for axis, window in windows.items()}, 1)

    def letter(self, axis: int) -> str:
        return "zyx"[self._spatial.index(axis) - len(self._spatial)]

    def stack(self, array: Array) -> Stack:
        """For the input, and for an array with as many axes that goes with it."""
        moved = array.transpose(self._repeated + self._spatial)
        return Stack(moved.reshape(-1, *moved.shape[-3:]) if moved.ndim > 5 else moved)

    def add(self, operation: str, /, **settings: Any) -> None:
        self._steps.append((operation, settings))

    def border(self, mode: str) -> dict[str, Any]:
        return {"mode": mode, "cval": self.cval if mode == "constant" else None}

    def add_windowed(
        self, operation: str, windows: Mapping[int, Window], /, *, flipped: bool = False, **settings: Any
    ) -> None:
        """`flipped` is for a convolution, whose even windows lean to higher indices."""
        windows = {axis: window for axis, window in windows.items() if window.size > 1}
        own = {axis: (window.size - flipped) // 2 for axis, window in windows.items()}
        modes = {window.mode for window in windows.values()} or {"nearest"}
        if len(modes) == 1 and all(own[axis] == window.before for axis, window in windows.items()):
            self.add(operation, **settings, **self.border(modes.pop()))
            return
        # The library has no origin, and one border rule for all axes. Each axis is padded by its own instead.
        start = {"input": settings.pop("input")} if "input" in settings else {}
        name = settings.pop("id", None)
        if not self.copies and "constant" in modes and self.cval != 0:
            self.add("convert", dtype="float32", **start)
            start = {}
        for axis, window in windows.items():
            before, after = self.zyx({axis: window.before}, 0), self.zyx({axis: window.reversed().before}, 0)
            self.add("pad", width=before, after=after, **self.border(window.mode), **start)
            start = {}
        self.add(operation, **settings, mode="nearest")
        kept = {axis: slice(first, first + self.array.shape[axis]) for axis, first in own.items()}
        self.add("crop", box=self.zyx(kept, slice(None)), id=name)

    def run(self, output: Output) -> Array:
        """For a result of the input's shape."""
        target = Target(output, self.array.shape, self.array.dtype)
        result, notices = self.compute(target)
        warn(notices)
        return target.deliver(result)

    def compute(self, target: Target) -> tuple[Array, list[str]]:
        """A new array of the target's type, and the notices."""
        if target.dtype.kind == "b" and not (self.copies and self.array.dtype.kind == "b"):
            raise Unsupported("SciPy's bool result would be truncated; give output= a type such as float32")
        notices: list[str] = []
        if 0 in target.shape:
            return np.empty(target.shape, target.dtype), notices
        if not self._steps:
            return converted(self.array.copy(), target.dtype, notices), notices
        array = self._voxels(notices)
        *earlier, (last, settings) = self._steps
        if target.dtype.kind != "b" and (target.dtype.kind == "f" or target.dtype.itemsize < 8):
            settings = {**settings, "dtype": target.dtype}
        elif not self.copies:
            settings = {**settings, "dtype": "float64"}
        steps = [make_step(*step) for step in [*earlier, (last, settings)]]
        result = _engine.evaluate(steps, self.stack(array), device_for(None))
        # The other notices are about steps and settings that the caller did not write.
        notices += [re.sub(r"^In step .*?\), v", "V", each) for each in result.notices if "clipped" in each]
        order = self._repeated + self._spatial
        voxels = result.value.reshape([target.shape[axis] for axis in order]).transpose(np.argsort(order))
        return converted(voxels, target.dtype, notices), notices

    def _voxels(self, notices: list[str]) -> Array:
        """The input in a type that the library's filters take."""
        array = self.array
        has_border = any(settings.get("cval") for _, settings in self._steps)
        if array.dtype.kind == "b" and self.copies and has_border and self.cval != 1:
            raise UsageError(f"cval={self.cval} is not a value of bool")
        if array.dtype.kind in "iu" and array.dtype.itemsize == 8:
            fitting = narrowed(array)
            if fitting is None and self.copies and _magnitude(array) > 2**53:
                raise Unsupported("64-bit integers beyond 2**53 are not supported")
            array = array.astype(np.float64) if fitting is None else fitting
            if self.copies and has_border and self.cval != math.floor(self.cval):
                raise UsageError(f"cval={self.cval} is not a value of {self.array.dtype}")
        is_long = array.dtype.kind in "iu" and array.dtype.itemsize == 4
        if not self.copies and (array.dtype.name == "float64" or (is_long and _magnitude(array) > 2**24)):
            notices.append(_NARROWING)
        return array


def _magnitude(integers: Array) -> int:
    return max(-int(integers.min()), int(integers.max()))
