"""The downloads for Windows, under Wine. under_wine.sh runs this file."""

import csv
import os
import shutil
import signal
import subprocess
import time
import zipfile
from pathlib import Path

import h5py
import numpy as np
import pytest
import tifffile

ROOT = Path(__file__).resolve().parents[2]
DIST = ROOT / "build" / "dist"
VOXELS = np.random.default_rng(0).integers(0, 4000, (5, 30, 40), "uint16")


def wine(*arguments, check=True, **variables):
    command = ["wine", *map(str, arguments)]
    result = subprocess.run(
        command, capture_output=True, encoding="utf-8", timeout=600, env=os.environ | variables
    )
    assert result.returncode == 0 or not check, result.stderr
    return result


def wait_until(condition):
    deadline = time.monotonic() + 120
    while not condition():
        assert time.monotonic() < deadline
        time.sleep(0.1)


def count_sample(program):
    wine(program, "sample", "cells.tif")
    wine(program, "run", "cells.tif", "nuclei.csv", "--pipeline", "count-nuclei")
    with open("nuclei.csv", encoding="utf-8-sig") as table:
        return len(list(csv.DictReader(table)))


@pytest.fixture(scope="module")
def program(tmp_path_factory):
    folder = tmp_path_factory.mktemp("zip") / "Meine Geräte 顕微鏡"
    (archive,) = DIST.glob("*-windows-*.zip")
    zipfile.ZipFile(archive).extractall(folder)
    return next(folder.glob("*/bin/voxkiln.exe"))


@pytest.fixture(autouse=True)
def _in_own_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    tifffile.imwrite("in.tif", VOXELS)


def test_the_zip_counts_the_ten_nuclei_of_the_sample(program):
    assert count_sample(program) == 10


@pytest.mark.parametrize("extension", [".tif", ".ome.zarr", ".nrrd", ".mha", ".nii", ".mrc"])
def test_names_outside_ascii(program, extension):
    Path("Größe 核").mkdir()
    name = f"Größe 核\\ядро 🔬{extension}"
    wine(program, "run", "in.tif", name)
    assert os.listdir("Größe 核") == [f"ядро 🔬{extension}"]
    wine(program, "run", name, "back.tif")
    np.testing.assert_array_equal(tifffile.imread("back.tif"), VOXELS)


def test_hdf5_with_such_a_name(program):
    with h5py.File("ядро.h5", "w") as file:
        file["stack"] = VOXELS
    wine(program, "run", "ядро.h5", "back.tif")
    np.testing.assert_array_equal(tifffile.imread("back.tif"), VOXELS)


def test_a_message_spells_such_a_name(program):
    assert "ядро.tif" in wine(program, "info", "ядро.tif", check=False).stderr


@pytest.mark.parametrize("extension", [".tif", ".ome.zarr", ".nrrd"])
def test_a_path_of_400_letters(program, tmp_path, extension):
    folder = tmp_path.joinpath(*["experiment " * 7 + "x"] * 5)
    folder.mkdir(parents=True)
    name = "Z:" + str(folder / f"stack{extension}").replace("/", "\\")
    wine(program, "run", "in.tif", name)
    wine(program, "run", name, "back.tif")
    np.testing.assert_array_equal(tifffile.imread("back.tif"), VOXELS)


@pytest.mark.parametrize("extension", [".tif", ".ome.zarr", ".nrrd"])
def test_a_network_path(program, tmp_path, extension):
    share = Path(os.environ["WINEPREFIX"], "dosdevices/unc/server/share")
    share.parent.mkdir(parents=True, exist_ok=True)
    share.unlink(missing_ok=True)
    share.symlink_to(tmp_path)
    Path("lab").mkdir()
    lab = "\\\\server\\share\\lab"
    wine(program, "run", "in.tif", f"{lab}\\stack{extension}")
    step = f"subtract other={lab}\\stack{extension} dtype=float32"
    wine(program, "run", "in.tif", "unused.tif", "--step", step, "--save-pipeline", "less.json")
    wine(
        program,
        "batch",
        f"{lab}\\*{extension}",
        f"{lab}\\out",
        "--pipeline",
        "less.json",
        "--format",
        ".tif",
    )
    np.testing.assert_array_equal(tifffile.imread("lab/out/stack.tif"), np.zeros(VOXELS.shape))


def test_a_file_above_4_gib(program):
    large = tifffile.memmap("large.tif", shape=(540, 2048, 2048), dtype="uint16", bigtiff=True)
    large[-5:, -30:, -40:] = VOXELS
    large.flush()
    for source, copy in [("large.tif", "copy.nrrd"), ("copy.nrrd", "copy.ome.tif")]:
        wine(program, "run", source, copy)
        os.remove(source)
    last = tifffile.imread("copy.ome.tif", key=range(535, 540))
    os.remove("copy.ome.tif")
    np.testing.assert_array_equal(last[:, -30:, -40:], VOXELS)


