"""From a napari layer to a stack, and from a result to a layer that lies in the same place."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
from napari.utils.transforms import CompositeAffine

from voxkiln import _axes, _core
from voxkiln._engine import Result
from voxkiln._errors import UsageError
from voxkiln._stack import Spacing, Stack

LayerData = tuple[Any, dict[str, Any], str]

# In a layer's metadata: its axes, the scales that are only a guess, and all that was known of its stack.
AXES_KEY = "voxkiln_axes"
GUESSED_KEY = "voxkiln_guessed_scale"
DESCRIPTION_KEY = "voxkiln_description"


def metadata_for(
    description: _core.Description, axes: str, scale: Sequence[float], unknown: str
) -> dict[str, Any]:
    """`unknown` names the axes whose scale is no length in micrometres."""
    steps = {letter: float(step) for letter, step in zip(axes, scale, strict=True) if letter in "ZYX"}
    guessed = {letter: step for letter, step in steps.items() if letter in unknown}
    # A scale of 1 throughout says that much by itself.
    is_plain = guessed == dict.fromkeys(steps, 1)
    return {AXES_KEY: axes, GUESSED_KEY: {} if is_plain else guessed, DESCRIPTION_KEY: description}


def guess_axes(layer: Any) -> str:
    labels = "".join(layer.axis_labels).upper()
    usual = "TCZYX" if layer.ndim > 4 else "TZYX"[-layer.ndim :]
    candidates = [layer.metadata.get(AXES_KEY, ""), labels]
    fitting = [each for each in candidates if len(each) == len(set(each) & set(_axes.ALL)) == layer.ndim]
    return (fitting or [usual])[0] + ("C" if getattr(layer, "rgb", False) else "")


def _step_in(wanted: str, layer: Any, axis: int) -> float | None:
    step, unit = abs(float(layer.scale[axis])), layer.units[axis]
    return float((step * unit).to(wanted).magnitude) if unit.is_compatible_with(wanted) else None


def _micrometres(layer: Any, axis: int) -> float | None:
    """A scale without a unit is taken as micrometres, unless it is 1 on every axis that is not in seconds."""
    is_scaled = any(
        abs(step) != 1 and not _step_in("s", layer, other) for other, step in enumerate(layer.scale)
    )
    return _step_in("um", layer, axis) or (abs(float(layer.scale[axis])) if is_scaled else None)


@dataclass(frozen=True)
class Snapshot:
    """A layer as it was when the job started. Another thread may use it."""

    name: str
    data: Any
    axes: str
    spacing: Spacing
    interval: float | None
    description: _core.Description | None
    labels: bool
    rgb: bool
    transform: dict[str, Any]
    look: dict[str, Any]

    @classmethod
    def of(cls, layer: Any, axes: str) -> "Snapshot":
        data = layer.data[0] if layer.multiscale else layer.data
        axes = _axes.checked(axes.strip(), len(data.shape))
        rgb = bool(getattr(layer, "rgb", False))
        if rgb and not axes.endswith("C"):
            raise UsageError("the last axis of a colour image must be C")
        metadata = layer.metadata if layer.metadata.get(AXES_KEY) == (axes[:-1] if rgb else axes) else {}
        # A guess that the user has changed is a voxel size.
        unknown = [
            letter
            for letter, step in metadata.get(GUESSED_KEY, {}).items()
            if layer.scale[axes.index(letter)] == step
        ]
        interval = _step_in("s", layer, axes.index("T")) if "T" in axes else None
        spacing = tuple(
            _micrometres(layer, axes.index(letter)) if letter in axes and letter not in unknown else None
            for letter in "ZYX"
        )
        names = ("scale", "translate", "rotate", "shear", "units", "axis_labels")
        transform = {name: getattr(layer, name) for name in names} | {"affine": layer.affine.affine_matrix}
        is_labels = not hasattr(layer, "contrast_limits")
        look = {} if is_labels or rgb else {"colormap": layer.colormap, "blending": layer.blending}
        description = metadata.get(DESCRIPTION_KEY)
        return cls(layer.name, data, axes, spacing, interval, description, is_labels, rgb, transform, look)

    def stack(self) -> Stack:
        """Reads all of a lazy layer."""
        stack = Stack(np.asarray(self.data), axes=self.axes, spacing=self.spacing, labels=self.labels)
        if self.description is not None:
            stack._description = stack._description.with_acquisition_of(self.description)
        # The file's time stamps stay, unless the user has changed the layer's scale.
        if self.interval is not None and self.interval != stack.interval:
            stack = Stack(stack.array, like=stack, interval=self.interval)
        return stack

    def layer_for(self, result: Result, input_stack: Stack, title: str) -> LayerData:
        if result.value.dtype.kind == "c":
            raise UsageError(
                "napari cannot show complex voxels; use a pipeline that ends in the step 'complex'"
            )
        rgb = self.rgb and result.axes == self.axes and result.value.shape[-1] == self.data.shape[-1]
        is_labels = result.description.is_discrete() and result.value.dtype.kind in "iu" and not rgb
        value, axes = result.value, result.axes[:-1] if rgb else result.axes
        if self.rgb and not rgb:
            # napari shows the last two axes.
            value, axes = np.moveaxis(value, axes.index("C"), 0), "C" + axes.replace("C", "")
        index_map = _index_map(input_stack._description.placement(), result.description.placement())
        transform = self._transform_for(axes, index_map)
        sizes = zip("ZYX", result.description.spacing(), strict=True)
        unknown = "".join(letter for letter, step in sizes if not step)
        options = {
            "name": f"{self.name} {title}",
            "metadata": metadata_for(result.description, axes, transform["scale"], unknown),
            **transform,
        }
        if is_labels:
            return value, options, "labels"
        return value, {**options, **self.look, "rgb": rgb}, "image"

    def _transform_for(self, axes: str, index_map: Any) -> dict[str, Any]:
        """`index_map` takes z, y, x of the result to those of the input."""
        own = self.axes[:-1] if self.rgb else self.axes
        old = self.transform

        def by_axis(name: str, letters: str, neutral: Any) -> list[Any]:
            return [old[name][own.index(letter)] if letter in own else neutral for letter in letters]

        steps = np.array(by_axis("scale", "ZYX", 1.0))
        linear = steps[:, None] * index_map[:3, :3]
        # A layer's scale cannot say that a step has turned the grid, and it is shown upright then.
        is_upright = np.allclose(index_map[:3, :3], np.diag(np.diag(index_map)[:3]))
        scale = dict(
            zip("ZYX", np.diag(linear) if is_upright else np.linalg.norm(linear, axis=0), strict=True)
        )
        moved = dict(zip("ZYX", steps * index_map[:3, 3] * is_upright, strict=True))
        offset = np.array([moved.get(letter, 0.0) for letter in axes])
        transform: dict[str, Any] = {
            "scale": [
                scale.get(letter, step)
                for letter, step in zip(axes, by_axis("scale", axes, 1.0), strict=True)
            ],
            "units": by_axis("units", axes, "pixel"),
            "axis_labels": list(axes.lower()),
        }
        turn = _turn_of(old["rotate"], old["shear"])
        if axes == own:
            transform |= {name: old[name] for name in ("rotate", "shear", "affine", "axis_labels")}
            offset = turn @ offset
        elif set(own) <= set(axes):
            kept = [axes.index(letter) for letter in own]
            transform["rotate"] = _embedded(turn, kept, len(axes))
            transform["affine"] = _embedded(old["affine"], [*kept, len(axes)], len(axes) + 1)
            offset = transform["rotate"] @ offset
        return transform | {"translate": by_axis("translate", axes, 0.0) + offset}


def _turn_of(rotate: Any, shear: Any) -> Any:
    return CompositeAffine(
        scale=[1] * len(rotate), translate=[0] * len(rotate), rotate=rotate, shear=shear
    ).linear_matrix


def _embedded(matrix: Any, positions: list[int], size: int) -> Any:
    """The same map among more axes, which it leaves alone."""
    larger = np.eye(size)
    larger[np.ix_(positions, positions)] = matrix
    return larger


def _index_map(placement_of_input: list[list[float]], placement_of_result: list[list[float]]) -> Any:
    last = [[0.0, 0.0, 0.0, 1.0]]
    return np.linalg.solve(np.array(placement_of_input + last), np.array(placement_of_result + last))
