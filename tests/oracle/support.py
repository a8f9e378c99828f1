"""Runs the real program, and makes the inputs that several test files share."""

import csv
import io
import json
import os
import subprocess
from pathlib import Path

import numpy as np
import pytest
import tifffile

ROOT = Path(__file__).resolve().parents[2]
BINARY = Path(os.environ.get("VOXKILN_BINARY", ROOT / "build" / "bin" / "voxkiln")).resolve()
DATA = Path(os.environ["VOXKILN_TEST_DATA"]).resolve() if os.environ.get("VOXKILN_TEST_DATA") else None
# An interpreter with the packages of requirements.txt, which the distribution lacks.
PYPI_PYTHON = os.environ.get("VOXKILN_PYPI_PYTHON") or None
HAS_ITK = os.environ.get("VOXKILN_ITK", "1") == "1"

DTYPES = ["uint8", "int8", "uint16", "int16", "uint32", "int32", "float32", "float64"]
EXTENSIONS = [".tif", ".ome.tif"] + ([".nrrd", ".mha", ".nii", ".mrc"] if HAS_ITK else [])
SPACING = (2, 0.5, 0.25)
FAILED = 1
BAD_USAGE = 2


class Voxkiln:
    """The program, in a folder and a home of its own."""

    def __init__(self, folder, home, cache):
        self.folder = folder
        self.home = home
        self.env = {
            name: value
            for name, value in os.environ.items()
            if not name.startswith(("gputools_", "VOXKILN_DEVICE", "XDG_CONFIG_HOME"))
        }
        self.env.update(HOME=str(home), XDG_CACHE_HOME=str(cache))

    def start(self, *arguments, **options):
        options = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE, **options}
        command = [BINARY, *map(str, arguments)]
        return subprocess.Popen(command, cwd=self.folder, env=self.env, encoding="utf-8", **options)

    def call(self, *arguments, **options):
        with self.start(*arguments, **options) as process:
            try:
                stdout, stderr = process.communicate(timeout=300)
            finally:
                process.kill()
        return subprocess.CompletedProcess(arguments, process.returncode, stdout, stderr)

    def __call__(self, *arguments):
        result = self.call(*arguments)
        assert result.returncode == 0, result.stderr
        return result

    def fails(self, status, *arguments, saying, **options):
        """Checks for one line that has these words, and that the folder is as it was."""
        before = self.listing()
        result = self.call(*arguments, **options)
        assert result.returncode == status, result.stderr
        assert result.stdout == ""
        assert len(result.stderr.splitlines()) == 1, result.stderr
        for words in [saying] if isinstance(saying, str) else saying:
            assert words in result.stderr
        assert self.listing() == before

    def listing(self):
        files = (path for path in self.folder.rglob("*") if path.is_file())
        return {path: (path.stat().st_size, path.stat().st_mtime_ns) for path in files}

    def info(self, path, *options):
        return json.loads(self("info", path, "--json", *options).stdout)

    def result(self, path, *options, steps=()):
        """The voxels of a run, as tifffile reads them, in TCZYX order."""
        stepping = [word for step in steps for word in ("--step", step)]
        self("run", path, "result.ome.tif", "--overwrite", *stepping, *options)
        return read_tiff(self.folder / "result.ome.tif")


def offer_two_devices(voxkiln):
    """PoCL can pose as two. Its CPU device was renamed in version 4."""
    kind = "pthread" if "pthread" in voxkiln("devices").stdout else "cpu"
    voxkiln.env["POCL_DEVICES"] = f"{kind} {kind}"


def from_pypi(code):
    """Runs Python that leaves an array in `result`, with the packages of requirements.txt."""
    if PYPI_PYTHON is None:
        pytest.skip("VOXKILN_PYPI_PYTHON is not set")
    script = f"import sys, numpy as np\nresult = 0\n{code}\nnp.save(sys.stdout.buffer, np.asarray(result))"
    return np.load(
        io.BytesIO(subprocess.run([PYPI_PYTHON, "-c", script], stdout=subprocess.PIPE, check=True).stdout)
    )


def noise(shape, dtype="uint16", seed=0):
    """Random voxels over the whole range of an integer type."""
    random = np.random.default_rng(seed)
    if np.dtype(dtype).kind == "f":
        return random.normal(20, 100, shape).astype(dtype)
    return random.integers(np.iinfo(dtype).min, np.iinfo(dtype).max, shape, dtype, endpoint=True)


def as_tczyx(voxels, axes):
    missing = [axis for axis in "TCZYX" if axis not in axes]
    named = "".join(missing) + axes
    return voxels.reshape((1,) * len(missing) + voxels.shape).transpose([named.index(a) for a in "TCZYX"])


def read_tiff(path):
    with tifffile.TiffFile(path) as file:
        series = file.series[0]
        return as_tczyx(series.asarray(), series.axes)


def read_table(path):
    with open(path, newline="", encoding="utf-8-sig") as file:
        rows = csv.DictReader(file)
        cells = list(rows)
    return {
        name: np.array([float("nan" if row[name] in ("", "all") else row[name]) for row in cells])
        for name in rows.fieldnames
    }


def write_stack(path, voxels, spacing=(None, None, None), **options):
    """An OME-TIFF of the last axes of TCZYX. Returns the voxels with all five."""
    axes = "TCZYX"[-voxels.ndim :]
    sizes = {f"PhysicalSize{axis}": step for axis, step in zip("ZYX", spacing, strict=True) if step}
    metadata = {"axes": axes, **sizes, **options.pop("metadata", {})}
    tifffile.imwrite(path, voxels, ome=True, photometric="minisblack", metadata=metadata, **options)
    return as_tczyx(voxels, axes)


def cut(path, size):
    """Keeps the first `size` bytes, or if it is negative drops that many from the end."""
    path.write_bytes(path.read_bytes()[:size])


def assert_same(actual, expected):
    assert actual.dtype.name == expected.dtype.name
    assert actual.shape == expected.shape
    np.testing.assert_array_equal(actual, expected)


def assert_close(actual, expected, source):
    """Linear filters must be within 1e-5 of the largest input magnitude."""
    assert actual.shape == expected.shape
    np.testing.assert_allclose(actual, expected, rtol=0, atol=1e-5 * np.abs(source.astype(float)).max())


def assert_spacing(actual, expected):
    assert actual == [step and pytest.approx(step, rel=1e-6) for step in expected]
