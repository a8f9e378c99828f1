"""The plugin in a real napari, under Xvfb. VOXKILN_TEST_SCREENSHOT=FILE saves a picture of the window."""

import csv
import fnmatch
import importlib.util
import os
import threading
import time
from pathlib import Path

import numpy as np
import pytest
import voxkiln
from module_support import PATIENCE, ROOT, SPACING, assert_close, assert_same, command, noise, write_stack
from scipy import ndimage

if importlib.util.find_spec("napari") is None or "DISPLAY" not in os.environ:
    pytest.skip(
        "needs a display, such as xvfb-run gives, and tests/python/requirements.txt", allow_module_level=True
    )

STACK = noise((7, 12, 18))


@pytest.fixture(scope="module")
def napari_viewer(tmp_path_factory):
    # The build tree is not installed, so this stands for what pip records of pyproject.toml.
    site = tmp_path_factory.mktemp("site")
    record = site / f"voxkiln-{voxkiln.__version__}.dist-info"
    record.mkdir()
    entry = (
        (ROOT / "pyproject.toml").read_text().partition('entry-points."napari.manifest"]\n')[2].split("\n")[0]
    )
    (record / "METADATA").write_text(
        f"Metadata-Version: 2.1\nName: voxkiln\nVersion: {voxkiln.__version__}\n"
    )
    (record / "entry_points.txt").write_text("[napari.manifest]\n" + entry.replace('"', ""))
    with pytest.MonkeyPatch.context() as patch:
        patch.syspath_prepend(site)
        patch.setenv("QT_QPA_PLATFORM", "xcb")
        patch.setenv("NAPARI_CONFIG", str(site / "settings.yaml"))
        patch.setenv("NUMBA_DISABLE_JIT", "1")  # compiling napari's colour maps takes longer than the tests
        patch.delenv("WAYLAND_DISPLAY", raising=False)
        import napari

        viewer = napari.Viewer()
        yield viewer
        viewer.close()


@pytest.fixture
def viewer(napari_viewer):
    yield napari_viewer
    napari_viewer.layers.clear()


@pytest.fixture
def widget(viewer):
    dock, widget = viewer.window.add_plugin_dock_widget("voxkiln", "Filter")
    yield widget
    viewer.window.remove_dock_widget(dock)


def run_events_until(condition):
    from qtpy.QtWidgets import QApplication

    deadline = time.monotonic() + PATIENCE
    while not condition():
        assert time.monotonic() < deadline
        QApplication.processEvents()
        time.sleep(0.01)


def choose(widget, operation, **settings):
    widget.operation.setCurrentIndex(widget.operation.findData(operation) if operation else 0)
    for name, text in settings.items():
        field = widget.form.fields[name]
        (field.setCurrentText if hasattr(field, "setCurrentText") else field.setText)(text)


def apply(widget, operation, **settings):
    choose(widget, operation, **settings)
    widget.button.click()
    run_events_until(lambda: widget.button.text() == "Apply")
    return widget.message.text()


def test_the_manifest_names_every_format(viewer):
    import npe2

    (reader,) = npe2.PluginManager.instance().get_manifest("voxkiln").contributions.readers
    for extension in sum(voxkiln._core.readable_extensions(), []):
        assert any(fnmatch.fnmatch("a" + extension, pattern) for pattern in reader.filename_patterns), (
            extension
        )


def test_the_reader_makes_a_lazy_layer_of_each_channel(viewer):
    channels = {"Name": ["DAPI", "GFP"], "Color": [0x0000FFFF, 0x00FF00FF]}
    voxels = write_stack("cells.ome.tif", noise((3, 2, 4, 9, 11)), Channel=channels)
    layers = viewer.open("cells.ome.tif", plugin="voxkiln")
    assert [layer.name for layer in layers] == ["cells DAPI", "cells GFP"]
    for channel, layer in enumerate(layers):
        assert not isinstance(layer.data, np.ndarray)
        assert_same(np.asarray(layer.data), voxels[:, channel])
        assert tuple(layer.scale) == (1, *SPACING)
        assert [str(unit) for unit in layer.units] == ["pixel"] + ["micrometer"] * 3
    assert [layer.colormap.colors[-1].tolist() for layer in layers] == [[0, 0, 1, 1], [0, 1, 0, 1]]


