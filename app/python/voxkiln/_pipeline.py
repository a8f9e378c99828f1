"""Several steps in one job."""

import operator
import os
from collections.abc import Iterable, Sequence
from typing import Any

from voxkiln import _core, _engine
from voxkiln._device import Device, device_for
from voxkiln._engine import Image, as_voxels
from voxkiln._errors import UsageError, warn
from voxkiln._files import FileName, FileStack, absolute
from voxkiln._jobs import ProgressCallback, finish
from voxkiln._registry import OPERATIONS
from voxkiln._stack import SpacingLike, Voxels
from voxkiln._steps import Step, box_text, encoded, make_step

Crop = str | Sequence[slice]


class Pipeline:
    """Steps that run as one job, with what lies between them kept on the device. It never changes.

    Parameters
    ----------
    steps
        Each written as for the command line, such as ``"gaussian sigma=0.3um"``.
    """

    def __init__(self, steps: str | Iterable[str] = ()) -> None:
        texts = [steps] if isinstance(steps, str) else list(steps)
        if not all(isinstance(text, str) for text in texts):
            raise TypeError('each step must be a str such as "median size=3"; then() takes Python values')
        self._steps = [Step(*_core.parse_step(encoded(text))) for text in texts]

    @classmethod
    def _of(cls, steps: Iterable[Step]) -> "Pipeline":
        pipeline = cls()
        pipeline._steps = list(steps)
        return pipeline

    @classmethod
    def load(cls, path: FileName, *, allow_custom_kernels: bool = False) -> "Pipeline":
        """Reads a pipeline file, or the steps that an exported stack records.

        Parameters
        ----------
        allow_custom_kernels
            Accepts a file that holds OpenCL code of its own. Set it only for one that you trust.
        """
        steps = [Step(*fields) for fields in _core.load_steps(os.fsencode(absolute(path)))]
        if not allow_custom_kernels and any(OPERATIONS[step.operation].runs_user_code for step in steps):
            raise UsageError._of(
                "the pipeline holds custom OpenCL code, which could harm this computer",
                "allow_custom_kernels",
            )
        return cls._of(steps)

    @classmethod
    def preset(cls, name: str, like: Image) -> "Pipeline":
        """The steps of a preset, with lengths that suit the voxel size of `like`."""
        return cls._of(Step(*fields) for fields in _core.preset_steps(name, as_voxels(like)._source()))

    def then(self, operation: str, /, **settings: Any) -> "Pipeline":
        """A longer pipeline. The step takes the settings of its function, ``id`` and ``input``."""
        return self._of([*self._steps, make_step(operation, settings)])

    def save(self, path: FileName) -> None:
        """Writes or replaces a pipeline file, which the app and the command line read too."""
        _core.save_steps(self._recordable(), os.fsencode(absolute(path)))

    def run(
        self,
        image: Image,
        *,
        spacing: SpacingLike | None = None,
        crop: Crop | None = None,
        device: Device | int | None = None,
        progress: ProgressCallback | None = None,
        as_stack: bool = False,
    ) -> Any:
        """The result as an array, a device array or a table, as from the last step's function.

        Parameters
        ----------
        spacing
            The voxel size of a plain array in micrometres, as z, y, x.
        crop
            Computes only this box of the result, such as ``numpy.s_[10:20, :256, :256]``.
        progress
            Is told the stage and the fraction done, and cancels by raising.
        as_stack
            Gives a Stack in place of an array, so that the result keeps its voxel size, place and so on.
        """
        return _engine.run(self._steps, as_voxels(image, spacing), device, box_text(crop), progress, as_stack)

    def export(
        self,
        source: Image,
        target: FileName,
        *,
        spacing: SpacingLike | None = None,
        crop: Crop | None = None,
        overwrite: bool = False,
        compress: bool = False,
        sharded: bool = False,
        part: tuple[int, int] | None = None,
        device: Device | int | None = None,
        progress: ProgressCallback | None = None,
    ) -> bool:
        """Streams the result into a file, as ``voxkiln run`` does. Neither needs to fit in RAM.

        Parameters
        ----------
        target
            Its extension picks the format.
        sharded
            Writes OME-Zarr 0.5, with up to 64 chunks in a file.
        part
            ``(K, N)`` writes the K-th of N shares of an OME-Zarr, counted from 1.

        Returns
        -------
        bool
            Whether the target is complete, which it is unless other parts are still to come.
        """
        export = Export(self, as_voxels(source, spacing), target, crop, overwrite, compress, sharded)
        is_complete, notices = export.write(part, device, progress)
        warn(notice for notice in notices if not Export.is_routine(notice))
        return is_complete

    def resolve(
        self, source: Image, *, device: Device | int | None = None, progress: ProgressCallback | None = None
    ) -> "Pipeline":
        """Measures what steps such as Otsu's threshold would measure, and returns them with fixed values.

        The new pipeline gives the same result on `source`, and can run in parts.
        """
        self._recordable()
        bound = _engine.bind(self._steps, as_voxels(source))
        steps, _ = finish(lambda: bound.resolve(device_for(device)._native()), progress)
        return self._of(Step(*fields) for fields in steps)

    def _recordable(self) -> list[Any]:
        for step in self._steps:
            if step.arrays:
                raise UsageError(
                    f"the step {step.operation} takes an array, which no file can record; "
                    "write that with voxkiln.save(), and give the step its path"
                )
        return [step.for_library() for step in self._steps]

    def _with_absolute_files(self) -> "Pipeline":
        return self._of(Step(*fields) for fields in _core.with_absolute_files(self._recordable()))

    def __len__(self) -> int:
        return len(self._steps)

    def __eq__(self, other: object) -> bool:
        return isinstance(other, Pipeline) and self._steps == other._steps

    def __repr__(self) -> str:
        return f"Pipeline({[str(step) + ('' if step.enabled else ' (disabled)') for step in self._steps]})"


