"""Usage, errors, and what is left on disk."""

import fcntl
import json
import os
import pty
import resource
import shutil
import signal
import subprocess
import time
from pathlib import Path

import numpy as np
import pytest
import tifffile
from scipy import ndimage
from support import (
    BAD_USAGE,
    EXTENSIONS,
    FAILED,
    HAS_ITK,
    ROOT,
    assert_close,
    assert_same,
    assert_spacing,
    cut,
    noise,
    read_tiff,
    write_stack,
)

SPACING = [2, 0.38, 0.25]


@pytest.fixture
def stack(voxkiln):
    return write_stack("in.tif", noise((6, 20, 22)), SPACING)


def test_version_and_help(voxkiln):
    assert voxkiln("--version").stdout.startswith("voxkiln 0.")
    assert "selftest" in voxkiln("--help").stdout
    assert "--crop" in voxkiln("run", "--help").stdout


def test_info_for_people(voxkiln):
    write_stack(
        "in.tif", noise((2, 6, 20, 22)), (None, 0.38, 0.25), metadata={"Channel": {"Name": ["DAPI", "GFP"]}}
    )
    text = voxkiln("info", "in.tif").stdout
    for fact in ["6 x 20 x 22", "uint16", "unknown x 0.38 x 0.25 um", "'DAPI', 'GFP'"]:
        assert fact in text


def test_ops(voxkiln):
    operations = {entry["name"]: entry for entry in json.loads(voxkiln("ops", "--json").stdout)}
    assert operations.keys() >= {
        "gaussian",
        "mean",
        "minimum",
        "maximum",
        "median",
        "zoom",
        "threshold",
        "subtract",
    }
    defaults = {entry["name"]: entry["default"] for entry in operations["gaussian"]["params"]}
    assert (defaults["truncate"], defaults["mode"]) == ("4", "reflect")
    assert json.loads(voxkiln("ops", "median", "--json").stdout) == [operations["median"]]
    assert [line.split()[0] for line in voxkiln("ops").stdout.splitlines()[: len(operations)]] == list(
        operations
    )
    assert "truncate=" in voxkiln("ops", "gaussian").stdout


def test_the_reference_page_is_current(voxkiln):
    page = (ROOT / "docs/reference/operations.md").read_text(encoding="utf-8")
    assert page == voxkiln("ops", "--markdown").stdout, (
        "run: voxkiln ops --markdown > docs/reference/operations.md"
    )


def test_sample(voxkiln):
    voxkiln("sample", "a.tif")
    voxkiln("sample", "b.ome.tif")
    assert_same(read_tiff("a.tif"), read_tiff("b.ome.tif"))
    assert read_tiff("a.tif").std() > 0
    z, y, x = voxkiln.info("a.tif")["spacing_um"]
    assert z > y == x
    voxkiln.fails(FAILED, "sample", "a.tif", saying="--overwrite")


@pytest.mark.parametrize(
    ("arguments", "words"),
    [
        ([], "run, batch, generate, resolve, info"),
        (["rnu"], "'rnu'"),
        (["run", "in.tif"], "OUT"),
        (["info", "in.tif", "--jsn"], "--jsn"),
        (["ops", "gausian"], "did you mean 'gaussian'"),
        (["run", "in.tif", "out.png"], ".ome.tif"),
        (["run", "in.tif", "out.csv"], ".tif"),
    ],
    ids=str,
)
def test_bad_usage(voxkiln, stack, arguments, words):
    voxkiln.fails(BAD_USAGE, *arguments, saying=words)


