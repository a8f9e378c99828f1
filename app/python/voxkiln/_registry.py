"""The operations, with their signatures and docstrings. The build imports this without NumPy."""

import inspect
import math
import textwrap
from dataclasses import dataclass
from typing import Any

from voxkiln import _core

PER_AXIS_KINDS = ("lengths", "sizes", "factors")


@dataclass(frozen=True)
class Parameter:
    name: str
    label: str
    help: str
    kind: str
    default: str
    required: bool
    low: float
    high: float
    choices: list[str]
    accepts_number: bool
    advanced: bool
    only_with: str
    whole: bool


@dataclass(frozen=True)
class Operation:
    name: str
    label: str
    family: str
    help: str
    makes_table: bool
    is_generator: bool
    runs_user_code: bool
    parameters: dict[str, Parameter]


def _operation(fields: dict[str, Any]) -> Operation:
    parameters = {each["name"]: Parameter(**each) for each in fields["parameters"]}
    return Operation(**{**fields, "parameters": parameters})


OPERATIONS = {fields["name"]: _operation(fields) for fields in _core.operations()}

# By name: the annotation and the help of what every function takes.
_SHARED = {
    "spacing": ("SpacingLike | None", "The voxel size of a plain array in micrometres, as z, y, x."),
    "device": ("Device | int | None", "Where it runs."),
    "progress": (
        "ProgressCallback | None",
        "Is told the stage and the fraction done, and cancels by raising.",
    ),
}
_TYPES = {
    "number": "float",
    "lengths": "float | str | Sequence[float | str]",
    "sizes": "int | str | Sequence[int | str]",
    "factors": "float | Sequence[float]",
    "flag": "bool",
    "input": "Image",
    "indices": "int | Sequence[int]",
    "numbers": "ArrayLike",
    "text": "str",
    "file": "str | PathLike[str]",
}


def _default_of(parameter: Parameter) -> Any:
    if parameter.required:
        return inspect.Parameter.empty
    if not parameter.default:
        return None
    if parameter.kind in ("choice", "text", "file"):
        return parameter.default
    if parameter.kind == "flag":
        return parameter.default == "true"
    try:
        numbers = [float(part) for part in parameter.default.split(",")]
    except ValueError:
        return parameter.default
    plain = tuple(int(number) if number.is_integer() else number for number in numbers)
    return plain if len(plain) > 1 else plain[0]


def _annotation_of(parameter: Parameter) -> str:
    if parameter.name == "dtype":
        return "DTypeLike"
    one = f"Literal{parameter.choices}" if parameter.kind == "choice" else _TYPES[parameter.kind]
    by_channel = "" if parameter.kind == "indices" else f" | Mapping[Any, {one}]"
    return one + by_channel + (" | None" if _default_of(parameter) is None else "")


def signature_of(operation: Operation) -> inspect.Signature:
    """The image and the first setting may be given by position. Annotations are text."""
    either, keyword = inspect.Parameter.POSITIONAL_OR_KEYWORD, inspect.Parameter.KEYWORD_ONLY
    listed = [] if operation.is_generator else [inspect.Parameter("image", either, annotation="Image")]
    for parameter in operation.parameters.values():
        kind = (
            either if len(listed) == 1 and not operation.is_generator and not parameter.advanced else keyword
        )
        default = _default_of(parameter)
        listed.append(
            inspect.Parameter(parameter.name, kind, default=default, annotation=_annotation_of(parameter))
        )
    if operation.is_generator:
        listed.append(inspect.Parameter("like", keyword, default=None, annotation="Image | None"))
    listed += [
        inspect.Parameter(name, keyword, default=None, annotation=text) for name, (text, _) in _SHARED.items()
    ]
    if not operation.makes_table:
        listed.append(inspect.Parameter("as_stack", keyword, default=False, annotation="bool"))
    return inspect.Signature(listed)


def _values_of(parameter: Parameter) -> str:
    if parameter.kind == "choice":
        return "{" + ", ".join(map(repr, parameter.choices)) + "}"
    if parameter.kind == "input":
        return "array or file" + (", or a number" if parameter.accepts_number else "")
    if parameter.kind not in ("number", *PER_AXIS_KINDS):
        return {"flag": "bool", "indices": "channel numbers", "text": "str"}.get(
            parameter.kind, parameter.kind
        )
    text = "int" if parameter.whole or parameter.kind == "sizes" else "float"
    text += f" from {parameter.low:.10g}" if math.isfinite(parameter.low) else ""
    text += f" up to {parameter.high:.10g}" if math.isfinite(parameter.high) else ""
    text += ', or a length such as "0.3um"' if parameter.kind in ("lengths", "sizes") else ""
    return text + ("" if parameter.kind == "number" else "; one, or one for each of z, y and x")


def docstring_of(operation: Operation) -> str:
    def entry(heading: str, text: str) -> str:
        return f"{heading}\n{textwrap.indent(textwrap.fill(text, 100), '    ')}\n"

    image = "array, Stack, FileStack, DeviceArray or file"
    entries = (
        [] if operation.is_generator else [entry(f"image : {image}", "By default, the last axes of TCZYX.")]
    )
    for parameter in operation.parameters.values():
        condition = ""
        if parameter.only_with:
            condition = (
                f" Only {'without' if parameter.only_with.endswith('=') else 'with'} {parameter.only_with}."
            )
        entries.append(entry(f"{parameter.name} : {_values_of(parameter)}", parameter.help + condition))
    if operation.is_generator:
        entries.append(entry(f"like : {image}", "The input, which gives the shape and the voxel size."))
    entries += [entry(name, text) for name, (_, text) in _SHARED.items()]
    if not operation.makes_table:
        text = "Gives a Stack in place of an array, so that the result keeps its voxel size, place and so on."
        entries.append(entry("as_stack : bool", text))
    result = (
        entry("dict", "An array for each column, as pandas.DataFrame takes them.")
        if operation.makes_table
        else entry("numpy.ndarray, Stack or DeviceArray", "A DeviceArray if the input is one.")
    )
    summary = textwrap.fill(operation.help, 104)
    return f"{summary}\n\nParameters\n----------\n{''.join(entries)}\nReturns\n-------\n{result}"
