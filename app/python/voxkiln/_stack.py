"""Voxels, with what an array cannot say of them."""

import math
import numbers
from collections.abc import Sequence
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, DTypeLike, NDArray

from voxkiln import _axes, _core
from voxkiln._errors import UsageError, warn

Spacing = tuple[float | None, ...]
SpacingLike = float | Sequence[float | None]


def checked_spacing(spacing: SpacingLike | None, axes: str) -> Spacing:
    """As z, y and x."""
    present = _axes.spatial(axes)
    steps: list[Any] = [spacing] * 3 if np.ndim(np.array(spacing, object)) == 0 else list(spacing)  # type: ignore[arg-type]
    if len(steps) == len(present):
        steps = [steps[present.index(letter)] if letter in present else None for letter in "ZYX"]
    if len(steps) != 3 or not all(
        step is None or (isinstance(step, numbers.Real) and 1e-7 <= float(step) <= 1e9) for step in steps
    ):
        raise UsageError(
            f"spacing={spacing!r} must be the voxel size in micrometres, from 1e-7 to 1e9: one number, "
            f"or one for each of {', '.join(present.lower() or 'zyx')}, with None for what is unknown"
        )
    return tuple(None if step is None else float(step) for step in steps)


def plain_array(array: ArrayLike) -> NDArray[Any]:
    if isinstance(array, np.ma.MaskedArray) and np.ma.is_masked(array):
        raise TypeError("the array has masked voxels, which would be filtered too; call its filled() first")
    return np.asarray(array)


class Voxels:
    """What arrays, files and device arrays have in common."""

    shape: tuple[int, ...]
    dtype: np.dtype[Any]
    axes: str
    """A letter of TCZYX for each axis."""
    spacing: Spacing
    """The voxel size along z, y and x in micrometres, or None where it is unknown."""
    labels: bool
    """Whether the voxels are a mask or object numbers, which must not be blended."""

    @property
    def ndim(self) -> int:
        return len(self.shape)

    @property
    def size(self) -> int:
        return math.prod(self.shape)

    @property
    def nbytes(self) -> int:
        return self.size * self.dtype.itemsize

    def _describe(self, info: "_core.VolumeInfo", axes: str) -> None:
        self.axes = _axes.holding(info["shape"], axes)
        self.shape = _axes.lengths(info["shape"], self.axes)
        self.dtype = np.dtype(info["dtype"])
        self.spacing = tuple(info["spacing"])
        self.labels = info["labels"]

    def _array(self) -> NDArray[Any]:
        raise NotImplementedError

    def _source(self) -> _core.Source:
        raise NotImplementedError

    def _in_memory(self) -> "Stack":
        return Stack(self._array(), axes=self.axes, spacing=self.spacing, labels=self.labels)

    def __array__(self, dtype: DTypeLike | None = None, copy: bool | None = None) -> NDArray[Any]:
        if copy is False and not isinstance(self, Stack):
            raise ValueError("these voxels are not in RAM, so they cannot be had without a copy")
        return np.asarray(self._array(), dtype)

    def __len__(self) -> int:
        return self.shape[0]

    def __repr__(self) -> str:
        return f"<voxkiln.{type(self).__name__} {self.axes} {self.shape} {self.dtype}>"


class Stack(Voxels):
    """An array, not copied, with names for its axes and a voxel size.

    Parameters
    ----------
    array
        From one to five axes.
    axes
        Such as ``"TZYX"``. By default, the last letters of TCZYX.
    spacing
        The voxel size in micrometres, in the order z, y, x.
    labels
        Whether the voxels are a mask or object numbers.
    """

    def __init__(
        self,
        array: ArrayLike,
        *,
        axes: str | None = None,
        spacing: SpacingLike | None = None,
        labels: bool = False,
    ) -> None:
        self.array = plain_array(array)
        self.shape = self.array.shape
        self.dtype = self.array.dtype
        kind, size = self.dtype.kind, self.dtype.itemsize
        if kind not in "buifc" or size > (16 if kind == "c" else 8):
            raise TypeError(f"expected an array of numbers of at most 64 bits, not of {self.dtype}")
        self.axes = _axes.checked(axes, self.ndim)
        if self.size == 0:
            raise UsageError(f"an array of shape {self.shape} has no voxels")
        self.spacing = checked_spacing(spacing, self.axes)
        self.labels = labels or kind == "b"

    def __array__(self, dtype: DTypeLike | None = None, copy: bool | None = None) -> NDArray[Any]:
        return np.array(self.array, dtype) if copy else np.asarray(self.array, dtype)

    def _array(self) -> NDArray[Any]:
        return self.array

    def _source(self) -> _core.Source:
        array = self.array
        if array.dtype.name == "bool":
            array = array.view(np.uint8)
        elif array.dtype.name == "float16":
            array = array.astype(np.float32)
        elif array.dtype.name == "complex128":
            warn(["complex128 voxels are taken as complex64, and keep about 7 digits."])
            array = array.astype(np.complex64)
        swapped = not array.dtype.isnative
        return _core.wrap_array(
            _axes.expand(array, self.axes), array.dtype.name, swapped, self.spacing, self.labels
        )


def narrowed(array: NDArray[Any]) -> NDArray[Any] | None:
    """64-bit integers in 32 bits, if those hold every value."""
    low, high = int(array.min()), int(array.max())
    for dtype in [np.int32, np.uint32] if array.dtype.kind == "i" else [np.uint32]:
        if np.iinfo(dtype).min <= low and high <= np.iinfo(dtype).max:
            return array.astype(dtype)
    return None
