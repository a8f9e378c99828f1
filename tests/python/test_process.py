"""Threads, Ctrl+C, forks and the end of the interpreter."""

import concurrent.futures
import threading

import pytest
import voxkiln
from module_support import assert_same, noise, script
from scipy import ndimage

# Far more work than a test waits for, on an array that takes no memory.
ENDLESS = """
    import numpy as np, voxkiln
    def endless(**options):
        voxkiln.Pipeline(["median size=31", "project"]).run(
            np.broadcast_to(np.uint16(1), (20000, 64, 64)), **options)
"""


def test_threads_share_a_device():
    arrays = [noise((5 + n, 20, 30), seed=n) for n in range(12)]

    def work(array):
        return voxkiln.median(array), voxkiln.median(voxkiln.to_device(array)).get()

    with concurrent.futures.ThreadPoolExecutor(6) as pool:
        for array, results in zip(arrays, pool.map(work, arrays), strict=True):
            for result in results:
                assert_same(result, ndimage.median_filter(array, 3))


def test_python_runs_beside_a_job_and_can_cancel_it():
    names = {}
    exec("if 1:" + ENDLESS, names)
    started, answered = threading.Event(), threading.Event()

    def progress(stage, fraction):
        started.set()
        if answered.is_set():
            raise ZeroDivisionError

    with concurrent.futures.ThreadPoolExecutor(1) as pool:
        job = pool.submit(names["endless"], progress=progress)
        assert started.wait(600)
        assert not job.done()
        answered.set()
        with pytest.raises(ZeroDivisionError):
            job.result()
    assert voxkiln.maximum([[1, 5, 2]]).tolist() == [[5, 5, 5]]


def test_ctrl_c_raises_keyboard_interrupt_and_leaves_the_module_usable(tmp_path):
    """The cache is empty, and the whole group is signalled as by a terminal, so the compiler is hit too."""
    printed = script(
        ENDLESS
        + """
    import os, signal
    signal.signal(signal.SIGINT, signal.default_int_handler)
    try:
        endless(progress=lambda stage, fraction: os.killpg(0, signal.SIGINT))
    except KeyboardInterrupt:
        print("interrupted")

    heard = set()
    for number in (signal.SIGINT, signal.SIGUSR1):
        signal.signal(number, lambda number, frame: heard.add(number))
    def pester(stage, fraction):
        os.killpg(0, signal.SIGINT)
        signal.raise_signal(signal.SIGUSR1)
    print(voxkiln.maximum(np.uint16([[1, 5, 2]]), progress=pester).tolist(), len(heard))
    """,
        POCL_CACHE_DIR=str(tmp_path),
    )
    assert printed.splitlines() == ["interrupted", "[[5, 5, 5]] 2"]


def test_the_driver_does_not_keep_signals_for_itself():
    printed = script(
        """
        import signal, numpy as np, voxkiln
        signal.signal(signal.SIGUSR1, lambda *_: print("heard"))
        voxkiln.maximum(np.uint16([[1, 5, 2]]))
        signal.raise_signal(signal.SIGUSR1)
        """
    )
    assert printed == "heard"


def test_a_fork_works_before_the_first_use_and_is_refused_after_it():
    printed = script(
        """
        import os, sys, warnings, numpy as np, voxkiln
        warnings.simplefilter("ignore", DeprecationWarning)
        array = np.uint16([[1, 5, 2]])
        voxkiln.save("in.tif", array)
        stack = voxkiln.open("in.tif")
        def in_child(call):
            if os.fork() == 0:
                try:
                    print(call().tolist(), flush=True)
                except voxkiln.DeviceError as error:
                    print("spawn" in str(error), flush=True)
                sys.exit()
            assert os.wait()[1] == 0
        in_child(lambda: voxkiln.maximum(array))
        on_device = voxkiln.to_device(array)
        in_child(lambda: voxkiln.maximum(array))
        in_child(on_device.get)
        in_child(lambda: stack[0])
        print(voxkiln.maximum(on_device).get().tolist())
        """
    )
    assert printed.splitlines() == ["[[5, 5, 5]]", "True", "True", "[1, 5, 2]", "[[5, 5, 5]]"]


def test_python_ends_cleanly_during_a_job_of_a_daemon_thread():
    printed = script(
        ENDLESS
        + """
    import atexit, threading
    kept = voxkiln.to_device(np.ones((4, 4), "uint16"))
    started = threading.Event()
    options = {"progress": lambda stage, fraction: started.set()}
    threading.Thread(target=endless, kwargs=options, daemon=True).start()
    started.wait()
    print("ending")
    """
    )
    assert printed == "ending"


def test_without_a_driver_files_still_work(tmp_path):
    printed = script(
        """
        import numpy as np, voxkiln
        voxkiln.save("in.tif", np.uint8([[1, 5, 2]]))
        print(voxkiln.devices(), voxkiln.open("in.tif")[0].tolist())
        try:
            voxkiln.median("in.tif")
        except RuntimeError as error:
            print(error)
        """,
        OCL_ICD_VENDORS=str(tmp_path),
        OCL_ICD_FILENAMES="",
    )
    assert printed.startswith("[] [1, 5, 2]\nno usable OpenCL device was found")
