"""Writes operations.pyi from the registry, into the built package that is named as the argument."""

import importlib
import re
import sys
import textwrap
import types
from pathlib import Path
from typing import Any

HEAD = """\
# Generated from the operation registry.

from collections.abc import Mapping, Sequence
from os import PathLike
from typing import Any, Literal, overload

from numpy.typing import ArrayLike, DTypeLike, NDArray

from voxkiln._device import Device
from voxkiln._device_array import DeviceArray
from voxkiln._engine import Image, Table
from voxkiln._jobs import ProgressCallback
from voxkiln._stack import SpacingLike, Stack
"""


def stub(registry: Any, operation: Any, image: str, result: str, as_stack: str = "bool = False") -> str:
    signature = registry.signature_of(operation)
    words = []
    for name, parameter in signature.parameters.items():
        if parameter.kind == parameter.KEYWORD_ONLY and "*" not in words:
            words.append("*")
        annotation = image if name == "image" else parameter.annotation
        default = "" if parameter.default is parameter.empty else f" = {parameter.default!r}"
        words.append(f"{name}: {as_stack}" if name == "as_stack" else f"{name}: {annotation}{default}")
    listed = "".join(f"    {word},\n" for word in words)
    text = registry.docstring_of(operation).replace("\\", "\\\\").replace('"', '\\"')
    docstring = textwrap.indent(f'"""{text}"""', "    ")
    return f"def {operation.name}(\n{listed}) -> {result}:\n{docstring}\n"


def stubs(registry: Any, operation: Any) -> list[str]:
    if operation.makes_table:
        return [stub(registry, operation, "Image", "Table")]
    if operation.is_generator:
        return [stub(registry, operation, "", "Any")]
    on_device = stub(registry, operation, "DeviceArray", "DeviceArray")
    overlapping = [on_device]
    if "table" in operation.parameters and "shifts" in operation.parameters["table"].choices:
        of_shifts = stub(registry, operation, "Image", "Table")
        overlapping.insert(0, re.sub(r"table: .* = 'none'", "table: Literal['shifts']", of_shifts))
    return [
        *(
            "@overload\n" + text.replace("(\n", "(  # type: ignore[overload-overlap]\n", 1)
            for text in overlapping
        ),
        "@overload\n" + stub(registry, operation, "Image", "NDArray[Any]", "Literal[False] = False"),
        "@overload\n" + stub(registry, operation, "Image", "Stack", "Literal[True]"),
    ]


def main(package: Path) -> None:
    # An empty stand-in for __init__.py, which imports NumPy; a build does not have it.
    sys.modules["voxkiln"] = types.ModuleType("voxkiln")
    sys.modules["voxkiln"].__path__ = [str(package)]
    registry = importlib.import_module("voxkiln._registry")
    parts = [text for operation in registry.OPERATIONS.values() for text in stubs(registry, operation)]
    (package / "operations.pyi").write_text("\n".join([HEAD, *parts]), encoding="utf-8")


if __name__ == "__main__":
    main(Path(sys.argv[1]))
