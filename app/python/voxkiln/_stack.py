"""Voxels, with what an array cannot say of them."""

import math
import numbers
import operator
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, DTypeLike, NDArray

from voxkiln import _axes, _core
from voxkiln._errors import UsageError, warn
from voxkiln._properties import property_texts

Spacing = tuple[float | None, ...]
SpacingLike = float | Sequence[float | None]

# NumPy's types that the library lacks, and those that it takes them as.
_TAKEN_AS = {"bool": "uint8", "float16": "float32", "complex128": "complex64"}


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


@dataclass(frozen=True)
class Optics:
    """How a channel was imaged. What is not known is None."""

    modality: str | None = None
    na: float | None = None
    immersion_index: float | None = None
    excitation: float | None = None
    """In micrometres."""
    emission: float | None = None
    """In micrometres."""
    pinhole: float | None = None
    """Its diameter in Airy units."""
    significant_bits: int | None = None


class Voxels:
    """What arrays, files and device arrays have in common."""

    shape: tuple[int, ...]
    dtype: np.dtype[Any]
    axes: str
    """A letter of TCZYX for each axis."""
    _description: _core.Description

    @property
    def ndim(self) -> int:
        return len(self.shape)

    @property
    def size(self) -> int:
        return math.prod(self.shape)

    @property
    def nbytes(self) -> int:
        return self.size * self.dtype.itemsize

    @property
    def spacing(self) -> Spacing:
        """The voxel size along z, y and x in micrometres, or None where it is unknown."""
        return tuple(self._description.spacing())

    @property
    def origin(self) -> tuple[float | None, ...]:
        """The centre of the first voxel along z, y and x in micrometres, or None where it is unknown."""
        return tuple(self._description.origin())

    @property
    def direction(self) -> NDArray[Any] | None:
        """A matrix whose columns say which way the axes z, y and x point, or None without a place."""
        rows = self._description.direction()
        return None if rows is None else np.array(rows)

    @property
    def affine(self) -> NDArray[Any]:
        """The 4 x 4 map from a voxel's z, y, x to its position, even where the unit of that is unknown."""
        return np.array([*self._description.to_world(), [0, 0, 0, 1]])

    @property
    def interval(self) -> float | None:
        """The seconds from one time point to the next."""
        return self._description.interval()

    @property
    def times(self) -> tuple[float, ...] | None:
        """When each time point was taken, in seconds since the first one of the acquisition."""
        times = self._description.times()
        return None if times is None else tuple(times)

    @property
    def content(self) -> tuple[str, ...]:
        """For each channel: "intensity", "mask", "labels" or "complex"."""
        return tuple(self._description.content())

    @property
    def labels(self) -> bool:
        """Whether all channels are masks or object numbers, which must not be blended."""
        return self._description.is_discrete()

    @property
    def optics(self) -> tuple[Optics, ...]:
        """For each channel."""
        return tuple(Optics(**fields) for fields in self._description.optics())

    @property
    def channel_names(self) -> list[str]:
        return self._description.channel_names()

    @property
    def channel_colours(self) -> list[tuple[int, ...] | None]:
        """Red, green and blue, from 0 to 255."""
        return [tuple(colour) if colour else None for colour in self._description.channel_colours()]

    @property
    def recorded(self) -> str:
        """Either "all", or "part" if some voxels only fill the box, as the corners do after deskewing."""
        return self._description.recorded()

    def recorded_mask(self, t: int = 0, c: int = 0) -> NDArray[Any]:
        """True where that time point and channel holds data. It has the stack's axes among Z, Y and X."""
        times, channels, *space = self._description.shape()
        if not (0 <= operator.index(t) < times and 0 <= operator.index(c) < channels):
            raise UsageError(f"t={t} must be from 0 to {times - 1}, and c={c} from 0 to {channels - 1}")
        axes = "".join(letter for letter in self.axes if letter in "ZYX")
        return _axes.view_of(self._description.recorded_mask(t, c), (1, 1, *space), bool, axes)

    def to_stack(self) -> "Stack":
        """The voxels in RAM, with all that is known of them."""
        return Stack._described(self._array(), self.axes, self._description)

    def _describe(self, description: _core.Description, axes: str) -> None:
        self._description = description
        self.axes = _axes.holding(description.shape(), axes)
        self.shape = _axes.lengths(description.shape(), self.axes)
        self.dtype = np.dtype(description.dtype())

    def _array(self) -> NDArray[Any]:
        raise NotImplementedError

    def _source(self) -> _core.Source:
        raise NotImplementedError

    def __array__(self, dtype: DTypeLike | None = None, copy: bool | None = None) -> NDArray[Any]:
        if copy is False and not isinstance(self, Stack):
            raise ValueError("these voxels are not in RAM, so they cannot be had without a copy")
        return np.asarray(self._array(), dtype)

    def __len__(self) -> int:
        return self.shape[0]

    def __repr__(self) -> str:
        return f"<voxkiln.{type(self).__name__} {self.axes} {self.shape} {self.dtype}>"


