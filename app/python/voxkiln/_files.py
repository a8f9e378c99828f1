"""Stacks in files, which are read as far as they are indexed."""

import copy
import itertools
import operator
import os
from collections.abc import Mapping
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from voxkiln import _axes, _core
from voxkiln._errors import REMEDY_WORDS, UsageError, warn
from voxkiln._jobs import finish
from voxkiln._properties import property_texts
from voxkiln._stack import Spacing, SpacingLike, Voxels, checked_spacing

FileName = str | os.PathLike[str]


class OpenOptions(NamedTuple):
    """In the order in which the library takes them."""

    series: int = 0
    axes: str = ""
    spacing: Spacing | None = None
    allow_outside_files: bool = False
    allow_gaps: bool = False
    pages: str = ""
    properties: Mapping[str, str] = {}


class FileStack(Voxels):
    """A stack in a file, from `open`. Its axes are Y and X, and those of T, C and Z that are longer than 1.

    Index it with integers and slices to read a part, or pass it to ``numpy.asarray`` to read all. Operations
    and pipelines read it tile by tile.
    """

    path: Path | str
    series_names: list[str]
    """One for each stack in the file, or none if it has only one."""

    def __init__(self, path: Path | str, options: OpenOptions) -> None:
        self.path = path
        self._options = options
        self._handle: _core.Source
        self._handle, self._notices = finish(lambda: _core.open_source(os.fsencode(path), *options))
        self._describe(self._handle.description(0), "YX")
        self._level = 0
        self.series_names = self._handle.series_names()

    @property
    def levels(self) -> list["FileStack"]:
        """The resolutions that the file stores, from this one to the coarsest."""
        return [self._at_level(level) for level in range(self._level, self._handle.level_count())]

    def _at_level(self, level: int) -> "FileStack":
        other = copy.copy(self)
        other._level = level
        other._describe(self._handle.description(level), self.axes)
        return other

    def __getitem__(self, key: Any) -> Any:
        picks = dict(zip(self.axes, _picks(key, self.shape), strict=True))
        wanted = [picks.get(letter, 0) for letter in _axes.ALL]
        ranges = [pick if isinstance(pick, range) else range(pick, pick + 1) for pick in wanted]
        return self._read(ranges)[tuple(slice(None) if isinstance(pick, range) else 0 for pick in wanted)]

    def _read(self, ranges: list[range]) -> NDArray[Any]:
        shape = [len(indices) for indices in ranges]
        if 0 in shape:
            return np.empty(shape, self.dtype)
        skips = [axis for axis in range(3) if shape[axis] > 1 and abs(ranges[axis].step) > 1]
        if not skips:
            return self._read_box(ranges)
        # Planes that are skipped are not read.
        array = np.empty(shape, self.dtype)
        for positions in itertools.product(*(range(shape[axis]) for axis in skips)):
            place = [slice(None)] * len(shape)
            for axis, position in zip(skips, positions, strict=True):
                place[axis] = slice(position, position + 1)
            array[tuple(place)] = self._read_box([each[cut] for each, cut in zip(ranges, place, strict=True)])
        return array

    def _read_box(self, ranges: list[range]) -> NDArray[Any]:
        begin = [min(indices[0], indices[-1]) for indices in ranges]
        end = [max(indices[0], indices[-1]) + 1 for indices in ranges]
        volume, _ = finish(lambda: self._handle.read(begin, end, self._level))
        box = _axes.view_of(volume, [b - a for a, b in zip(begin, end, strict=True)], self.dtype, _axes.ALL)
        return np.ascontiguousarray(box[tuple(slice(None, None, indices.step) for indices in ranges)])

    def _array(self) -> NDArray[Any]:
        return np.asarray(self[...])

    def _source(self) -> _core.Source:
        return self._handle if self._level == 0 else self.to_stack()._source()

    def __copy__(self) -> "FileStack":
        other = object.__new__(FileStack)
        vars(other).update(vars(self))
        return other

    def __reduce__(self) -> tuple[Any, ...]:
        return _reopen, (self.path, self._options, self._level)


