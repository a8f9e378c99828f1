"""The fuzz targets, on a few seeds and the same mutations every time. tests/fuzz/fuzz.py does the search."""

import subprocess
import sys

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
    [(target, seed)] = seeds.of_files(tmp_path / "stack")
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
