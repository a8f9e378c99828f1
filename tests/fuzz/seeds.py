"""Turns the files that the oracle tests leave behind into first inputs for the fuzz targets."""

import json
import subprocess
from pathlib import Path

LARGEST_SEED = 32 << 10
TARGET_OF_SUFFIX = {
    **dict.fromkeys([".tif", ".lsm", ".stk"], "tiff"),
    **dict.fromkeys([".nrrd", ".mha", ".nii", ".gz", ".mrc", ".vtk"], "array"),
    **dict.fromkeys([".h5", ".ims"], "hdf5"),
    **dict.fromkeys([".lif", ".lof"], "leica"),
    ".oib": "oib",
    ".dv": "deltavision",
    ".ics": "ics",
    ".pic": "pic",
    ".zip": "zip",
    ".czi": "czi",
    ".nd2": "nd2",
    ".zarr": "zarr",
    ".voxkiln": "project",
}
EXPRESSIONS = [
    "where(a > 10 and not b <= .5e1, hypot(x, y) ** -2, clip(a % 3, 0, pi))",
    "-abs(a − b) × 2 / sqrt(z) || isnan(nan) != atan2(1, 2)",
]


def packed(store, first=None):
    """A folder as one input, in the form that the targets `zarr`, `files` and `folder` unpack."""
    files = sorted(
        (path for path in store.rglob("*") if path.is_file()), key=lambda path: (path != first, path)
    )
    return b"".join(
        b"\n=== %s\n%s" % (path.relative_to(store).as_posix().encode(), path.read_bytes()) for path in files
    )


def of_files(folder):
    """Pairs of a target and an input."""
    for path in sorted(Path(folder).rglob("*")):
        target = "pipeline" if path.name.endswith("pipeline.json") else TARGET_OF_SUFFIX.get(path.suffix)
        if path.suffix in (".xlef", ".oif", ".nd", ".hdr") or path.name.endswith(
            ("NDTiffStack.tif", "a.xml")
        ):
            yield "files", packed(path.parent, path)
        elif path.suffix == ".dcm" or path.name == "Index.idx.xml":
            yield "folder", packed(path.parent)
        elif target == "zarr" and path.is_dir():
            yield target, packed(path)
        elif target and path.is_file() and path.stat().st_size <= LARGEST_SEED:
            yield target, path.read_bytes()


def of_operations(program):
    """A step and a pipeline for each operation, with the settings that have a default."""
    listing = subprocess.run([program, "ops", "--json"], capture_output=True, check=True).stdout
    for operation in json.loads(listing):
        settings = {
            setting["name"]: setting.get("default") or "1"
            for setting in operation["params"]
            if setting.get("default") or setting.get("required")
        }
        yield "step", " ".join([operation["name"], *(f"{k}='{v}'" for k, v in settings.items())]).encode()
        steps = [{"op": operation["name"], "params": settings}]
        yield "pipeline", json.dumps({"format": "voxkiln-pipeline", "version": 1, "steps": steps}).encode()
    for expression in EXPRESSIONS:
        yield "expression", expression.encode()
