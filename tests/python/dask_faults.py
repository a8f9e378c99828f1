"""Faults that test_dask.py plants in workers, which import this module."""

import os
import signal
import threading
from pathlib import Path

import voxkiln.dask

write_share = voxkiln.dask._write_share


def die_in_the_next_share(note):
    """The worker is killed once a chunk is being written, and before the scheduler hears of its share."""

    def dying(export, number, count):
        device = voxkiln.dask._device_of_worker()
        share = threading.Thread(target=export.write, args=((number, count), device, None))
        share.start()
        work = f"{export.target}.unfinished"
        while share.is_alive() and not any(
            "result" in folder and files for folder, _, files in os.walk(work)
        ):
            share.join(0.001)
        Path(note).write_text(str(os.getpid()))
        os.kill(os.getpid(), signal.SIGKILL)

    voxkiln.dask._write_share = dying


def fail_twice(folder):
    """The first two attempts at share 2 raise, on whichever workers they run."""

    def failing(export, number, count):
        attempts = len(list(Path(folder).glob("attempt-*")))
        if number == 2 and attempts < 2:
            Path(folder, f"attempt-{attempts}").touch()
            raise voxkiln.FileError("the drive has gone")
        return write_share(export, number, count)

    voxkiln.dask._write_share = failing


def mend():
    voxkiln.dask._write_share = write_share
