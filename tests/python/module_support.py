"""What the tests of the Python module share."""

import os
import re
import subprocess
import sys
import textwrap
from pathlib import Path

import numpy as np
import tifffile

ROOT = Path(__file__).resolve().parents[2]
BINARY = Path(os.environ.get("VOXKILN_BINARY", ROOT / "build" / "bin" / "voxkiln")).resolve()
SPACING = (2.0, 0.5, 0.25)
PATIENCE = 600


def noise(shape, dtype="uint16", seed=0):
    random = np.random.default_rng(seed)
    if np.dtype(dtype).kind == "f":
        return random.normal(20, 100, shape).astype(dtype)
    return random.integers(np.iinfo(dtype).min, np.iinfo(dtype).max, shape, dtype, endpoint=True)


def write_stack(path, voxels, axes=None, **metadata):
    sizes = {f"PhysicalSize{axis}": step for axis, step in zip("ZYX", SPACING, strict=True)}
    metadata = {"axes": axes or "TCZYX"[-voxels.ndim :], **sizes, **metadata}
    tifffile.imwrite(path, voxels, ome=True, photometric="minisblack", metadata=metadata)
    return voxels


def assert_same(actual, expected):
    assert (actual.dtype.name, actual.shape) == (expected.dtype.name, expected.shape)
    np.testing.assert_array_equal(actual, expected)


def assert_close(actual, expected, source):
    """Linear filters must be within 1e-5 of the largest input magnitude."""
    assert actual.shape == expected.shape
    np.testing.assert_allclose(actual, expected, rtol=0, atol=1e-5 * np.abs(source.astype(float)).max())


def command(*arguments, status=0):
    """Runs the voxkiln program, and gives what it printed."""
    done = subprocess.run([BINARY, *map(str, arguments)], capture_output=True, text=True, timeout=PATIENCE)
    assert done.returncode == status, done.stderr
    return done.stdout + done.stderr


def script(text, **environment):
    """Runs Python code in a process group of its own, which must end well and without a word on stderr."""
    done = subprocess.run(
        [sys.executable, "-c", textwrap.dedent(text)],
        capture_output=True,
        text=True,
        timeout=PATIENCE,
        env={**os.environ, **environment},
        start_new_session=True,
    )
    assert (done.returncode, done.stderr) == (0, "")
    return done.stdout.strip()


def contents(store):
    return {path.relative_to(store): path.read_bytes() for path in Path(store).rglob("*") if path.is_file()}


def documented(page, language):
    """The code blocks of a page of the manual."""
    return re.findall(rf"```{language}\n(.*?)```", (ROOT / "docs" / "how-to" / page).read_text(), re.DOTALL)
