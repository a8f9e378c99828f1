"""Exceptions and warnings."""

import inspect
import warnings
from collections.abc import Iterable, Mapping

# What to do about an error, by the name of its remedy.
REMEDY_WORDS = {
    "": "",
    "set_voxel_size": "set the voxel size with spacing=",
    "set_optics": "give the optics to open() or Stack(), such as na= and emission=",
    "name_axes": "name the axes with axes=",
    "choose_series": "choose a series with open(series=)",
    "allow_outside_files": "use open(allow_outside_files=True) if you trust it",
    "allow_gaps": "use open(allow_gaps=True)",
    "allow_custom_kernels": "if you trust it, set allow_custom_kernels=True",
    "overwrite": "use overwrite=True",
    "raise_memory": "raise the memory limit with Device(memory=)",
    "choose_device": "give device= another of voxkiln.devices()",
    "resolve_measurements": "fix the measured values with Pipeline.resolve()",
}


class Error(Exception):
    """The base of Voxkiln's exceptions."""

    # The cause, the name of the remedy, and another way out.
    _problem: tuple[str, str, str] | None = None

    @classmethod
    def _of(cls, cause: str, remedy: str, alternative: str = "") -> "Error":
        error = cls()
        error._problem = cause, remedy, alternative
        error.args = (error._worded(REMEDY_WORDS),)
        return error

    def _worded(self, remedy_words: Mapping[str, str]) -> str:
        if self._problem is None:
            return str(self)
        cause, remedy, alternative = self._problem
        advice = ", or ".join(filter(None, [remedy_words[remedy], alternative]))
        return f"{cause}; {advice}" if advice else cause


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


def warn(notices: Iterable[str]) -> None:
    """Warns in the name of the first caller outside this package."""
    for notice in notices:
        level, frame = 1, inspect.currentframe()
        while frame is not None and frame.f_globals.get("__name__", "").partition(".")[0] == "voxkiln":
            level, frame = level + 1, frame.f_back
        warnings.warn(notice, Notice, stacklevel=level)
