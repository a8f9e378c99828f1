"""Runs steps on arrays, files and device arrays."""

import operator
import os
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

from voxkiln import _axes, _core, _files
from voxkiln._device import Device, device_for
from voxkiln._device_array import DeviceArray
from voxkiln._errors import UsageError, warn
from voxkiln._jobs import ProgressCallback, finish, without_gil
from voxkiln._stack import SpacingLike, Stack, Voxels, narrowed
from voxkiln._steps import Step

Image = ArrayLike | Voxels | _files.FileName
Table = dict[str, NDArray[Any]]


class Blank(Voxels):
    """The input of a generator that is given none."""

    def __init__(self) -> None:
        self._describe(self._source().description(0), "YX")
        self.axes = "YX"

    def _source(self) -> _core.Source:
        return _core.blank_source()


def as_voxels(image: Image, spacing: SpacingLike | None = None) -> Voxels:
    if isinstance(image, str | os.PathLike):
        return _files.open(image, spacing=spacing)
    if not isinstance(image, Voxels):
        return Stack(image, spacing=spacing)
    if spacing is not None:
        raise UsageError(f"spacing= is for a plain array; give it where the {type(image).__name__} is made")
    return image


def _companion(value: Any, image: Voxels, device: Device | None) -> Voxels:
    """A further input of a step. It may stay on `device`."""
    if isinstance(value, DeviceArray) and value.device is not device:
        return value.to_stack()
    if isinstance(value, Voxels):
        return value
    array = np.asanyarray(value)
    return Stack(array, axes=image.axes if array.ndim == len(image.axes) else None)


def _narrowed(voxels: Voxels) -> Voxels:
    if voxels.dtype.name not in ("int64", "uint64") or not isinstance(voxels, Stack | DeviceArray):
        return voxels
    array = narrowed(voxels._array())
    return voxels if array is None else Stack(array, like=voxels)


def bind(
    steps: Sequence[Step], image: Voxels, crop: str = "", device: Device | None = None
) -> _core.BoundPipeline:
    """Inputs that are not on `device` are read from the host."""

    def attempt(inputs: list[Voxels]) -> _core.BoundPipeline:
        first, *others = [voxels._source() for voxels in inputs]
        with without_gil():
            return _core.BoundPipeline(fields, first, dict(zip(arrays, others, strict=True)), crop)

    fields = [step.for_library() for step in steps]
    arrays = {name: value for step in steps for name, value in step.arrays.items()}
    inputs = [_companion(value, image, device) for value in (image, *arrays.values())]
    try:
        return attempt(inputs)
    except UsageError:
        # NumPy's default integers have 64 bits, which few steps take and few stacks need.
        narrower = [_narrowed(voxels) for voxels in inputs]
        if all(map(operator.is_, narrower, inputs)):
            raise
    return attempt(narrower)


def with_shifts(
    bound: _core.BoundPipeline, device: Device | int | None, progress: ProgressCallback | None
) -> _core.BoundPipeline:
    """Steps that line things up must find their shifts before the result's size is known."""
    if bound.awaits_shifts():
        finish(lambda: bound.find(device_for(device)._native()), progress)
    return bound


@dataclass
class Result:
    value: Any
    """An array, a device array or a table."""
    description: _core.Description
    axes: str
    notices: list[str]

    def described(self) -> Any:
        """The value, with an array as a Stack."""
        is_array = isinstance(self.value, np.ndarray)
        return Stack._described(self.value, self.axes, self.description) if is_array else self.value


def _table(columns: list[tuple[str, str | None, Any]]) -> Table:
    def column(dtype: str | None, cells: Any) -> NDArray[Any]:
        if dtype:
            return np.frombuffer(cells, dtype)
        # A number that is not known is an empty cell.
        if not any(isinstance(cell, str) and cell for cell in cells):
            cells = [np.nan if cell == "" else cell for cell in cells]
        is_mixed = len({isinstance(cell, str) for cell in cells}) > 1
        return np.array(cells, object if is_mixed else None)

    return {name: column(dtype, cells) for name, dtype, cells in columns}


def evaluate(
    steps: Sequence[Step],
    image: Voxels,
    device: Device,
    crop: str = "",
    progress: ProgressCallback | None = None,
) -> Result:
    """Into RAM, tile by tile."""
    bound = with_shifts(bind(steps, image, crop), device, progress)
    value, notices = finish(lambda: bound.evaluate(device._native()), progress)
    description = bound.description()
    shape = description.shape()
    axes = _axes.holding(shape, image.axes)
    value = (
        _table(value) if isinstance(value, list) else _axes.view_of(value, shape, description.dtype(), axes)
    )
    return Result(value, description, axes, bound.notices() + notices)


def _evaluate_on_device(
    steps: Sequence[Step], image: Voxels, device: Device, crop: str, progress: ProgressCallback | None
) -> Result:
    bound = bind(steps, image, crop, device)
    if crop or not bound.runs_resident():
        result = evaluate(steps, image, device, crop, progress)
        if isinstance(result.value, np.ndarray):
            result.value = to_device(result.described(), device=device)
        return result
    with_shifts(bound, device, progress)
    handle, notices = finish(lambda: bound.keep_on_device(device._native()), progress)
    array = DeviceArray(handle, image.axes, device)
    return Result(array, bound.description(), array.axes, bound.notices() + notices)


def run(
    steps: Sequence[Step],
    image: Voxels,
    device: Device | int | None,
    crop: str = "",
    progress: ProgressCallback | None = None,
    as_stack: bool = False,
) -> Any:
    """The result, where the image is. Notices become warnings."""
    if not isinstance(image, DeviceArray):
        result = evaluate(steps, image, device_for(device), crop, progress)
    elif device is None or device_for(device) is image.device:
        result = _evaluate_on_device(steps, image, image.device, crop, progress)
    else:
        raise UsageError("the array lies on another Device; move it with to_device(), or leave device= out")
    warn(result.notices)
    return result.described() if as_stack else result.value


def to_device(
    image: Image, *, spacing: SpacingLike | None = None, device: Device | int | None = None
) -> DeviceArray:
    """Copies an array or a file to a device. Operations on the copy leave their results there.

    Parameters
    ----------
    spacing
        The voxel size of a plain array in micrometres, as z, y, x.
    """
    array: DeviceArray = _evaluate_on_device(
        [], as_voxels(image, spacing), device_for(device), "", None
    ).value
    return array