def holding(*command, first_line=""):
    process = subprocess.Popen(["wine", *command], stdin=subprocess.PIPE, stdout=subprocess.PIPE, text=True)
    process.stdin.write(first_line)
    process.stdin.flush()
    process.stdout.readline()
    return process


def test_a_stack_that_voxkiln_has_open_is_replaced(program):
    tifffile.imwrite("out.tif", VOXELS[:2])
    holder = shutil.copy(ROOT / "build/windows/voxkiln/bin/voxkiln-hold-open.exe", program.parent)
    with holding(holder, first_line="open out.tif\n"):
        wine(program, "run", "in.tif", "out.tif", "--overwrite")
    np.testing.assert_array_equal(tifffile.imread("out.tif"), VOXELS)
    assert sorted(os.listdir()) == ["in.tif", "out.tif"]


def test_a_file_that_another_program_holds_is_kept(program):
    Path("out.tif").write_text("earlier")
    code = (
        '#include <stdio.h>\nint main() { fopen("out.tif", "r"); puts("held"); fflush(stdout); getchar(); }'
    )
    subprocess.run(
        ["x86_64-w64-mingw32-gcc-posix", "-o", "hold.exe", "-xc", "-"], input=code, text=True, check=True
    )
    with holding("hold.exe"):
        result = wine(program, "run", "in.tif", "out.tif", "--overwrite", check=False)
    assert "cannot write 'out.tif'" in result.stderr
    assert Path("out.tif").read_text() == "earlier"
    assert sorted(os.listdir()) == ["hold.exe", "in.tif", "out.tif"]


def test_ctrl_c_cancels_and_leaves_no_part(program):
    tifffile.memmap("in.tif", shape=(256, 1024, 1024), dtype="uint16")
    command = ["wine", program, "run", "in.tif", "out.tif", "--step", "median size=7", "--memory", "64M"]
    with subprocess.Popen(command, stderr=subprocess.PIPE, text=True) as process:
        wait_until(lambda: any(Path().glob(".voxkiln-*.part")))
        process.send_signal(signal.SIGINT)
        assert "cancelled" in process.communicate(timeout=120)[1]
    assert os.listdir() == ["in.tif"]


def test_a_damaged_file_is_refused_and_its_reader_ends(program):
    with h5py.File("cut.h5", "w") as file:
        file["stack"] = VOXELS
    os.truncate("cut.h5", 900)
    result = wine(program, "info", "cut.h5", check=False)
    assert result.returncode == 1
    assert "cut.h5" in result.stderr
    assert "voxkiln-helper" not in wine("winedbg", "--command", "info proc").stdout


def test_without_a_driver_files_open_and_a_step_says_what_to_install(program):
    assert "uint16" in wine(program, "info", "in.tif", WINEDLLOVERRIDES="opencl=d").stdout
    result = wine(
        program, "run", "in.tif", "out.tif", "--step", "median", check=False, WINEDLLOVERRIDES="opencl=d"
    )
    assert "maker of your graphics card" in result.stderr


@pytest.mark.parametrize("overrides", ["", "opencl=d"], ids=["driver", "no driver"])
def test_the_window_opens_a_stack(program, overrides):
    shutil.copy("in.tif", "ядро.tif")
    script = """wine "$0" ядро.tif & timeout 120 xdotool search --sync --onlyvisible --name '^.+tif'
                found=$?; wineserver --kill; exit $found"""
    subprocess.run(["wineserver", "--kill"])  # it remembers that there was no display
    command = ["xvfb-run", "-a", "bash", "-c", script, program.with_name("voxkiln-gui.exe")]
    assert subprocess.run(command, env=os.environ | {"WINEDLLOVERRIDES": overrides}).returncode == 0


def test_the_installer_and_its_uninstaller(tmp_path):
    def registered(key):
        return wine("reg", "query", f"HKCU\\Software\\Classes\\{key}", "/s", check=False).stdout

    def shortcuts():
        return list(Path(os.environ["WINEPREFIX"], "drive_c/users").glob("**/Start Menu/**/Voxkiln.lnk"))

    (installer,) = DIST.glob("*-setup.exe")
    folder = tmp_path / "installed"
    place = "Z:" + str(folder).replace("/", "\\")
    for _ in range(2):  # the second replaces the first
        wine(installer, "/S", f"/D={place}")
    assert count_sample(folder / "bin/voxkiln.exe") == 10
    assert (folder / "share/doc/voxkiln/manual/index.html").exists()
    assert shortcuts()
    assert f'"{place}\\bin\\voxkiln-gui.exe" "%1"' in registered("Voxkiln.File")
    assert "Voxkiln.File" in registered(".voxkiln")
    assert "Voxkiln.File" in registered(".czi\\OpenWithProgids")

    (folder / "bin/notes.txt").write_text("mine")
    wine(folder / "uninstall.exe", "/S")
    wait_until(lambda: "voxkiln-gui" not in registered("Voxkiln.File"))
    assert [path.name for path in folder.rglob("*")] == ["bin", "notes.txt"]
    assert not shortcuts()
    assert "Voxkiln.File" not in registered(".czi")
