"""Shares one export between the workers of a Dask cluster."""

import getpass
import hashlib
import itertools
import math
import operator
import os
import tempfile
import threading
from pathlib import Path
from typing import Any

import numpy as np

try:
    import distributed
except ImportError as error:
    raise ImportError('voxkiln.dask needs Dask: pip install "dask[distributed]"') from error

from voxkiln import _core
from voxkiln._device import Device, device_for, devices
from voxkiln._engine import as_voxels
from voxkiln._errors import FileError, UsageError, warn
from voxkiln._files import FileName, FileStack
from voxkiln._jobs import ProgressCallback, finish
from voxkiln._pipeline import Crop, Export, Pipeline

__all__ = ["run"]

# More shares balance the load and lose less when a worker dies, but each must first list the input's files.
_SHARES_FOR_A_WORKER = 4
_BYTES_FOR_A_SHARE = 1 << 30
_MOST_SHARES_BY_SIZE = 256

_claiming = threading.Lock()
_claims: dict[str, tuple[Device, _core.FileLock]] = {}


def _claim_slot() -> tuple[int, _core.FileLock]:
    """The lowest number that no other worker with the same devices holds. A dead worker's is free again."""
    # Batch systems show each job its own GPUs, numbered from 0.
    names = ("CUDA_VISIBLE_DEVICES", "ROCR_VISIBLE_DEVICES", "GPU_DEVICE_ORDINAL", "SLURM_JOB_ID")
    user = os.getuid() if hasattr(os, "getuid") else getpass.getuser()
    group = hashlib.sha256(repr([user, *map(os.environ.get, names)]).encode()).hexdigest()[:16]
    slots = (
        (
            slot,
            _core.FileLock(os.fsencode(Path(tempfile.gettempdir(), f"voxkiln-worker-{group}-{slot}.lock"))),
        )
        for slot in itertools.count()
    )
    return next((slot, lock) for slot, lock in slots if lock.held())


def _device_of_worker() -> Device:
    worker = distributed.get_worker()
    with _claiming:
        if worker.address not in _claims:
            best = device_for(None).info
            # Results are bit-identical on one kind of device only.
            alike = [
                each.number
                for each in devices()
                if (each.name, each.driver, each.unusable_because) == (best.name, best.driver, "")
            ]
            slot, lock = _claim_slot()
            number = best.number if os.environ.get("VOXKILN_DEVICE") else alike[slot % len(alike)]
            # Dask pauses and then ends a worker that nears its limit.
            limit = worker.memory_manager.memory_limit
            _claims[worker.address] = Device(number, memory=limit // 2 if limit else None), lock
        return _claims[worker.address][0]


def _write_share(export: Export, number: int, count: int) -> tuple[bool, list[str], str]:
    """Whether the store is now complete, the notices, and the kind of device."""
    device = _device_of_worker() if any(step.enabled for step in export.steps) else None
    is_complete, notices = export.write((number, count), device, None)
    return is_complete, notices, f"{device.info.name} (driver {device.info.driver})" if device else ""


def _share_count(result: Any, client: Any) -> int:
    size = math.prod(result.shape()) * np.dtype(result.dtype()).itemsize
    # A cluster that adapts may have no worker yet.
    workers = max(len(client.nthreads()), 4)
    return max(_SHARES_FOR_A_WORKER * workers, min(size // _BYTES_FOR_A_SHARE, _MOST_SHARES_BY_SIZE))


def run(
    pipeline: Pipeline | FileName,
    source: FileStack | FileName,
    target: FileName,
    client: "distributed.Client | None" = None,
    *,
    parts: int | None = None,
    retries: int = 3,
    crop: Crop | None = None,
    overwrite: bool = False,
    compress: bool = False,
    sharded: bool = False,
    progress: ProgressCallback | None = None,
) -> None:
    """Writes an OME-Zarr in the shares of ``voxkiln run --part``, and returns when it is complete.

    This process and all workers must see the files under the same paths. After a failure or Ctrl+C, the same
    call computes only what is lacking.

    Parameters
    ----------
    pipeline
        A `Pipeline`, or a pipeline file.
    client
        By default, the current one.
    parts
        The number of shares; by default, from the size of the result and the number of workers.
    retries
        How often a share that raises is tried again. Dask itself repeats that of a worker that dies.
    progress
        Is told the stage and the fraction done after each share, and cancels by raising.
    """
    if not isinstance(pipeline, Pipeline):
        pipeline = Pipeline.load(pipeline)
    client = client or distributed.default_client()
    export = Export(pipeline, as_voxels(source), target, crop, overwrite, compress, sharded)
    bound = export.bind()
    count = _share_count(bound.description(), client) if parts is None else operator.index(parts)
    if count < 1 or operator.index(retries) < 0:
        raise UsageError("parts= must be at least 1, and retries= at least 0")
    request = export.request((1, count))
    finish(lambda: bound.check_write(request))

    def submit(number: int) -> Any:
        return client.submit(_write_share, export, number, count, retries=retries, pure=False)

    outcomes = []
    waiting = {submit(number) for number in range(1, count + 1)}
    try:
        for future in distributed.as_completed(waiting, loop=client.loop):
            outcomes.append(future.result())
            # Or Dask would compute it again if the worker that holds its result died.
            waiting.remove(future)
            future.release()
            if progress is not None:
                progress(f"Part {len(outcomes)} of {count}", len(outcomes) / count)
        if not any(is_complete for is_complete, _, _ in outcomes):
            # A network drive may show one machine's chunks to another late.
            waiting.add(last := submit(1))
            outcomes.append(last.result())
    finally:
        if waiting:
            client.cancel(list(waiting))
    if not any(is_complete for is_complete, _, _ in outcomes):
        raise FileError(
            f"all parts of '{export.target}' are done, but no worker sees all of its chunks; "
            "put it on a drive that they share"
        )
    kinds = sorted({kind for _, _, kind in outcomes})
    if len(kinds) > 1:
        warn([f"The parts ran on {' and '.join(kinds)}, whose results may differ in the last bits."])
    notices = [notice for _, each, _ in outcomes for notice in each]
    warn(dict.fromkeys(n for n in notices if not Export.is_routine(n) and not n.endswith("were kept.")))
