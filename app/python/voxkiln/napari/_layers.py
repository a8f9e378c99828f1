"""From a napari layer to a stack, and from a result to a layer that lies in the same place."""

from dataclasses import dataclass
from typing import Any

import numpy as np
from napari.utils.transforms import CompositeAffine

from voxkiln import _axes
from voxkiln._engine import Result
from voxkiln._errors import UsageError
from voxkiln._stack import Spacing, Stack

LayerData = tuple[Any, dict[str, Any], str]

# In a layer's metadata: its axes, and those of them whose scale is only a guess.
AXES_KEY = "voxkiln_axes"
UNKNOWN_KEY = "voxkiln_unknown_spacing"


def guess_axes(layer: Any) -> str:
    labels = "".join(layer.axis_labels).upper()
    usual = "TCZYX" if layer.ndim > 4 else "TZYX"[-layer.ndim :]
    candidates = [layer.metadata.get(AXES_KEY, ""), labels]
    fitting = [each for each in candidates if len(each) == len(set(each) & set(_axes.ALL)) == layer.ndim]
    return (fitting or [usual])[0] + ("C" if getattr(layer, "rgb", False) else "")


def _micrometres(layer: Any, axis: int) -> float | None:
    """A scale without a unit is taken as micrometres, unless it is 1 on every axis."""
    step, unit = abs(float(layer.scale[axis])), layer.units[axis]
    if unit.is_compatible_with("um"):
        return float((step * unit).to("um").magnitude)
    return step if np.any(np.abs(layer.scale) != 1) else None


@dataclass(frozen=True)
class Snapshot:
    """A layer as it was when the job started. Another thread may use it."""

    name: str
    data: Any
    axes: str
    spacing: Spacing
    labels: bool
    rgb: bool
    unknown: str
    transform: dict[str, Any]
    look: dict[str, Any]

    @classmethod
    def of(cls, layer: Any, axes: str) -> "Snapshot":
        data = layer.data[0] if layer.multiscale else layer.data
        axes = _axes.checked(axes.strip(), len(data.shape))
        rgb = bool(getattr(layer, "rgb", False))
        if rgb and not axes.endswith("C"):
            raise UsageError("the last axis of a colour image must be C")
        unknown = layer.metadata.get(UNKNOWN_KEY, "") if layer.metadata.get(AXES_KEY) == axes else ""
        spacing = tuple(
            _micrometres(layer, axes.index(letter)) if letter in axes and letter not in unknown else None
            for letter in "ZYX"
        )
        names = ("scale", "translate", "rotate", "shear", "units", "axis_labels")
        transform = {name: getattr(layer, name) for name in names} | {"affine": layer.affine.affine_matrix}
        is_labels = not hasattr(layer, "contrast_limits")
        look = {} if is_labels or rgb else {"colormap": layer.colormap, "blending": layer.blending}
        return cls(layer.name, data, axes, spacing, is_labels, rgb, unknown, transform, look)

    def stack(self) -> Stack:
        """Reads all of a lazy layer."""
        return Stack(np.asarray(self.data), axes=self.axes, spacing=self.spacing, labels=self.labels)

    def layer_for(self, result: Result, placement_of_input: list[list[float]], title: str) -> LayerData:
        if result.value.dtype.kind == "c":
            raise UsageError(
                "napari cannot show complex voxels; use a pipeline that ends in the step 'complex'"
            )
        rgb = self.rgb and result.axes == self.axes and result.value.shape[-1] == self.data.shape[-1]
        is_labels = result.info["labels"] and result.value.dtype.kind in "iu" and not rgb
        axes = result.axes[:-1] if rgb else result.axes
        options = {
            "name": f"{self.name} {title}",
            "metadata": {AXES_KEY: axes, UNKNOWN_KEY: self.unknown},
            **self._transform_for(axes, _index_map(placement_of_input, result.info["placement"])),
        }
        if is_labels:
            return result.value, options, "labels"
        return result.value, {**options, **self.look, "rgb": rgb}, "image"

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
        if axes == own:
            transform |= {name: old[name] for name in ("rotate", "shear", "affine", "axis_labels")}
            offset = _turn_of(old["rotate"], old["shear"]) @ offset
        return transform | {"translate": by_axis("translate", axes, 0.0) + offset}


def _turn_of(rotate: Any, shear: Any) -> Any:
    return CompositeAffine(
        scale=[1] * len(rotate), translate=[0] * len(rotate), rotate=rotate, shear=shear
    ).linear_matrix


def _index_map(placement_of_input: list[list[float]], placement_of_result: list[list[float]]) -> Any:
    last = [[0.0, 0.0, 0.0, 1.0]]
    return np.linalg.solve(np.array(placement_of_input + last), np.array(placement_of_result + last))