class Export:
    """A pipeline, its source and its target. It can be sent to another process if the source is a file."""

    def __init__(
        self,
        pipeline: Pipeline,
        source: Voxels,
        target: FileName,
        crop: Crop | None,
        overwrite: bool,
        compress: bool,
        sharded: bool,
    ) -> None:
        self.steps = pipeline._with_absolute_files()._steps
        self.source = source
        self.target = absolute(target)
        self.crop = box_text(crop)
        self.overwrite = bool(overwrite)
        self.compress = bool(compress)
        self.sharded = bool(sharded)

    @staticmethod
    def is_routine(notice: str) -> bool:
        """Whether it only says that a part is done."""
        return notice.startswith("Part ")

    def bind(
        self, device: Device | int | None = None, progress: ProgressCallback | None = None
    ) -> _core.BoundPipeline:
        return _engine.with_shifts(_engine.bind(self.steps, self.source, self.crop), device, progress)

    def request(self, part: tuple[int, int] | None) -> tuple[bytes, bool, bool, bool, int, int]:
        number, count = (0, 0) if part is None else map(operator.index, part)
        if part is not None and not 1 <= number <= count < 2**62:
            raise UsageError(f"part={part} must be (K, N) with K from 1 to N")
        if part is not None and not (isinstance(self.source, FileStack) and self.source._level == 0):
            raise UsageError(
                "parts read a file, at its full resolution; write the stack with voxkiln.save() first"
            )
        return os.fsencode(self.target), self.overwrite, self.compress, self.sharded, number, count

    def write(
        self, part: tuple[int, int] | None, device: Device | int | None, progress: ProgressCallback | None
    ) -> tuple[bool, list[str]]:
        request = self.request(part)
        bound = self.bind(device, progress)
        # A plain copy needs no device.
        native = device_for(device)._native() if any(step.enabled for step in self.steps) else None
        is_complete, notices = finish(lambda: bound.write(request, native), progress)
        return is_complete, bound.notices() + notices


def save(
    path: FileName,
    image: Image,
    *,
    spacing: SpacingLike | None = None,
    overwrite: bool = False,
    compress: bool = False,
    sharded: bool = False,
) -> None:
    """Writes a stack in the format that the extension names, such as ``.ome.tif`` or ``.ome.zarr``."""
    if isinstance(image, dict):
        raise UsageError("save() writes stacks; write a table with Pipeline.export(), or with pandas")
    Pipeline().export(image, path, spacing=spacing, overwrite=overwrite, compress=compress, sharded=sharded)
