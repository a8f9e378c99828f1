"""One function for each operation of the registry. The build writes their stubs, operations.pyi."""

from collections.abc import Callable, Mapping
from typing import Any

import numpy as np

from voxkiln import _axes, _engine
from voxkiln._errors import UsageError
from voxkiln._registry import OPERATIONS, Operation, docstring_of, signature_of
from voxkiln._stack import Stack, Voxels
from voxkiln._steps import make_step


def _input_of_generator(operation: Operation, values: dict[str, Any], spacing: Any) -> Voxels:
    """`like`, or else the stack that noise is added to, or else zeros."""
    like = values.pop("like", None)
    for name, value in values.items():
        is_stack = not (value is None or isinstance(value, Mapping) or np.isscalar(value))
        is_file = isinstance(value, str) and value != "source"
        if like is None and operation.parameters[name].kind == "input" and (is_stack or is_file):
            like, values[name] = value, "source"
    if like is not None:
        return _engine.as_voxels(like, spacing)
    if spacing is None:
        return _engine.Blank()
    if values.get("shape") is None or isinstance(values["shape"], str):
        raise UsageError("spacing= needs like=, or shape= as a tuple")
    return Stack(np.broadcast_to(np.float32(0), values["shape"]), spacing=spacing)


def _function(operation: Operation) -> Callable[..., Any]:
    signature = signature_of(operation)

    def function(*arguments: Any, **keywords: Any) -> Any:
        try:
            values = signature.bind(*arguments, **keywords).arguments
        except TypeError as error:
            raise TypeError(f"{operation.name}() {error}") from None
        spacing, device, progress = (values.pop(name, None) for name in ("spacing", "device", "progress"))
        as_stack = values.pop("as_stack", False)
        if operation.is_generator:
            image = _input_of_generator(operation, values, spacing)
            if isinstance(image, _engine.Blank) and np.size(values.get("shape", ())) == 3:
                image.axes = "ZYX"
        else:
            image = _engine.as_voxels(values.pop("image"), spacing)
        spatial = _axes.spatial(image.axes)
        if isinstance(image, _engine.Blank) and values.get("shape") is None:
            spatial = "ZYX"
        step = make_step(operation.name, values, spatial)
        return _engine.run([step], image, device, progress=progress, as_stack=as_stack)

    function.__name__ = function.__qualname__ = operation.name
    function.__doc__ = docstring_of(operation)
    function.__signature__ = signature  # type: ignore[attr-defined]
    return function


__all__ = list(OPERATIONS)
globals().update({name: _function(operation) for name, operation in OPERATIONS.items()})
