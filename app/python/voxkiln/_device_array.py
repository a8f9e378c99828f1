"""Arrays that stay on a device between calls."""

from typing import Any

from numpy.typing import NDArray

from voxkiln import _axes, _core
from voxkiln._device import Device
from voxkiln._jobs import finish
from voxkiln._stack import Voxels


class DeviceArray(Voxels):
    """Voxels on a device, from `to_device` or from an operation on another such array. They never change."""

    def __init__(self, handle: _core.Source, axes: str, device: Device) -> None:
        self._handle = handle
        self.device = device
        self._describe(handle.description(0), axes)

    def get(self) -> NDArray[Any]:
        """Copies the voxels into a new NumPy array."""
        volume, _ = finish(self._source().download)
        return _axes.view_of(volume, self._description.shape(), self.dtype, self.axes)

    def _array(self) -> NDArray[Any]:
        return self.get()

    def _source(self) -> _core.Source:
        self.device._native()  # refuses in a forked process
        return self._handle

    def __reduce__(self) -> tuple[Any, ...]:
        raise TypeError("an array on a device cannot be pickled; call its get() first")
