"""Filters for 3D microscopy stacks on any OpenCL device.

Every operation is a function here, such as ``voxkiln.median(array, size=3)``. ``voxkiln.ndimage`` has
SciPy's signatures, and ``voxkiln.dask`` shares a job between machines.
"""

try:
    from voxkiln import _core
except ImportError as error:
    if "libOpenCL" not in str(error):
        raise
    raise ImportError(
        "Voxkiln needs OpenCL. Install ocl-icd-libopencl1 and your graphics card's OpenCL driver, or "
        "pocl-opencl-icd to run on the CPU (with conda: pocl)."
    ) from error
from voxkiln import ndimage as ndimage
from voxkiln import operations as operations
from voxkiln._device import Device as Device
from voxkiln._device import DeviceInfo as DeviceInfo
from voxkiln._device import devices as devices
from voxkiln._device import set_device as set_device
from voxkiln._device_array import DeviceArray as DeviceArray
from voxkiln._engine import to_device as to_device
from voxkiln._errors import DeviceError as DeviceError
from voxkiln._errors import Error as Error
from voxkiln._errors import FileError as FileError
from voxkiln._errors import Notice as Notice
from voxkiln._errors import OutOfMemory as OutOfMemory
from voxkiln._errors import Unsupported as Unsupported
from voxkiln._errors import UsageError as UsageError
from voxkiln._files import FileStack as FileStack
from voxkiln._files import open as open
from voxkiln._pipeline import Pipeline as Pipeline
from voxkiln._pipeline import save as save
from voxkiln._stack import Optics as Optics
from voxkiln._stack import Stack as Stack
from voxkiln.operations import *  # noqa: F403

__version__: str = _core.version