@pytest.mark.parametrize(
    ("options", "words"),
    [
        (["--step", "blur sigma=1"], "'blur'"),
        (["--step", "gaussian sigam=1"], "sigam"),
        (["--step", "subtract"], "other"),
        (["--step", "gaussian sigma=-1"], "sigma"),
        (["--step", "gaussian sigma=nan"], "sigma"),
        (["--step", "gaussian sigma=1e30"], "sigma"),
        (["--step", "gaussian sigma=1,5"], "sigma"),
        (["--step", "gaussian sigma=1 mode=bounce"], "bounce"),
        (["--step", "gaussian sigma=1um", "--spacing", "?,1,1"], "--spacing"),
        (["--step", "median size=0"], "size"),
        (["--step", "median size=2.5"], "size"),
        (["--step", "median size=3 channels=1"], "channel"),
        (["--step", "median", "size=3"], "quotes"),
        (["--step", ""], "step"),
        (["--step", "statistics"], ".csv"),
        (["--step"], "--step"),
        (["--crop", "0:7,:,:"], "0:6"),
        (["--crop", "3:3,:,:"], "3:3"),
        (["--crop", "0:2,0:2"], "z0:z1"),
        (["--crop", ""], "z0:z1"),
        (["--crop", ":,:,:", "--crop", ":,:,:"], "--crop"),
        (["--dtype", "int7"], "uint8"),
        (["--memory", "lots"], "256M"),
        (["--memory", "0"], "256M"),
        (["--series", "-1"], "--series"),
        (["--series", "1"], "only series 0"),
        (["--spacing", "1,1"], "z,y,x"),
        (["--spacing", "2,0,5,0,5"], "z,y,x"),
        (["--spacing", "0,1,1"], "above 0"),
        (["--spacing", "1,-1,1"], "above 0"),
        (["--save-pipeline", "./out.tif"], "--save-pipeline"),
    ],
    ids=str,
)
def test_bad_options(voxkiln, stack, options, words):
    voxkiln.fails(BAD_USAGE, "run", "in.tif", "out.tif", *options, saying=words)


def test_inputs_that_cannot_be_read(voxkiln, stack):
    Path("folder.tif").mkdir()
    Path("empty.tif").touch()
    Path("text.tif").write_text("not a picture")
    Path("image.lif").write_text("anything")
    Path("image.vsi").write_text("anything")
    shutil.copy("in.tif", "short.tif")
    cut(Path("short.tif"), 3000)
    causes = {
        "missing.tif": "No such file",
        "folder.tif": "folder",
        "empty.tif": "is empty",
        "text.tif": "not a TIFF",
        "image.lif": "not a Leica file",
        "image.vsi": "Fiji",
        "short.tif": "cut short",
    }
    for name, cause in causes.items():
        voxkiln.fails(FAILED, "run", name, "out.tif", "--step", "median size=3", saying=[name, cause])
    voxkiln.fails(
        FAILED, "run", "in.tif", "out.tif", "--step", "subtract other=short.tif", saying="short.tif"
    )
    voxkiln.fails(FAILED, "run", "in.tif", "out.tif", "--pipeline", "missing.json", saying="missing.json")


def test_nothing_is_replaced_unasked(voxkiln, stack):
    Path("out.tif").write_text("earlier")
    voxkiln.fails(FAILED, "run", "in.tif", "out.tif", saying="--overwrite")
    voxkiln.fails(FAILED, "run", "in.tif", "new.tif", "--save-pipeline", "out.tif", saying="--overwrite")
    voxkiln("run", "in.tif", "out.tif", "--overwrite")
    assert_same(read_tiff("out.tif"), stack)


def test_an_input_is_never_replaced(voxkiln, stack):
    shutil.copy("in.tif", "other.tif")
    os.symlink("in.tif", "link.tif")
    for arguments in [
        ["in.tif", "./in.tif"],
        ["link.tif", "in.tif"],
        ["in.tif", "other.tif", "--step", "subtract other=other.tif"],
        ["in.tif", "out.tif", "--save-pipeline", "in.tif"],
    ]:
        voxkiln.fails(FAILED, "run", *arguments, "--overwrite", saying="is an input")


def test_a_missing_output_folder(voxkiln, stack):
    voxkiln.fails(FAILED, "run", "in.tif", "nowhere/out.tif", saying="no folder 'nowhere'")
    voxkiln.fails(FAILED, "run", "in.tif", "out.tif", "--save-pipeline", "nowhere/p.json", saying="nowhere")


@pytest.mark.parametrize("extension", EXTENSIONS)
def test_a_failed_write_is_reported(voxkiln, stack, extension):
    def limit_file_size():
        resource.setrlimit(resource.RLIMIT_FSIZE, (4000, 4000))

    result = voxkiln.call("run", "in.tif", "out" + extension, preexec_fn=limit_file_size)
    assert result.returncode == FAILED
    assert result.stderr.startswith(f"voxkiln: cannot write 'out{extension}'")
    assert os.listdir() == ["in.tif"]


