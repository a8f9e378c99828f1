"""Opens stacks as layers, which napari then reads a plane at a time."""

from collections.abc import Callable
from pathlib import Path
from typing import Any

import dask.array
import numpy as np

from voxkiln import _core, _files
from voxkiln._errors import FileError, UsageError
from voxkiln.napari._layers import LayerData, metadata_for

_LONGEST_CHUNK_SIDE = 2048
_COLOURS = ["green", "magenta", "cyan", "yellow", "red", "blue"]


def reader_for(path: str | list[str]) -> Callable[[str | list[str]], list[LayerData]] | None:
    """None for what other readers should have: several files as one stack, a URL, or an unknown format."""
    paths = path if isinstance(path, list) else [path]
    if len(paths) != 1 or "://" in str(paths[0]):
        return None
    file = _files.absolute(paths[0])
    if not file.is_dir():
        extensions = tuple(extension for listed in _core.readable_extensions() for extension in listed)
        # napari shows a lone picture itself.
        is_for_others = file.suffix.lower() in (".png", ".jpg", ".jpeg", ".bmp")
        return read if file.name.lower().endswith(extensions) and not is_for_others else None
    try:
        _files.FileStack(file, _files.OpenOptions())
    except FileError:
        return read if file.suffix.lower() == ".zarr" else None
    return read


def _lazy(stack: _files.FileStack) -> Any:
    chunks = [_LONGEST_CHUNK_SIDE if letter in "YX" else 1 for letter in stack.axes]
    meta = np.empty((0,) * stack.ndim, stack.dtype)
    return dask.array.from_array(stack, chunks, name=False, fancy=False, meta=meta)


def _look_of(stack: _files.FileStack, channel: int, data: Any) -> dict[str, Any]:
    """The colour and the contrast of an image layer."""
    is_one_of_several = "C" in stack.axes
    colour = stack.channel_colours[channel] if stack.channel_colours else None
    look: dict[str, Any] = {"blending": "additive"} if is_one_of_several else {}
    if colour is not None and any(colour):
        look["colormap"] = "#{:02x}{:02x}{:02x}".format(*colour)
    elif is_one_of_several:
        look["colormap"] = _COLOURS[channel % len(_COLOURS)]
    # From the middle plane, which napari shows first.
    plane = data[tuple(length // 2 for length in data.shape[:-2])]
    middle = [
        slice(max(n - _LONGEST_CHUNK_SIDE, 0) // 2, (n + _LONGEST_CHUNK_SIDE) // 2) for n in plane.shape
    ]
    values = np.asarray(plane[tuple(middle)])
    values = values[np.isfinite(values)]
    if values.size and values.min() < values.max():
        look["contrast_limits"] = [float(values.min()), float(values.max())]
    return look


def _transform_of(stack: _files.FileStack, axes: str) -> dict[str, Any]:
    """Puts a layer with these axes where the file says. As in the app, an unknown voxel size is guessed."""
    space = ["ZYX".index(letter) for letter in axes if letter != "T"]
    steps = np.linalg.norm(stack.affine[:3, :3], axis=0)[space]
    turn = stack.affine[np.ix_(space, space)] / steps
    is_timed = "T" in axes and stack.interval is not None
    unit = "um" if any(stack.spacing[axis] for axis in space) else "pixel"
    transform: dict[str, Any] = {
        "units": [("s" if is_timed else "pixel") if a == "T" else unit for a in axes]
    }
    if np.allclose(np.abs(turn), np.eye(len(space))):
        steps = steps * np.sign(np.diag(turn))
    elif np.allclose(np.linalg.norm(turn, axis=0), 1):  # a single plane may be tilted out of its two axes
        transform["rotate"] = np.eye(len(axes))
        transform["rotate"][-len(space) :, -len(space) :] = turn
    time = [(stack.interval, stack.times[0]) if is_timed and stack.times else (1, 0)] * axes.count("T")
    transform["scale"], transform["translate"] = zip(
        *time, *zip(steps, stack.affine[space, 3], strict=True), strict=True
    )
    return transform


def read(path: str | list[str]) -> list[LayerData]:
    """A layer for each channel."""
    stack = _files.open(path[0] if isinstance(path, list) else path)
    if stack.dtype.kind == "c":
        raise UsageError(f"'{Path(stack.path).name}' holds complex voxels, which napari cannot show")
    axes = stack.axes.replace("C", "")
    transform = _transform_of(stack, axes)
    unknown = "".join(letter for letter, step in zip("ZYX", stack.spacing, strict=True) if not step)
    names = stack.channel_names
    levels = [_lazy(level) for level in stack.levels]
    name = Path(stack.path).name.partition(".")[0] or Path(stack.path).name
    layers: list[LayerData] = []
    for channel in range(stack.shape[stack.axes.index("C")] if "C" in stack.axes else 1):
        data = [
            level[tuple(channel if letter == "C" else slice(None) for letter in stack.axes)]
            for level in levels
        ]
        own = names[channel] if names else ""
        description = stack._description.of_channel(channel)
        is_labels = description.is_discrete() and stack.dtype.kind in "iu"
        options: dict[str, Any] = {
            "name": f"{name} {own or channel}" if "C" in stack.axes else name,
            **transform,
            "axis_labels": list(axes.lower()),
            "multiscale": len(data) > 1,
            "metadata": metadata_for(description, axes, transform["scale"], unknown),
        }
        if not is_labels:
            options |= {"rgb": False, **_look_of(stack, channel, data[-1])}
        layers.append((data if len(data) > 1 else data[0], options, "labels" if is_labels else "image"))
    return layers
