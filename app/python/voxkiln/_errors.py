"""Exceptions and warnings."""

import inspect
import re
import warnings
from collections.abc import Iterable


class Error(Exception):
    """The base of Voxkiln's exceptions."""


class UsageError(Error, ValueError):
    """A bad argument, step or setting."""


class Unsupported(UsageError, NotImplementedError):
    """Something that SciPy takes, and ``voxkiln.ndimage`` does not."""


class FileError(Error, OSError):
    """A file cannot be read or written."""


class MissingFile(FileError, FileNotFoundError):
    """There is no such file."""


class DeviceError(Error, RuntimeError):
    """OpenCL is missing or has failed."""


class OutOfMemory(Error, MemoryError):
    """An allocation failed, or would pass the limit."""


class Notice(UserWarning):
    """How a file or a setting was understood, or that values were clipped."""


# The library's remedies name options of the command line.
_IN_PYTHON = {
    "--overwrite": "overwrite=True",
    "--spacing z,y,x": "spacing=",
    "--spacing": "spacing=",
    "--axes": "axes=",
    "--series": "series=",
    "--allow-outside-files": "open(allow_outside_files=True)",
    "--allow-gaps": "open(allow_gaps=True)",
    "--memory": "Device(memory=)",
    "--device": "the device",
    "'voxkiln devices'": "voxkiln.devices()",
    "`voxkiln resolve`": "Pipeline.resolve()",
}
_REMEDY = re.compile(r"(?<![^ (])(" + "|".join(_IN_PYTHON) + r")(?![\w-])")


def _for_python(message: str) -> str:
    return _REMEDY.sub(lambda found: _IN_PYTHON[found[0]], message)


def from_library(kind: str, message: str) -> Error:
    """The exception for one of the C++ library's."""
    if kind == "FileError" and re.search("no such file|does not exist", message, re.IGNORECASE):
        return MissingFile(message)
    known = {error.__name__: error for error in (UsageError, FileError, DeviceError, OutOfMemory)}
    return known.get(kind, Error)(_for_python(message))


def warn(notices: Iterable[str]) -> None:
    """Warns in the name of the first caller outside this package."""
    for notice in notices:
        level, frame = 1, inspect.currentframe()
        while frame is not None and frame.f_globals.get("__name__", "").partition(".")[0] == "voxkiln":
            level, frame = level + 1, frame.f_back
        warnings.warn(_for_python(notice), Notice, stacklevel=level)
