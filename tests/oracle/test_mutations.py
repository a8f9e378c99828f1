"""The fuzz targets, on a few seeds and the same mutations every time. tests/fuzz/fuzz.py does the search."""

import subprocess
import sys

import leica_writer
import microscope_writers
import pytest
import samples
from support import BINARY, ROOT

sys.path.append(str(ROOT / "tests" / "fuzz"))
import seeds

MUTATIONS = 60


def replay(target, seed, folder):
    (folder / "seed").write_bytes(seed)
    command = [BINARY.with_name("voxkiln-fuzz-replay"), target, folder / "seed", "0", str(MUTATIONS)]
    result = subprocess.run(
        command, capture_output=True, text=True, errors="replace", timeout=300, check=False
    )
    assert result.returncode == 0, f"{target}, mutation {result.stdout.splitlines()[-1:]}: {result.stderr}"
    return result.stdout


@pytest.mark.parametrize(
    "kind", sorted(samples.WRITERS.keys() - samples.NAMING_WRITERS.keys() - {"planes", "CZI in parts"})
)
def test_stacks(tmp_path, kind):
    samples.write(kind, tmp_path / "stack")
    found = dict(seeds.of_files(tmp_path / "stack"))
    [(target, seed)] = [("files", found["files"])] if "files" in found else found.items()
    outcomes = replay(target, seed, tmp_path)
    assert outcomes.startswith("0 read\n")
    assert "refused" in outcomes


@pytest.mark.parametrize("kind", ["XLEF", "N5", "ScanImage", "plate"])
def test_further_parsers(tmp_path, kind):
    folder, voxels = tmp_path / "stack", samples.VOXELS[:2]
    folder.mkdir()
    if kind == "XLEF":
        leica_writer.write_lof(folder / "a.lof", voxels, "ZYX")
        leica_writer.write_xlef(folder / "a.xlef", voxels, "ZYX", ["a.lof"])
        target, seed = (
            "files",
            seeds.packed(folder, folder / "a.xlef")
            .replace(b"First One", b"FirstOne")
            .replace(b"t%20O", b"tO"),
        )
    elif kind == "N5":
        microscope_writers.write_bdv(folder / "a.xml", [voxels[None, None]], n5="raw")
        target, seed = "files", seeds.packed(folder, folder / "a.xml")
    elif kind == "ScanImage":
        microscope_writers.write_scanimage(
            folder / "a.tif", voxels, {"hChannels.channelSave": "1", "hStackManager.numSlices": 2}
        )
        target, seed = "tiff", (folder / "a.tif").read_bytes()
    else:
        microscope_writers.write_harmony_plate(folder, {(1, 1, 1): voxels[None, None]})
        target, seed = "folder", seeds.packed(folder)
    outcomes = replay(target, seed, tmp_path)
    assert outcomes.startswith("0 read\n")
    assert "refused" in outcomes


def test_text(tmp_path):
    step = b"gaussian id=a sigma = '0.3 um' sigma@1=[0,1.5,2] mode=wrap channels=0,1"
    typed = [("step", step), *(("expression", text.encode()) for text in seeds.EXPRESSIONS)]
    for target, seed in [*seeds.of_files(ROOT / "tests" / "fixtures"), *typed]:
        outcomes = replay(target, seed, tmp_path)
        assert outcomes.startswith("0 read\n")
        assert "refused" in outcomes
