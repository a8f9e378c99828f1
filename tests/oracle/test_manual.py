"""The manual's commands, typed into a shell from the top of each page to its end, as a reader would."""

import http.server
import re
import shlex
import subprocess
import threading
from pathlib import Path

import numpy as np
import pytest
from aligning import rows_of, shifts_in
from manual_inputs import WRITERS, earlier_export
from scipy import ndimage
from support import BINARY, ROOT, assert_same, offer_two_devices, read_tiff

DOCS = ROOT / "docs"
# A page shows these files, and its commands then name them.
SHOWN_FILES = {"c": "slope.cl", "text": "drift.csv"}


def blocks_of(page):
    return re.findall(r"^```(\w*)\n(.*?)^```", (DOCS / page).read_text("utf-8"), re.DOTALL | re.MULTILINE)


def commands_of(page):
    # tests/python/test_parts.py runs the script for SLURM, and test_devices.py the long self-test.
    scripts = [text for language, text in blocks_of(page) if language == "sh" and "#SBATCH" not in text]
    lines = "".join(scripts).replace("\\\n", "").splitlines()
    return [line for line in lines if re.match("mkdir |voxkiln (?!selftest)", line)]


PAGES = [
    page for page in sorted(str(path.relative_to(DOCS)) for path in DOCS.rglob("*.md")) if commands_of(page)
]


def output_of(command):
    words = shlex.split(command, comments=True)
    place = {"sample": 2, "generate": 2, "run": 3, "render": 3, "batch": 3, "resolve": 3}.get(words[1])
    return place and Path(words[place])


def provide_inputs(command, voxkiln):
    writers = {**WRITERS, "monday-filtered.tif": lambda path: earlier_export(path, voxkiln)}
    for name, write in writers.items():
        is_named = re.search(rf"[\s\"=/]{re.escape(name)}", command)
        if is_named and Path(name) != output_of(command) and not Path(name).exists():
            write(name)


def assert_shows_something(output):
    assert output.exists()
    if output.suffix == ".csv":
        assert rows_of(output)
    elif output.suffix == ".tif":
        voxels = read_tiff(output)
        assert np.isfinite(voxels).all()
        assert voxels.min() < voxels.max()


@pytest.fixture
def follow(voxkiln):
    """Runs the commands of a page. What it fetches from the web comes from the test's own folder."""
    voxkiln.env.update(PATH=f"{BINARY.parent}:{voxkiln.env['PATH']}", no_proxy="127.0.0.1")
    server = http.server.ThreadingHTTPServer(("127.0.0.1", 0), http.server.SimpleHTTPRequestHandler)
    threading.Thread(target=server.serve_forever, args=(0.02,), daemon=True).start()

    def type_in(command):
        return subprocess.run(command, shell=True, env=voxkiln.env, capture_output=True, text=True)

    def run(page):
        for language, text in blocks_of(page):
            if language in SHOWN_FILES:
                Path(SHOWN_FILES[language]).write_text(text)
        for command in commands_of(page):
            command = re.sub(r"https?://\S*/", f"http://127.0.0.1:{server.server_port}/", command)
            command = command.replace(" /data/", " ")
            # A movie of the default size would take a CPU most of a minute.
            command = command.replace(".mp4 ", ".mp4 --size 128 ")
            if "--device 0,1" in command:
                offer_two_devices(voxkiln)
            provide_inputs(command, voxkiln)
            part = re.search(r"--part 1/(\d+) +# and 2 to", command)
            for number in range(1, int(part[1]) + 1 if part else 2):
                done = type_in(command.replace("--part 1/", f"--part {number}/"))
                assert done.returncode == 0, f"{command}\n{done.stderr}"
            if output_of(command) and "--part" not in command:
                assert_shows_something(output_of(command))

    with server:
        yield run
        server.shutdown()


@pytest.mark.parametrize("page", [page for page in PAGES if page != "how-to/aligning.md"])
def test_each_command_works_and_its_result_shows_something(follow, page):
    follow(page)


def test_the_examples_of_lining_up_undo_what_they_did(follow):
    follow("how-to/aligning.md")
    np.testing.assert_allclose(shifts_in(rows_of("drift.csv")), np.outer(range(3), [0, 4, 6]), atol=0.05)
    cells = read_tiff("cells.tif")
    assert_same(read_tiff("mosaic.ome.tif"), cells)
    assert_same(read_tiff("by-grid.ome.tif"), cells)
    middle = np.s_[0, -1, 10:-10, 64:-64, 64:-64]
    for name in ("aligned.ome.tif", "back.ome.tif"):
        # Two interpolations have blurred the noise.
        smooth = [ndimage.gaussian_filter(each[middle].astype(float), 1) for each in (cells, read_tiff(name))]
        assert np.corrcoef(smooth[0].ravel(), smooth[1].ravel())[0, 1] > 0.99
