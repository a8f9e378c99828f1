"""Python values as corrections of a stack's properties, which the library takes as text."""

import numbers
from collections.abc import Mapping
from typing import Any

import numpy as np

from voxkiln import _axes


def property_texts(properties: Mapping[str, Any], axes: str) -> dict[str, str]:
    """A property that is None is left as it is. An origin may name only the spatial ones of `axes`."""
    texts = {}
    for name, given in properties.items():
        for channel, value in given.items() if isinstance(given, Mapping) else [(None, given)]:
            items = list(np.array(value, object).flat)
            if name == "origin" and not isinstance(value, str):
                items = _whole_origin(items, _axes.spatial(axes))
            if value is not None:
                key = name if channel is None else f"{name}@{channel}"
                texts[key] = ",".join(_text_of(name, item) for item in items)
    return texts


def _whole_origin(positions: list[Any], letters: str) -> list[Any]:
    if all(position is None for position in positions):
        return [None]
    if len(positions) == len(letters):
        positions = [positions[letters.index(letter)] if letter in letters else None for letter in "ZYX"]
    return [0 if position is None else position for position in positions]


def _text_of(name: str, value: Any) -> str:
    if value is None or isinstance(value, str):
        return "unknown" if value is None else value
    if isinstance(value, bool | np.bool_) or not isinstance(value, numbers.Real):
        raise TypeError(f"{name}= takes numbers or text, not {value!r}")
    return str(int(value)) if isinstance(value, numbers.Integral) else repr(float(value))
