"""Uses the installed tree and the Debian package as an outsider would."""

import gzip
import os
import re
import shutil
import subprocess
from pathlib import Path

import numpy as np
import pytest
import tifffile
from scipy import ndimage

ROOT = Path(__file__).resolve().parents[2]
BUILD = Path(os.environ.get("VOXKILN_BUILD", ROOT / "build")).resolve()
CMAKE = os.environ.get("CMAKE", "cmake")


def run(*command, **options):
    if not shutil.which(command[0]):
        pytest.skip(f"{command[0]} is not installed")
    result = subprocess.run(command, capture_output=True, text=True, timeout=600, **options)
    assert result.returncode == 0, result.stdout + result.stderr
    return result.stdout


@pytest.fixture(scope="module")
def prefix(tmp_path_factory):
    """Installed in one place, and then moved."""
    folder = tmp_path_factory.mktemp("installed")
    run(CMAKE, "--install", BUILD, "--prefix", folder / "first")
    return (folder / "first").rename(folder / "moved here")


@pytest.fixture(scope="module")
def package(tmp_path_factory):
    run("dpkg-shlibdeps", "--version")
    folder = tmp_path_factory.mktemp("package")
    run(os.environ.get("CPACK", "cpack"), "-B", folder, cwd=BUILD)
    (file,) = folder.glob("voxkiln_*.deb")
    run("dpkg-deb", "--extract", file, folder / "root")
    return file


@pytest.fixture
def smoothed(tmp_path, monkeypatch):
    """Writes cells.tif, and gives SciPy's median and Gaussian of it."""
    monkeypatch.chdir(tmp_path)
    cells = np.random.default_rng(0).integers(0, 4096, (6, 20, 22), "uint16")
    tifffile.imwrite("cells.tif", cells, imagej=True, metadata={"axes": "ZYX"})
    return pytest.approx(ndimage.gaussian_filter(ndimage.median_filter(cells, 3).astype(float), 1), abs=0.04)


def test_the_manuals_example(prefix, smoothed):
    blocks = dict(re.findall(r"```(\w+)\n(.*?)```", (ROOT / "docs/how-to/library.md").read_text(), re.DOTALL))
    Path("CMakeLists.txt").write_text(blocks["cmake"])
    Path("smooth.cpp").write_text(blocks["cpp"])
    run(CMAKE, "-GNinja", "-B", "build", f"-DCMAKE_PREFIX_PATH={prefix}", "-DCMAKE_CXX_FLAGS=-Wall -Werror")
    run(CMAKE, "--build", "build")
    assert float(run("build/smooth")) == pytest.approx(smoothed.expected[0, 0, 0], abs=smoothed.abs)


def test_nothing_installed_leads_back_to_the_checkout(prefix):
    for file in prefix.glob("lib*/**/*.cmake"):
        assert str(ROOT) not in file.read_text()
    for file in [*prefix.glob("bin/*"), *prefix.glob("lib*/**/*.so")]:
        assert str(BUILD) not in run("readelf", "--dynamic", file)


def test_the_packaged_programs_run(package, smoothed):
    programs = package.parent / "root/usr/bin"
    run(
        programs / "voxkiln", "run", "cells.tif", "out.tif", "--step=median size=3", "--step=gaussian sigma=1"
    )
    assert tifffile.imread("out.tif") == smoothed
    version = run("dpkg-deb", "--field", package, "Version")
    assert version in run(programs / "voxkiln-gui", "--version", "-platform", "offscreen")


def test_the_package_names_what_it_needs(package):
    needs = run("dpkg-deb", "--field", package, "Depends")
    for part in ["opencl-icd", "libqt6widgets6", "qt6-qpa-plugins", "libvtk9", "libtiff", "libhdf5"]:
        assert part in needs
    assert "-dev" not in needs


def test_the_desktop_entry_and_appstream_data_are_valid(prefix):
    assert run("desktop-file-validate", prefix / "share/applications/voxkiln.desktop") == ""
    (data,) = prefix.glob("share/metainfo/*.xml")
    command = ["appstreamcli", "validate", "--no-net", data]
    run(command[0], "--version")
    report = subprocess.run(command, capture_output=True, text=True).stdout
    assert "Validation" in report
    # The project has no web page to name.
    assert [line for line in report.splitlines() if re.match("[EW]:", line) and "homepage" not in line] == []


def test_every_associated_type_is_known(prefix):
    run("update-mime-database", prefix / "share/mime")
    globs = (prefix / "share/mime/globs2").read_text()
    entry = (prefix / "share/applications/voxkiln.desktop").read_text()
    associated = set(re.search("MimeType=(.*);", entry)[1].split(";"))
    assert associated == {"image/tiff", *re.findall(r"^\d+:([^:]+):", globs, re.MULTILINE)}
    assert "application/x-voxkiln-project:*.voxkiln" in globs


def test_the_manual_page_has_every_option(prefix):
    source = gzip.decompress((prefix / "share/man/man1/voxkiln.1.gz").read_bytes()).decode()
    page = run("groff", "-man", "-Tascii", "-P-cbou", "-rLL=500n", input=source)
    for command in ["run", "batch", "generate", "info", "render", "ops", "devices", "selftest", "sample"]:
        section = re.search(rf"^   {command}\n(.*?)^ {{0,3}}\w", page, re.DOTALL | re.MULTILINE)[1]
        options = re.findall(r"^ +(--[a-z-]+)", run(prefix / "bin/voxkiln", command, "--help"), re.MULTILINE)
        assert re.findall(r"^ {7}(--[a-z-]+)", section, re.MULTILINE) == options


@pytest.mark.parametrize(
    ("words", "offers"),
    [
        (["r"], ["run", "render"]),
        (["run", "--ov"], ["--overwrite"]),
        (["run", "--step", "gaussian"], ["gaussian", "gaussian_laplace"]),
        (["run", "--step", "median size=3 mo"], ["median size=3 mode="]),
        (["run", "--pipeline", "count-n"], ["count-nuclei"]),
        (["ops", "bilat"], ["bilateral"]),
        (["run", "in"], []),
    ],
)
def test_completion(prefix, words, offers):
    script = """
        source "$0/share/bash-completion/completions/voxkiln"
        COMP_WORDS=(voxkiln "$@") COMP_CWORD=$#
        _voxkiln "$0/bin/voxkiln" "${COMP_WORDS[-1]}" "${COMP_WORDS[-2]}"
        for offer in "${COMPREPLY[@]}"; do echo "$offer"; done"""
    offered = run("bash", "-c", script, prefix, *words).splitlines()
    assert set(offers) <= set(offered)
    assert all(offer.startswith(words[-1]) for offer in offered)
    assert bool(offered) == bool(offers)
