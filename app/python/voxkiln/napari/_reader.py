"""Opens stacks as layers, which napari then reads a plane at a time."""

from collections.abc import Callable
from typing import Any

import dask.array
import numpy as np

from voxkiln import _core, _files
from voxkiln._errors import FileError, UsageError
from voxkiln.napari._layers import AXES_KEY, UNKNOWN_KEY, LayerData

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
        return read if file.name.lower().endswith(extensions) else None
    try:
        _files.FileStack(file, 0, "", None)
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


def read(path: str | list[str]) -> list[LayerData]:
    """A layer for each channel."""
    stack = _files.open(path[0] if isinstance(path, list) else path)
    if stack.dtype.kind == "c":
        raise UsageError(f"'{stack.path.name}' holds complex voxels, which napari cannot show")
    axes = stack.axes.replace("C", "")
    steps = dict(zip("ZYX", stack.spacing, strict=True))
    known = [step for letter, step in steps.items() if step and letter in axes]
    # As in the app, an axis of unknown size is drawn with the largest known step.
    scale = [(steps[letter] or max(known, default=1)) if letter != "T" else 1 for letter in axes]
    unknown = "".join(letter for letter in axes if letter != "T" and not steps[letter])
    levels = [_lazy(level) for level in stack.levels]
    name = stack.path.name.partition(".")[0] or stack.path.name
    is_labels = stack.labels and stack.dtype.kind in "iu"
    layers: list[LayerData] = []
    for channel in range(stack.shape[stack.axes.index("C")] if "C" in stack.axes else 1):
        data = [
            level[tuple(channel if letter == "C" else slice(None) for letter in stack.axes)]
            for level in levels
        ]
        own = stack.channel_names[channel] if stack.channel_names else ""
        options: dict[str, Any] = {
            "name": f"{name} {own or channel}" if "C" in stack.axes else name,
            "scale": scale,
            "axis_labels": list(axes.lower()),
            "multiscale": len(data) > 1,
            "metadata": {AXES_KEY: axes, UNKNOWN_KEY: unknown if known else ""},
        }
        if known:
            options["units"] = ["pixel" if letter == "T" else "um" for letter in axes]
        if not is_labels:
            options |= {"rgb": False, **_look_of(stack, channel, data[-1])}
        layers.append((data if len(data) > 1 else data[0], options, "labels" if is_labels else "image"))
    return layers
