"""OpenCL devices."""

import operator
import os
import threading
import weakref
from dataclasses import dataclass, field

from voxkiln import _core
from voxkiln._errors import DeviceError, warn
from voxkiln._jobs import finish


@dataclass(frozen=True)
class DeviceInfo:
    """What `devices` tells of one device."""

    number: int
    name: str
    kind: str
    """``"GPU"``, ``"CPU"`` or ``"accelerator"``."""
    driver: str
    memory_bytes: int
    unusable_because: str
    """Empty if Voxkiln can run on it."""


class Device:
    """An OpenCL device, with its compiled kernels and memory. Threads that share one take turns.

    Parameters
    ----------
    number
        As `devices` lists it. Without it, the device is chosen as on the command line.
    memory
        The most that a job may use: bytes, or a size such as ``"4G"``.
    """

    def __init__(self, number: int | None = None, *, memory: int | str | None = None) -> None:
        found = _discovered()
        chosen, notice = found.choose(None if number is None else str(operator.index(number)))
        self.info = devices()[chosen]
        self._handle = _core.Device(found, chosen, None if memory is None else str(memory))
        _process.opened.add(self)
        warn([notice] if notice else [])

    def release_memory(self) -> None:
        """Gives the memory that is kept for later calls back to the driver."""
        finish(self._native().release_memory)

    def _native(self) -> _core.Device:
        _refuse_after_fork()
        return self._handle

    def __repr__(self) -> str:
        return f"<voxkiln.Device {self.info.number}: {self.info.name}>"


@dataclass
class _Process:
    """OpenCL is loaded once in a process, and so this is one too."""

    lock: threading.RLock = field(default_factory=threading.RLock)
    has_loaded_driver: bool = False
    was_forked: bool = False
    found: _core.DeviceList | None = None
    by_number: dict[int | None, Device] = field(default_factory=dict)
    default: Device | None = None
    opened: weakref.WeakSet[Device] = field(default_factory=weakref.WeakSet)


_process = _Process()


def _refuse_after_fork() -> None:
    if _process.was_forked:
        raise DeviceError(
            "this process was forked from one that had used OpenCL, which does not survive that; "
            'start it with multiprocessing.get_context("spawn")'
        )


def _note_fork() -> None:
    _process.was_forked = _process.has_loaded_driver
    _process.lock = threading.RLock()
    for device in _process.opened:
        _core.never_destroy(device._handle)


if hasattr(os, "register_at_fork"):
    os.register_at_fork(after_in_child=_note_fork)


def _discovered() -> _core.DeviceList:
    _refuse_after_fork()
    with _process.lock:
        if _process.found is None:
            _process.has_loaded_driver = True
            _process.found = finish(_core.discover)[0]
        return _process.found


def devices() -> list[DeviceInfo]:
    """Every OpenCL device of this computer; none where there is no driver."""
    return [DeviceInfo(**fields) for fields in _discovered().describe()]


def set_device(device: Device | int | None) -> None:
    """Sets the device of all calls that name none, in every thread. None restores the automatic choice."""
    _process.default = None if device is None else device_for(device)


def device_for(wish: Device | int | None) -> Device:
    if wish is None:
        wish = _process.default
    if isinstance(wish, Device):
        return wish
    number = None if wish is None else operator.index(wish)
    with _process.lock:
        if number not in _process.by_number:
            device = Device(number)
            _process.by_number[number] = _process.by_number.setdefault(device.info.number, device)
        return _process.by_number[number]
