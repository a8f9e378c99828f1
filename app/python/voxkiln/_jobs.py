"""Waits for the library's jobs, which run on threads of their own."""

import atexit
import os
import threading
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import Any

from voxkiln import _core

ProgressCallback = Callable[[str, float], object]

_TICK_SECONDS = 0.05
_LONGEST_WAIT_AT_EXIT = 60

_calls: set[object] = set()
_exiting = threading.Event()


def _leave_if_exiting() -> None:
    # Only daemon threads are left by then, and SystemExit ends one without a word.
    if _exiting.is_set() and threading.current_thread() is not threading.main_thread():
        raise SystemExit


@contextmanager
def without_gil() -> Iterator[None]:
    """Around each call that releases the GIL. A thread that is inside one when Python ends would crash it."""
    call = object()
    try:
        _calls.add(call)
        _leave_if_exiting()
        yield
    finally:
        _calls.discard(call)


def finish(start: Callable[[], _core.Job], progress: ProgressCallback | None = None) -> tuple[Any, list[str]]:
    """The job's value and notices. An exception, from Ctrl+C or from `progress`, first cancels the job."""
    with without_gil():
        job = start()
        try:
            while not job.wait(_TICK_SECONDS):
                _leave_if_exiting()
                if progress is not None:
                    progress(*job.progress())
        except BaseException:
            job.cancel()
            while not job.wait(_TICK_SECONDS):
                pass
            raise
        outcome = job.outcome()
    if progress is not None:
        progress("Done", 1.0)
    return outcome


@atexit.register
def _end_jobs() -> None:
    _exiting.set()
    deadline = time.monotonic() + _LONGEST_WAIT_AT_EXIT
    while _calls and time.monotonic() < deadline:
        time.sleep(_TICK_SECONDS)


if hasattr(os, "register_at_fork"):
    os.register_at_fork(after_in_child=_calls.clear)
