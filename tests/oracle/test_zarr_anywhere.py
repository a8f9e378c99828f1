"""OME-Zarr in a ZIP archive and on a server, version 0.5 with shards, and labels inside their image."""

import http.server
import json
import re
import shutil
import threading
import zipfile
from pathlib import Path

import numpy as np
import pytest
import zarr
from support import BAD_USAGE, FAILED, SPACING, assert_same, assert_spacing, from_pypi, noise, write_stack

VOXELS = noise((1, 2, 20, 300, 1100), "uint8")


class Handler(http.server.BaseHTTPRequestHandler):
    protocol_version = "HTTP/1.1"

    def do_GET(self):
        server, name = self.server, self.path.partition("?")[0][1:]
        server.asked.append(self.path)
        status = server.status_for(name) or (200 if Path(name).is_file() else 404)
        body = Path(name).read_bytes() if status in (200, "cut") else b"sorry"
        wanted = re.fullmatch(r"bytes=(\d*)-(\d+)", self.headers.get("Range", ""))
        if status == 200 and wanted and server.knows_ranges:
            status, body = (
                206,
                body[int(wanted[1]) : int(wanted[2]) + 1] if wanted[1] else body[-int(wanted[2]) :],
            )
        self.send_response(200 if status == "cut" else status)
        self.send_header("Content-Length", str(len(body) + (status == "cut")))
        if status == 302:
            self.send_header("Location", server.address + "elsewhere")
        self.end_headers()
        self.close_connection = status == "cut"
        server.sent += len(body)
        self.wfile.write(body)

    def log_message(self, *_):
        pass


@pytest.fixture
def server(voxkiln):
    """Serves the test's folder on the loopback address."""
    voxkiln.env["no_proxy"] = "127.0.0.1"
    with http.server.ThreadingHTTPServer(("127.0.0.1", 0), Handler) as own:
        own.address = f"http://127.0.0.1:{own.server_port}/"
        own.asked, own.sent, own.knows_ranges, own.status_for = [], 0, True, lambda _: None
        own.handle_error = lambda *_: None
        threading.Thread(target=own.serve_forever, args=(0.02,), daemon=True).start()
        yield own
        own.shutdown()


def write_store(voxkiln, *options):
    write_stack("in.tif", VOXELS, SPACING)
    voxkiln("run", "in.tif", "a.ome.zarr", *options)


def plain_store():
    """Its first chunk has no file."""
    voxels = noise((4, 6, 8))
    voxels[0] = 7
    zarr.array(voxels, store="a.zarr", chunks=(1, 6, 8), fill_value=7)
    Path("a.zarr/0.0.0").unlink()
    return voxels[None, None]


def test_version_5_with_shards(voxkiln):
    write_store(voxkiln, "--sharded")
    assert_same(from_pypi("import zarr; result = zarr.open('a.ome.zarr', mode='r')['0'][...]"), VOXELS)
    assert_same(voxkiln.result("a.ome.zarr"), VOXELS)
    assert_spacing(voxkiln.info("a.ome.zarr")["spacing_um"], SPACING)
    assert json.loads(Path("a.ome.zarr/zarr.json").read_text())["attributes"]["ome"]["version"] == "0.5"
    assert sum(path.is_file() for path in Path("a.ome.zarr/0").rglob("*")) == 1 + 2 * 2
    for part in ("2/2", "1/2", "2/2"):
        voxkiln("run", "in.tif", "parts.ome.zarr", "--sharded", "--part", part)
    assert_same(voxkiln.result("parts.ome.zarr"), VOXELS)


@pytest.mark.parametrize(
    ("options", "compression", "top"),
    [
        ((), zipfile.ZIP_STORED, ""),
        (("--sharded",), zipfile.ZIP_STORED, "a.ome.zarr/"),
        (("--sharded",), zipfile.ZIP_DEFLATED, ""),
    ],
)
def test_a_zipped_store(voxkiln, options, compression, top):
    write_store(voxkiln, *options)
    with zipfile.ZipFile("a.zip", "w", compression, compresslevel=1) as archive:
        for path in Path("a.ome.zarr").rglob("*"):
            archive.write(path, top + str(path.relative_to("a.ome.zarr")))
    shutil.rmtree("a.ome.zarr")
    assert_same(voxkiln.result("a.zip", "--crop", "3:,200:,900:"), VOXELS[..., 3:, 200:, 900:])
    assert len(voxkiln.info("a.zip")["levels"]) > 1


@pytest.mark.parametrize(
    ("options", "knows_ranges"), [((), True), (("--sharded",), True), (("--sharded",), False)]
)
def test_only_the_needed_chunks_are_fetched(voxkiln, server, options, knows_ranges):
    write_store(voxkiln, *options)
    server.knows_ranges = knows_ranges
    address = server.address + "a.ome.zarr/?token=1"
    assert_same(voxkiln.result(address, "--crop", "17:,260:,300:400"), VOXELS[..., 17:, 260:, 300:400])
    assert server.sent < VOXELS.nbytes / 50 or not knows_ranges
    assert all(path.endswith("?token=1") for path in server.asked)
    assert_same(voxkiln.result(address), VOXELS)


