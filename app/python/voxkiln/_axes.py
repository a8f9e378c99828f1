"""Between the library's five axes and those of an array."""

from collections.abc import Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray

from voxkiln._errors import UsageError

ALL = "TCZYX"


def checked(axes: str | None, ndim: int) -> str:
    if not 1 <= ndim <= len(ALL):
        raise UsageError(f"the array has {ndim} axes; it must have from 1 to 5")
    if axes is None:
        return ALL[-ndim:]
    letters = axes.upper()
    if len(letters) != ndim or len(set(letters) & set(ALL)) != ndim:
        raise UsageError(
            f"axes={axes!r} must name each of the array's {ndim} axes, by one of T, C, Z, Y and X"
        )
    return letters


def spatial(axes: str) -> str:
    return "".join(letter for letter in "ZYX" if letter in axes)


def holding(shape: Sequence[int], axes: str) -> str:
    """`axes`, and if need be the others along which a stack of that shape is longer than 1."""
    needed = "".join(letter for letter, n in zip(ALL, shape, strict=True) if n > 1 or letter in axes)
    return axes if len(needed) == len(axes) else needed


def lengths(shape: Sequence[int], axes: str) -> tuple[int, ...]:
    return tuple(shape[ALL.index(letter)] for letter in axes)


def expand(array: NDArray[Any], axes: str) -> NDArray[Any]:
    """A view in TCZYX order."""
    named = "".join(letter for letter in ALL if letter not in axes) + axes
    return array[(np.newaxis,) * (len(ALL) - len(axes))].transpose([named.index(letter) for letter in ALL])


def view_of(volume: Any, shape: Sequence[int], dtype: Any, axes: str) -> NDArray[Any]:
    """The library's voxels as an array with these axes, without a copy."""
    present = [letter for letter in ALL if letter in axes]
    array = np.frombuffer(volume, dtype).reshape(lengths(shape, "".join(present)))
    return array.transpose([present.index(letter) for letter in axes])