def test_the_reader_keeps_levels_and_labels(viewer, widget):
    voxels = noise((2, 300, 310))
    voxkiln.save("big.ome.zarr", voxels, spacing=SPACING)
    voxkiln.save("mask.ome.zarr", voxkiln.Stack(voxels // 30000, labels=True))
    (big,), (mask,) = (viewer.open(name, plugin="voxkiln") for name in ["big.ome.zarr", "mask.ome.zarr"])
    assert [level.shape for level in big.data] == [(2, 300, 310), (2, 150, 155)]
    assert type(mask).__name__ == "Labels"
    widget.layer.setCurrentText("big")
    assert apply(widget, "maximum") == ""
    assert_same(viewer.layers["big maximum"].data, ndimage.maximum_filter(voxels, 3))


@pytest.mark.filterwarnings("ignore:Non-orthogonal slicing")
@pytest.mark.parametrize(
    "turn", [np.eye(3), np.diag([1, -1, -1]), [[1, 0, 0], [0, 0.6, -0.8], [0, 0.8, 0.6]]]
)
def test_layers_lie_where_and_when_the_file_says(viewer, widget, turn):
    known = {
        "origin": (10, -20, 30),
        "direction": turn,
        "interval": 90,
        "content": {1: "mask"},
        "na": [1, 0.5],
    }
    voxkiln.save("in.ome.zarr", voxkiln.Stack(noise((3, 2, 4, 9, 11)) % 2, spacing=SPACING, **known))
    layers = viewer.open("in.ome.zarr", plugin="voxkiln")
    assert [type(layer).__name__ for layer in layers] == ["Image", "Labels"]
    expected = [180, *(known["origin"] + turn @ np.multiply((1, 2, 3), SPACING))]
    for layer in layers:
        np.testing.assert_allclose(layer.data_to_world((2, 1, 2, 3)), expected)
        assert str(layer.units[0]) == "second"
    widget.layer.setCurrentText("in 1")
    assert apply(widget, "crop", box="1:,2:,3:") == ""
    np.testing.assert_allclose(viewer.layers[-1].data_to_world((2, 0, 0, 0)), expected)
    stack = voxkiln.napari._layers.Snapshot.of(viewer.layers[-1], "TZYX").stack()
    assert (stack.spacing, stack.interval, stack.optics[0].na) == (SPACING, 90, 0.5)


def test_a_scale_in_seconds_or_in_no_known_unit_is_no_voxel_size(viewer, widget):
    voxkiln.save("lapse.ome.tif", voxkiln.Stack(noise((3, 4, 9, 11)), axes="TZYX", interval=90))
    header = "NRRD0004\ntype: uint8\ndimension: 3\nsizes: 5 4 3\nspacings: 2 3 4\nencoding: raw\n\n"
    Path("bare.nrrd").write_bytes(header.encode() + bytes(range(60)))
    for name, scale in [("lapse.ome.tif", (90, 1, 1, 1)), ("bare.nrrd", (4, 3, 2))]:
        viewer.layers.clear()
        (layer,) = viewer.open(name, plugin="voxkiln")
        assert tuple(layer.scale) == scale
        assert "set the layer's scale" in apply(widget, "gaussian", sigma="1um")
    layer.scale = SPACING
    assert apply(widget, "gaussian", sigma="1um") == ""


def test_a_result_may_have_other_channels(viewer, widget):
    source = viewer.add_image(STACK, name="cells", scale=SPACING, translate=(5, 6, 7), rotate=30)
    assert apply(widget, "merge_channels", other="cells") == ""
    assert_same(viewer.layers[-1].data, np.stack([STACK, STACK]))
    np.testing.assert_allclose(
        viewer.layers[-1].data_to_world((0, 1, 2, 3))[1:], source.data_to_world((1, 2, 3))
    )
    viewer.layers.clear()
    colour = noise((9, 11, 3))
    viewer.add_image(colour, rgb=True)
    assert apply(widget, "select_channels", keep="2") == ""
    assert_same(viewer.layers[-1].data, colour[np.newaxis, ..., 2])


def test_an_operation_runs_off_the_ui_thread_and_keeps_the_scale(viewer, widget):
    read_by = []

    class Watched:
        shape, dtype, ndim, size = STACK.shape, STACK.dtype, STACK.ndim, STACK.size

        def __getitem__(self, key):
            return STACK[key]

        def __array__(self, dtype=None, copy=None):
            read_by.append(threading.current_thread())
            return STACK

    options = {"scale": (2000, 500, 250), "units": "nm", "translate": (5, 6, 7), "colormap": "green"}
    source = viewer.add_image(Watched(), name="cells", contrast_limits=(0, 65535), **options)
    read_by.clear()
    assert apply(widget, "gaussian", sigma="1um") == ""
    assert len(read_by) == 1
    assert read_by[0] is not threading.main_thread()
    result = viewer.layers["cells gaussian"]
    assert_close(result.data, ndimage.gaussian_filter(STACK * 1.0, (0.5, 2, 4)), STACK)
    assert (result.units, result.colormap.name) == (source.units, "green")
    assert [tuple(result.scale), tuple(result.translate)] == [options["scale"], options["translate"]]


def test_a_result_on_another_grid_lies_in_the_same_place(viewer, widget):
    source = viewer.add_image(STACK, name="cells", scale=SPACING, translate=(5, 6, 7), rotate=30)
    assert apply(widget, "crop", box="1:5,2:9,3:") == ""
    np.testing.assert_allclose(viewer.layers[-1].data_to_world((0, 0, 0)), source.data_to_world((1, 2, 3)))
    assert apply(widget, "bin", size="1,2,3") == ""
    np.testing.assert_allclose(viewer.layers[-1].data_to_world((1, 1, 1)), source.data_to_world((1, 2.5, 4)))


def test_time_lapses_and_colour_images(viewer, widget):
    lapse = noise((3, 4, 9, 11))
    viewer.add_image(lapse, name="lapse")
    assert widget.axes.text() == "TZYX"
    apply(widget, "maximum")
    assert_same(viewer.layers[-1].data, ndimage.maximum_filter(lapse, (1, 3, 3, 3)))
    viewer.layers.clear()
    colour = noise((9, 11, 3))
    viewer.add_image(colour, name="photo", rgb=True)
    apply(widget, "maximum")
    assert viewer.layers[-1].rgb
    assert_same(viewer.layers[-1].data, ndimage.maximum_filter(colour, (3, 3, 1)))


def test_a_saved_pipeline_and_then_a_table(viewer, widget):
    viewer.add_image(STACK, name="cells", scale=SPACING)
    voxkiln.Pipeline(["threshold value=50000", "label"]).save("objects.json")
    widget.pipeline_file.setText("objects.json")
    assert apply(widget, None) == ""
    expected, count = ndimage.label(STACK > 50000)
    labels = viewer.layers["cells objects"]
    assert (type(labels).__name__, tuple(labels.scale)) == ("Labels", SPACING)
    np.testing.assert_array_equal(labels.data, expected)

    widget.layer.setCurrentText("cells objects")
    assert apply(widget, "measure", intensity="cells") == ""
    assert widget.table.isVisible()
    assert widget.table.view.model().rowCount() == count
    widget.table.save("objects.csv")
    with open("objects.csv", newline="") as file:
        means = [float(row["mean"]) for row in csv.DictReader(file)]
    np.testing.assert_allclose(means, ndimage.mean(STACK, expected, range(1, count + 1)))


def test_mistakes_are_told_in_the_widget(viewer, widget):
    assert "open an image first" in apply(widget, "median")
    viewer.add_image(STACK)
    assert "expected a finite number" in apply(widget, "gaussian", sigma="wide")
    assert "set the layer's scale" in apply(widget, "gaussian", sigma="1um")
    voxkiln.Pipeline().then("custom").save("custom.json")
    widget.pipeline_file.setText("custom.json")
    assert "custom OpenCL code" in apply(widget, None)
    widget.axes.setText("YX")
    assert "each of the array's 3 axes" in apply(widget, "median")
    assert len(viewer.layers) == 1


def test_cancel(viewer, widget):
    endless = np.broadcast_to(np.uint16(1), (20000, 64, 64))
    viewer.add_image(endless, contrast_limits=(0, 2))
    choose(widget, "median", size="31")
    widget.button.click()
    assert widget.button.text() == "Cancel"
    widget.button.click()
    run_events_until(lambda: widget.button.text() == "Apply")
    assert (widget.message.text(), len(viewer.layers)) == ("Cancelled.", 1)


def test_every_operation_has_a_form(viewer, widget):
    for name in voxkiln.operations.__all__:
        choose(widget, name)
        assert (widget.form.operation.name, widget.form.settings()) == (name, {})
    choose(widget, "threshold", method="local", offset="3")
    assert widget.form.settings() == {"method": "local", "offset": "3"}
    choose(widget, "threshold", value="5")
    assert widget.form.settings() == {"value": "5"}


@pytest.mark.skipif("VOXKILN_TEST_SCREENSHOT" not in os.environ, reason="only on request")
def test_a_picture_of_the_window(viewer, widget):
    command("sample", "sample.ome.tif")
    viewer.window.resize(1280, 760)
    viewer.open("sample.ome.tif", plugin="voxkiln")
    assert apply(widget, "gaussian", sigma="0.4um") == ""
    viewer.window.screenshot(Path(os.environ["VOXKILN_TEST_SCREENSHOT"]), flash=False)
