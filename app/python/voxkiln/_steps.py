"""Python values as the settings of a step, which the library takes as text."""

import itertools
import numbers
import os
from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from typing import Any

import numpy as np

from voxkiln import _core
from voxkiln._errors import UsageError
from voxkiln._files import absolute
from voxkiln._registry import OPERATIONS, PER_AXIS_KINDS, Parameter

_array_numbers = itertools.count(1)


@dataclass(frozen=True)
class Step:
    operation: str
    settings: dict[str, str]
    id: str = ""
    input: str = ""
    enabled: bool = True
    # Inputs that are not files, by the file name that stands for each in the settings.
    arrays: dict[str, Any] = field(default_factory=dict, compare=False)

    def for_library(self) -> tuple[str, dict[bytes, bytes], bytes, bytes, bool]:
        settings = {encoded(key): encoded(value) for key, value in self.settings.items()}
        return self.operation, settings, encoded(self.id), encoded(self.input), self.enabled

    def __str__(self) -> str:
        return _core.format_step(self.for_library())


def encoded(text: str) -> bytes:
    return text.encode("utf-8", "surrogateescape")


def make_step(name: str, values: Mapping[str, Any], spatial: str = "ZYX") -> Step:
    """`spatial` names the axes that a sequence of fewer than three values is for."""
    operation = OPERATIONS.get(name) or OPERATIONS[_core.operation_name(name)]
    settings: dict[str, str] = {}
    arrays: dict[str, Any] = {}
    for key, given in values.items():
        parameter = operation.parameters.get(key.partition("@")[0])
        for channel, value in given.items() if isinstance(given, Mapping) else [(None, given)]:
            if value is None:
                continue
            name_in_step = key if channel is None else f"{key}@{channel}"
            if parameter is None:
                settings[name_in_step] = str(value)  # the library refuses it, with a suggestion
            elif parameter.kind == "input" and not isinstance(value, str | os.PathLike | numbers.Number):
                settings[name_in_step] = f"{key}.array{next(_array_numbers)}"
                arrays[settings[name_in_step]] = value
            else:
                settings[name_in_step] = _text_of(parameter, value, spatial)
    step = Step(operation.name, settings, settings.pop("id", ""), settings.pop("input", ""))
    try:
        return replace(Step(*_core.check_step(step.for_library())), arrays=arrays)
    except UsageError as error:
        raise UsageError(f"{operation.name}: {error}") from None


def _text_of(parameter: Parameter, value: Any, spatial: str) -> str:
    if isinstance(value, str):
        return value
    if parameter.kind in ("input", "file") and isinstance(value, os.PathLike):
        return str(absolute(value))
    if parameter.name == "dtype":
        return str(np.dtype(value).name)
    if parameter.kind == "flag" and isinstance(value, bool | np.bool_):
        return "true" if value else "false"
    if parameter.name == "box":
        return box_text(value)
    if parameter.kind in ("choice", "flag", "text", "file"):
        raise TypeError(
            f"{parameter.name}= must be a {'bool' if parameter.kind == 'flag' else 'str'}, not {value!r}"
        )
    if parameter.kind == "input" and not parameter.accepts_number:
        raise TypeError(f"{parameter.name}= must be an array or a file, not {value!r}")
    items = np.array(value, object)
    parts = [_number_text(parameter, item) for item in items.flat]
    if parameter.kind in PER_AXIS_KINDS and items.ndim > 0 and len(parts) != 3:
        if len(parts) != len(spatial):
            letters = ", ".join(spatial.lower())
            raise UsageError(f"{parameter.name}={value!r} must be one value, or one for each of {letters}")
        neutral = "0" if parameter.kind == "lengths" or parameter.default == "0" else "1"
        parts = [parts[spatial.index(letter)] if letter in spatial else neutral for letter in "ZYX"]
    if parameter.kind in ("lengths", "sizes"):
        # In the library's text, a unit after the last number alone would hold for all three.
        parts = [part + "px" if part[-1:].isdigit() else part for part in parts]
    return ",".join(parts)


def _number_text(parameter: Parameter, value: Any) -> str:
    if isinstance(value, str):
        return value.strip()
    if isinstance(value, bool | np.bool_) or not isinstance(value, numbers.Real):
        raise TypeError(f"{parameter.name}= takes numbers, not {value!r}")
    return str(int(value)) if isinstance(value, numbers.Integral) else repr(float(value))


def box_text(box: Any) -> str:
    """Slices for z, y and x, or for y and x, in the library's form. Text stays as it is."""
    if box is None or isinstance(box, str):
        return box or ""
    if not isinstance(box, tuple | list) or len(box) not in (2, 3):
        raise UsageError(f"{box!r} must be slices for z, y and x, such as numpy.s_[0:8, :, 100:200]")
    if not all(isinstance(cut, slice) and cut.step in (None, 1) for cut in box):
        raise UsageError(f"{box!r} must hold slices without a step")
    bounds = [["" if bound is None else str(bound) for bound in (cut.start, cut.stop)] for cut in box]
    return ",".join([":"] * (3 - len(box)) + [":".join(pair) for pair in bounds])