def _reopen(path: Path | str, options: OpenOptions, level: int) -> FileStack:
    return FileStack(path, options)._at_level(level)


def _picks(key: Any, shape: tuple[int, ...]) -> list[int | range]:
    """An index or a range of them for each axis, by NumPy's rules."""
    items = list(key) if isinstance(key, tuple) else [key]
    gaps = [position for position, item in enumerate(items) if item is Ellipsis]
    missing = len(shape) - len(items) + len(gaps)
    if len(gaps) > 1 or missing < 0:
        raise IndexError(f"too many indices for a stack of {len(shape)} axes")
    gap = gaps[0] if gaps else len(items)
    items[gap : gap + 1] = [slice(None)] * missing
    picks: list[int | range] = []
    for item, length in zip(items, shape, strict=True):
        if isinstance(item, bool) or not isinstance(item, slice | int | np.integer):
            raise IndexError(
                "a file is indexed by integers, slices and ...; read a box first for anything else"
            )
        if not isinstance(item, slice) and not -length <= item < length:
            raise IndexError(f"index {item} is out of bounds for an axis of length {length}")
        picks.append(range(length)[item])
    return picks


def open(
    path: FileName,
    *,
    series: int = 0,
    axes: str | None = None,
    spacing: SpacingLike | None = None,
    allow_outside_files: bool = False,
    allow_gaps: bool = False,
    pages: str | Mapping[str, int] | None = None,
    **properties: Any,
) -> FileStack:
    """Opens a stack, and reads no voxel yet.

    Parameters
    ----------
    path
        A file, a Zarr store, a folder of planes, or a data set such as ``"file.h5/raw"``.
    series
        Which stack of a file that holds several, from 0.
    axes
        Names for the file's axes, slowest first, in place of its own.
    spacing
        The voxel size in micrometres, as z, y, x or y, x, in place of the file's.
    allow_outside_files
        Whether files that the stack names may lie outside its folder.
    allow_gaps
        Whether numbered files count as neighbours even where a number is skipped.
    pages
        What the file's unnamed pages are, slowest first, such as ``{"Z": 5, "C": 2}`` or ``"Z=5,C=2"``.
    properties
        In place of the file's: ``origin``, ``direction``, ``interval`` and ``recorded``; and for each channel
        ``content``, ``modality``, ``na``, ``immersion_index``, ``excitation``, ``emission``, ``pinhole`` and
        ``significant_bits``. Those take one value, a list, or a dict by channel. ``"unknown"`` clears any.
    """
    if not 0 <= operator.index(series) < 2**31:
        raise UsageError(f"series={series} must be a whole number from 0")
    steps = None if spacing is None else checked_spacing(spacing, "YX")
    if isinstance(pages, Mapping):
        pages = ",".join(f"{letter}={count}" for letter, count in pages.items())
    allowed = bool(allow_outside_files), bool(allow_gaps)
    options = OpenOptions(series, axes or "", steps, *allowed, pages or "", property_texts(properties, "YX"))
    stack = FileStack(file_or_address(path), options)
    notices = list(stack._notices)
    if remedy := stack._handle.remedy_for_guess():
        notices[-1] += f" If that is wrong, {REMEDY_WORDS[remedy]}."
    warn(notices)
    return stack


def file_or_address(path: FileName) -> Path | str:
    """An address stays text, because a Path would drop one of its slashes."""
    is_address = isinstance(path, str) and path.lower().startswith(("http://", "https://"))
    return str(path) if is_address else absolute(path)


def absolute(path: FileName) -> Path:
    """So that it means the same after a change of folder, and in another process."""
    if not os.fspath(path) or "\0" in os.fsdecode(path):
        raise UsageError(f"{path!r} is not the name of a file")
    return Path(os.fsdecode(path)).expanduser().absolute()