def start_long_run(voxkiln, stop):
    """Returns once PoCL has begun to compile, which is when its own signal handlers do harm."""
    cache = voxkiln.home / "pocl"
    cache.mkdir()
    voxkiln.env["POCL_CACHE_DIR"] = str(cache)
    # Far more work than can be done before the signal arrives.
    tifffile.memmap("in.tif", shape=(256, 1024, 1024), dtype="uint16")
    arguments = ["run", "in.tif", "out.tif", "--step", "mean size=9", "--memory", "32M"]
    process = voxkiln.start(*arguments, preexec_fn=lambda: signal.signal(stop, signal.SIG_DFL))
    while process.poll() is None and not list(voxkiln.folder.glob(".voxkiln-*.part")):
        time.sleep(0.005)
    deadline = time.monotonic() + 0.5  # another driver never writes there
    while time.monotonic() < deadline and not any(name.endswith(".cl") for name in os.listdir(cache)):
        time.sleep(0.002)
    return process


@pytest.mark.parametrize("stop", [signal.SIGINT, signal.SIGTERM])
def test_an_interrupted_run_leaves_nothing(voxkiln, tmp_path, stop):
    with start_long_run(voxkiln, stop) as process:
        # Again and again, so as to meet every phase of the build.
        while process.poll() is None:
            process.send_signal(stop)
            time.sleep(0.01)
        message = process.stderr.read()
    assert (process.returncode, message) == (FAILED, "voxkiln: cancelled\n")
    assert os.listdir(tmp_path) == ["in.tif"]


def test_a_run_that_is_killed_at_a_random_moment_costs_no_file(voxkiln, tmp_path):
    old, new = noise((2, 3, 4)), noise((48, 512, 512))
    tifffile.imwrite("in.tif", new)
    arguments = ["run", "in.tif", "out.tif", "--overwrite", "--memory", "16M"]
    began = time.monotonic()
    voxkiln(*arguments)
    for delay in np.random.default_rng(0).uniform(0, time.monotonic() - began, 12):
        tifffile.imwrite("out.tif", old, photometric="minisblack")
        with voxkiln.start(*arguments) as process:
            time.sleep(delay)
            process.kill()
        left = tifffile.imread("out.tif")
        assert_same(left, old if left.shape == old.shape else new)
    voxkiln(*arguments)
    assert sorted(os.listdir(tmp_path)) == ["in.tif", "out.tif"]


def signal_while_printing(voxkiln, stop, disposition):
    """The exit status of a command that gets the signal while it waits for its reader."""
    reader, writer = os.pipe()
    fcntl.fcntl(writer, fcntl.F_SETPIPE_SZ, 4096)
    ready = {"stdout": writer, "preexec_fn": lambda: signal.signal(stop, disposition)}
    with voxkiln.start("ops", "--json", **ready) as process, open(reader, "rb", buffering=0) as output:
        os.close(writer)
        output.read(1)
        process.send_signal(stop)
        if disposition == signal.SIG_IGN:
            output.readall()
        return process.wait(timeout=60)


def test_a_command_that_writes_no_file_just_ends(voxkiln):
    assert signal_while_printing(voxkiln, signal.SIGTERM, signal.SIG_DFL) == -signal.SIGTERM


def test_nohup_is_respected(voxkiln):
    assert signal_while_printing(voxkiln, signal.SIGHUP, signal.SIG_IGN) == 0


def test_progress_shows_on_a_terminal_only(voxkiln, stack):
    quiet = voxkiln("run", "in.tif", "a.tif")
    assert (quiet.stdout, quiet.stderr) == ("", "")
    screen, terminal = pty.openpty()
    assert voxkiln.call("run", "in.tif", "b.tif", stderr=terminal).returncode == 0
    os.close(terminal)
    assert b"% Writing" in os.read(screen, 4096)
    os.close(screen)


@pytest.mark.parametrize("extension", [*EXTENSIONS, ".ome.zarr"])
def test_names_with_accents_spaces_and_capitals(voxkiln, stack, extension):
    Path("Größe 5µm").mkdir()
    name = "Größe 5µm/細胞 100%" + extension.upper()
    voxkiln("run", "in.tif", name)
    assert os.listdir("Größe 5µm") == [Path(name).name]
    assert_same(voxkiln.result(name), stack)
    assert_spacing(voxkiln.info(name)["spacing_um"], SPACING)


def test_spacing_option(voxkiln, stack):
    voxkiln("run", "in.tif", "out.tif", "--spacing", "?, 120 nm, 0.5µm")
    assert voxkiln.info("out.tif")["spacing_um"] == [None, 0.12, 0.5]


