"""Objects and distances in a mask."""

from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from voxkiln import _engine
from voxkiln._device import device_for
from voxkiln._errors import Unsupported, UsageError
from voxkiln._stack import Stack
from voxkiln._steps import make_step
from voxkiln.ndimage._arguments import Array, Floats, Output, checked_input, per_axis
from voxkiln.ndimage._chain import Target


def _mask_of(input: ArrayLike) -> Array:
    mask = checked_input(input).astype(bool, copy=False)
    if not 1 <= mask.ndim <= 3:
        raise Unsupported(f"the input must have from 1 to 3 axes, not {mask.ndim}")
    return mask


def _apply(operation: str, mask: Stack, **settings: Any) -> Array:
    return np.asarray(_engine.evaluate([make_step(operation, settings)], mask, device_for(None)).value)


def generate_binary_structure(rank: int, connectivity: int) -> Array:
    """The neighbours that `label` joins. See `scipy.ndimage.generate_binary_structure`."""
    return np.asarray(np.abs(np.indices([3] * rank) - 1).sum(0) <= max(connectivity, 1))


def label(input: ArrayLike, structure: ArrayLike | None = None, output: Output = None) -> Any:
    """Numbers the connected objects. See `scipy.ndimage.label`.

    Returns the labels and their count, or the count alone if `output` is an array.
    """
    mask = _mask_of(input)
    neighbours = generate_binary_structure(mask.ndim, 1) if structure is None else np.asarray(structure, bool)
    known = [n for n in (1, 2, 3) if np.array_equal(neighbours, generate_binary_structure(mask.ndim, n))]
    if not known:
        raise Unsupported("the structure must be one that generate_binary_structure() makes for this rank")
    target = Target(output, mask.shape, np.dtype(np.int32))
    if target.dtype.kind == "b":
        raise Unsupported("labels cannot be bool")
    labels = (
        _apply("label", Stack(mask), connectivity=known[0]) if mask.size else np.zeros(mask.shape, np.int32)
    )
    count = int(labels.max(initial=0))
    if count > (
        np.iinfo(target.dtype).max if target.dtype.kind != "f" else 2 ** np.finfo(target.dtype).nmant
    ):
        raise UsageError(f"{count} labels do not fit {target.dtype}; give output= a wider type")
    is_as_wide = target.dtype.kind != "f" and target.dtype.itemsize == labels.dtype.itemsize
    result = target.deliver(labels.view(target.dtype) if is_as_wide else labels.astype(target.dtype))
    return (result, count) if target.array is None else count


def distance_transform_edt(
    input: ArrayLike,
    sampling: Floats | None = None,
    return_distances: bool = True,
    return_indices: bool = False,
    distances: Array | None = None,
    indices: Array | None = None,
) -> Any:
    """Each voxel's distance to the nearest that is 0. See `scipy.ndimage.distance_transform_edt`.

    Returns them as float64 with float32's precision, or None if `distances` is given.
    """
    if return_indices or indices is not None or not return_distances:
        raise Unsupported("only distances are supported, and no indices")
    mask = _mask_of(input)
    target = Target(distances, mask.shape, np.dtype(np.float64))
    if target.dtype != np.float64:
        raise UsageError("distances= must be an array of float64")
    steps = np.array(per_axis("sampling", 1 if sampling is None else sampling, mask.ndim), np.float64)
    if not (np.isfinite(steps).all() and steps.min() > 0):
        raise UsageError(f"sampling={sampling} must be finite, and above 0")
    if mask.size and mask.all():
        raise Unsupported("the input has no 0 to measure to; SciPy's result would be arbitrary")
    result = np.zeros(mask.shape)
    if mask.size:
        # Sampling may be in any unit, metres too, while the library's voxel sizes have limits.
        spacing = [1.0] * (3 - mask.ndim) + (steps / steps.min()).tolist()
        np.multiply(
            _apply("distance", Stack(mask, spacing=spacing)), steps.min(), out=result, dtype=np.float64
        )
    result = target.deliver(result)
    return result if distances is None else None