class Stack(Voxels):
    """An array, not copied, with names for its axes and all else that is known of it.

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
    like
        A stack of the same shape, whose axes, voxel size and properties this one takes.
    properties
        As for `open`: ``origin``, ``interval``, ``content``, ``na`` and so on.
    """

    def __init__(
        self,
        array: ArrayLike,
        *,
        axes: str | None = None,
        spacing: SpacingLike | None = None,
        labels: bool = False,
        like: Voxels | None = None,
        **properties: Any,
    ) -> None:
        self.array = plain_array(array)
        self.shape = self.array.shape
        self.dtype = self.array.dtype
        kind, size = self.dtype.kind, self.dtype.itemsize
        if kind not in "buifc" or size > (16 if kind == "c" else 8):
            raise TypeError(f"expected an array of numbers of at most 64 bits, not of {self.dtype}")
        if like is not None and not isinstance(like, Voxels):
            raise TypeError(f"like= must be a Stack, FileStack or DeviceArray, not {type(like).__name__}")
        if axes is None and like is not None and like.ndim == self.ndim:
            axes = like.axes
        self.axes = _axes.checked(axes, self.ndim)
        if self.size == 0:
            raise UsageError(f"an array of shape {self.shape} has no voxels")
        description = _core.Description(
            _axes.expand(self.array, self.axes).shape,
            _TAKEN_AS.get(self.dtype.name, self.dtype.name),
            checked_spacing(spacing, self.axes),
        )
        if like is not None:
            if spacing is not None:
                raise UsageError("give either spacing= or like=, which has a voxel size of its own")
            if description.shape() != like._description.shape():
                raise UsageError(
                    f"an array {self.axes} {self.shape} cannot be like={like!r}; the shapes differ"
                )
            description = like._description.like(description)
        texts = {"content": "mask" if kind == "b" else "labels"} if labels or kind == "b" else {}
        self._description = description.corrected(texts | property_texts(properties, self.axes))

    @classmethod
    def _described(cls, array: NDArray[Any], axes: str, description: _core.Description) -> "Stack":
        stack = cls(array, axes=axes)
        stack._description = description
        return stack

    def __array__(self, dtype: DTypeLike | None = None, copy: bool | None = None) -> NDArray[Any]:
        return np.array(self.array, dtype) if copy else np.asarray(self.array, dtype)

    def _array(self) -> NDArray[Any]:
        return self.array

    def _source(self) -> _core.Source:
        array = self.array
        if array.dtype.name == "complex128":
            warn(["complex128 voxels are taken as complex64, and keep about 7 digits."])
        if array.dtype.name == "bool":
            array = array.view(np.uint8)
        elif array.dtype.name in _TAKEN_AS:
            array = array.astype(_TAKEN_AS[array.dtype.name])
        if array.dtype.name != self._description.dtype():
            raise UsageError("the array no longer has the type that its Stack was made for")
        return _core.wrap_array(_axes.expand(array, self.axes), self._description, not array.dtype.isnative)


def narrowed(array: NDArray[Any]) -> NDArray[Any] | None:
    """64-bit integers in 32 bits, if those hold every value."""
    low, high = int(array.min()), int(array.max())
    for dtype in [np.int32, np.uint32] if array.dtype.kind == "i" else [np.uint32]:
        if np.iinfo(dtype).min <= low and high <= np.iinfo(dtype).max:
            return array.astype(dtype)
    return None