def test_a_decimal_comma_locale_changes_nothing(voxkiln, stack):
    command = ["localedef", "-i", "de_DE", "-f", "UTF-8", voxkiln.home / "de_DE.UTF-8"]
    if not shutil.which("localedef") or subprocess.run(command, capture_output=True).returncode != 0:
        pytest.skip("localedef cannot make a German locale")
    expected = voxkiln.result("in.tif", steps=["gaussian sigma=1.5"])
    voxkiln.env.update(LOCPATH=str(voxkiln.home), LC_ALL="de_DE.UTF-8")
    assert subprocess.check_output(["locale", "decimal_point"], env=voxkiln.env) == b",\n"
    for extension in [*EXTENSIONS, ".ome.zarr"]:
        voxkiln("run", "in.tif", "out" + extension, "--step", "gaussian sigma=1.5")
        assert_same(voxkiln.result("out" + extension), expected)
        assert_spacing(voxkiln.info("out" + extension)["spacing_um"], SPACING)


def test_a_saved_pipeline_gives_the_same_result(voxkiln, stack):
    write_stack("dark frame.tif", noise((6, 20, 22), seed=1))
    Path("saved").mkdir()
    steps = ["median size=3", "subtract other='dark frame.tif'"]
    first = voxkiln.result("in.tif", "--dtype", "int32", "--save-pipeline", "saved/p.json", steps=steps)
    assert first.dtype == "int32"
    assert_same(voxkiln.result("in.tif", "--pipeline", "saved/p.json"), first)
    projected = voxkiln.result("in.tif", "--pipeline", "saved/p.json", steps=["project method=max"])
    assert_same(projected, first.max(axis=2, keepdims=True))


@pytest.mark.parametrize("text", ["", "{", "[]", '{"version": 99, "steps": []}'])
def test_bad_pipeline_files(voxkiln, stack, text):
    Path("p.json").write_text(text)
    voxkiln.fails(BAD_USAGE, "run", "in.tif", "out.tif", "--pipeline", "p.json", saying="p.json")


@pytest.mark.parametrize("extension", [".tif", ".ome.zarr"])
def test_an_export_gives_back_its_pipeline(voxkiln, stack, extension):
    dark = write_stack("dark frame.tif", noise((6, 20, 22), seed=1))
    voxkiln("run", "in.tif", "made" + extension, "--step", "subtract other='dark frame.tif'")
    assert voxkiln.info("made" + extension)["has_pipeline"]
    assert "Pipeline" in voxkiln("info", "made" + extension).stdout
    voxkiln.folder /= "elsewhere"
    voxkiln.folder.mkdir()
    assert_same(
        voxkiln.result("../in.tif", "--pipeline", "../made" + extension), stack.astype("float32") - dark
    )


def test_a_stack_without_a_pipeline(voxkiln, stack):
    assert not voxkiln.info("in.tif")["has_pipeline"]
    voxkiln.fails(BAD_USAGE, "run", "in.tif", "out.tif", "--pipeline", "in.tif", saying="records no steps")


def test_custom_code_in_an_export_needs_permission(voxkiln, stack):
    voxkiln("run", "in.tif", "made.zarr")
    attributes = json.loads(Path("made.zarr/.zattrs").read_text())
    attributes["voxkiln"]["provenance"]["pipeline"]["steps"] = [
        {"op": "custom", "params": {"file": "step.cl"}}
    ]
    Path("made.zarr/.zattrs").write_text(json.dumps(attributes))
    voxkiln.fails(
        BAD_USAGE, "run", "in.tif", "out.tif", "--pipeline", "made.zarr", saying="--allow-custom-kernels"
    )


def test_a_preset(voxkiln):
    voxels = write_stack("in.tif", noise((6, 20, 22)), (1, 1, 1))
    expected = ndimage.gaussian_filter(ndimage.median_filter(voxels[0, 0], 3).astype(float), 1)
    assert_close(voxkiln.result("in.tif", "--pipeline", "smooth")[0, 0], expected, voxels)
    voxkiln("batch", "in.tif", "out", "--pipeline", "smooth")
    assert_close(read_tiff("out/in.tif")[0, 0], expected, voxels)
    voxkiln.fails(
        BAD_USAGE, "run", "in.tif", "out.tif", "--pipeline", "smoth", saying="did you mean 'smooth'"
    )


@pytest.mark.skipif(not HAS_ITK, reason="built without ITK")
def test_a_format_that_is_not_compressed_says_so(voxkiln, stack):
    assert "does not compress" in voxkiln("run", "in.tif", "out.mrc", "--compress").stderr