def test_chunks_are_fetched_several_at_once(voxkiln, server):
    voxels, together = plain_store(), threading.Barrier(3, timeout=10)
    server.status_for = lambda name: together.wait() * 0 if re.search(r"/[123]\.0\.0", name) else None
    assert_same(voxkiln.result(server.address + "a.zarr"), voxels)
    assert not together.broken


@pytest.mark.parametrize(
    ("status", "words"),
    [(500, "error 500"), (403, "refuses access"), ("cut", "request failed"), (302, "refers to")],
)
def test_a_failed_request_is_not_a_missing_chunk(voxkiln, server, status, words):
    plain_store()
    server.status_for = lambda name: status if name.endswith("2.0.0") else None
    voxkiln.fails(FAILED, "run", server.address + "a.zarr", "out.tif", saying=["2.0.0", words])
    assert "/elsewhere" not in server.asked


@pytest.mark.parametrize("status", [503, 429, "cut"])
def test_a_request_is_tried_again(voxkiln, server, status):
    voxels = plain_store()
    server.status_for = lambda name: (
        status if name.endswith("2.0.0") and server.asked.count("/" + name) < 3 else None
    )
    assert_same(voxkiln.result(server.address + "a.zarr"), voxels)


def test_a_password_is_in_no_message(voxkiln, server):
    said = voxkiln.call("info", server.address.replace("//", "//me:secret@") + "none.zarr?key=secret").stderr
    assert "no Zarr group" in said
    assert "secret" not in said


def test_no_address_in_a_file_or_a_step_is_fetched(voxkiln, server):
    write_stack("in.tif", plain_store())
    address = server.address + "a.zarr"
    steps = [{"op": "subtract", "params": {"other": address}}]
    Path("p.json").write_text(json.dumps({"format": "voxkiln-pipeline", "version": 2, "steps": steps}))
    zarr.open_group("b.zarr").attrs["multiscales"] = [{"axes": list("zyx"), "datasets": [{"path": address}]}]
    for arguments in [
        ("in.tif", "--pipeline", "p.json"),
        ("in.tif", "--step", f"subtract other={address}"),
        ("b.zarr",),
    ]:
        assert (
            voxkiln.call("run", arguments[0], "out.tif", *arguments[1:], "--allow-outside-files").returncode
            != 0
        )
    assert server.asked == []
    for path in (address, "../a.zarr"):
        zarr.open_group("b.zarr").attrs["multiscales"] = [{"axes": list("zyx"), "datasets": [{"path": path}]}]
        voxkiln.fails(FAILED, "info", server.address + "b.zarr", "--allow-outside-files", saying="never read")
    assert not any("a.zarr" in path for path in server.asked)


@pytest.mark.parametrize("options", [(), ("--sharded",)])
def test_labels_go_inside_their_image(voxkiln, options):
    write_store(voxkiln, *options)
    for name, value in [("bright", 200), ("brighter", 250)]:
        voxkiln("run", "a.ome.zarr", f"a.ome.zarr/labels/{name}", "--step", f"threshold value={value}")
    listed = "a = zarr.open('a.ome.zarr/labels', mode='r').attrs; result = a.get('ome', a)['labels']"
    assert list(from_pypi("import zarr; " + listed)) == ["bright", "brighter"]
    expected = (VOXELS > 250).astype("uint8")
    assert_same(
        from_pypi("import zarr; result = zarr.open('a.ome.zarr', mode='r')['labels/brighter/0'][...]"),
        expected,
    )
    assert_same(voxkiln.result("a.ome.zarr", "--series", 2), expected)
    assert_same(voxkiln.result("a.ome.zarr"), VOXELS)
    voxkiln.fails(BAD_USAGE, "run", "a.ome.zarr", "a.ome.zarr/labels/copy", saying="only labels and masks")
    part = ("--step", "threshold value=9", "--crop", "0:2,:,:")
    voxkiln.fails(BAD_USAGE, "run", "a.ome.zarr", "a.ome.zarr/labels/part", *part, saying="that image has")
    voxkiln("batch", "a.ome.zarr", "out", "--format", ".tif")
    assert [path.name for path in Path("out").glob("*.tif")] == ["a.tif"]
    voxkiln.fails(
        FAILED, "run", "a.ome.zarr", "a.ome.zarr/labels/bright", "--series", 1, "--overwrite", saying="input"
    )


def test_version_6_and_16_bit_floats(voxkiln):
    voxels = noise((4, 6, 8), "float16")
    zarr.array(voxels, store="a.zarr/0")
    axes = [{"name": name, "type": "space", "unit": "nanometer"} for name in "zyx"]
    steps = [
        {"type": "scale", "scale": [2000, 500, 250]},
        {"type": "translation", "translation": [0, 1000, 0]},
    ]
    dataset = {
        "path": "0",
        "coordinateTransformations": [
            {"type": "sequence", "transformations": steps, "output": {"name": "own"}}
        ],
    }
    systems = [{"name": "other", "axes": []}, {"name": "own", "axes": axes}]
    zarr.open_group("a.zarr").attrs["ome"] = {
        "version": "0.6",
        "multiscales": [{"coordinateSystems": systems, "datasets": [dataset]}],
    }
    assert_same(voxkiln.result("a.zarr"), voxels[None, None].astype(np.float32))
    info = voxkiln.info("a.zarr")
    assert (info["spacing_um"], info["origin_um"]) == (list(SPACING), [0, 1, 0])
