"""The functions of the operations, on NumPy arrays and on device arrays."""

import ast
import gc
import inspect
import json
import pickle
from pathlib import Path

import numpy as np
import pytest
import voxkiln
from module_support import SPACING, assert_close, assert_same, command, noise
from scipy import ndimage

STACK = noise((7, 12, 19))


def test_every_operation_has_a_function_a_docstring_and_a_stub():
    tree = ast.parse(Path(voxkiln.__file__).with_name("operations.pyi").read_text())
    stubs = {node.name: node.args for node in tree.body if isinstance(node, ast.FunctionDef)}
    listed = json.loads(command("ops", "--json"))
    assert [operation["name"] for operation in listed] == voxkiln.operations.__all__ == list(stubs)
    for operation in listed:
        function = getattr(voxkiln, operation["name"])
        parameters = inspect.signature(function).parameters
        stub = stubs[operation["name"]]
        assert [each.arg for each in stub.args + stub.kwonlyargs] == list(parameters)
        text = " ".join(function.__doc__.split())
        assert operation["help"] in text
        for parameter in operation["params"]:
            assert parameter["help"] in text
            assert (parameters[parameter["name"]].default is inspect.Parameter.empty) == parameter["required"]
        assert pickle.loads(pickle.dumps(function)) is function
    assert inspect.signature(voxkiln.gaussian).parameters["truncate"].default == 4


def read_only(array):
    array = array.copy()
    array.flags.writeable = False
    return array


def unaligned(array):
    return np.frombuffer(b"\0" + array.tobytes(), array.dtype, offset=1).reshape(array.shape)


LAYOUTS = {
    "fortran": np.asfortranarray,
    "backwards": lambda array: array[::-1, ::-2, ::-3],
    "cut": lambda array: array[1:, 2:9, 3:],
    "repeated": lambda array: np.broadcast_to(array[:1, :, :1], array.shape),
    "swapped": lambda array: array.astype(array.dtype.newbyteorder()),
    "read-only": read_only,
    "unaligned": unaligned,
    "field": lambda array: np.rec.fromarrays([np.zeros(array.shape, "u1"), array])["f1"],
}


@pytest.mark.parametrize("layout", LAYOUTS)
def test_any_strides_and_byte_order(layout):
    array = LAYOUTS[layout](STACK)
    assert_same(voxkiln.median(array, size=3), ndimage.median_filter(array.astype("uint16"), 3))
    for dtype in ["uint8", "int32", "float64", "complex64"]:
        other = LAYOUTS[layout]((STACK * (1 + 2j if dtype == "complex64" else 1)).astype(dtype))
        assert_same(voxkiln.to_device(other).get(), other)


def test_arrays_have_the_last_axes_of_tczyx():
    five = noise((2, 3, 4, 9, 11))
    for array in [five, five[0], five[0, 0], five[0, 0, 0], five[0, 0, 0, 0]]:
        size = [1, 1, 3, 3, 3][-array.ndim :]
        assert_same(voxkiln.maximum(array, 3), ndimage.maximum_filter(array, size))
    plane = five[0, 0, 0]
    assert_same(voxkiln.maximum(plane, size=(2, 5)), ndimage.maximum_filter(plane, (2, 5)))
    assert_close(voxkiln.gaussian(plane, (1, 2)), ndimage.gaussian_filter(plane * 1.0, (1, 2)), plane)
    assert voxkiln.project(STACK).shape == (1, 12, 19)


def test_named_axes_and_values_by_channel():
    colour = noise((9, 11, 3))
    result = voxkiln.maximum(voxkiln.Stack(colour, axes="YXC"), size={0: 5, None: 2})
    assert_same(result[..., 0], ndimage.maximum_filter(colour[..., 0], 5))
    assert_same(result[..., 1:], ndimage.maximum_filter(colour[..., 1:], (2, 2, 1)))


def test_lengths_in_micrometres():
    expected = ndimage.gaussian_filter(STACK * 1.0, (0.5, 2, 4))
    assert_close(voxkiln.gaussian(STACK, sigma="1um", spacing=SPACING), expected, STACK)
    assert_close(voxkiln.gaussian(STACK, sigma=(0.5, 2, "1um"), spacing=SPACING), expected, STACK)
    with pytest.raises(
        voxkiln.UsageError, match=r"voxel size along z is unknown; set the voxel size with spacing="
    ):
        voxkiln.gaussian(STACK, sigma="1um")


def test_types_that_the_library_lacks():
    expected = ndimage.maximum_filter(STACK, 3)
    assert_same(voxkiln.maximum(STACK > 60000), (expected > 60000).astype("uint8"))
    assert_same(voxkiln.maximum((STACK // 64).astype("float16")), (expected // 64).astype("float32"))
    assert_same(voxkiln.maximum(STACK.tolist()), expected.astype("int32"))
    with pytest.raises(voxkiln.UsageError, match="does not take the int64 voxels"):
        voxkiln.maximum(STACK.astype("int64") << 20)
    with pytest.warns(voxkiln.Notice, match="complex64"):
        assert voxkiln.to_device(STACK * 1j).dtype == np.complex64


def test_arrays_as_further_inputs():
    kernel = noise((3, 2, 5), "float32") / 100
    expected = ndimage.convolve(STACK * 1.0, kernel)
    assert_close(voxkiln.convolve(STACK, kernel, method="direct"), expected, STACK * np.abs(kernel).sum())


def test_tables_and_generators():
    table = voxkiln.statistics(np.stack([STACK, STACK // 2]))
    assert table["c"].tolist() == [0, 1]
    assert table["sum"].tolist() == [STACK.sum(), (STACK // 2).sum()]
    assert voxkiln.gaussian_noise(shape=(5, 6)).shape == (5, 6)
    assert voxkiln.gaussian_noise(shape=(1, 5, 6)).shape == (1, 5, 6)
    assert_same(voxkiln.gaussian_noise(mean=STACK, sigma=0), STACK.astype("float32"))


def test_a_changed_array_is_measured_anew():
    array = np.array([[1, 1, 9, 9]], "uint16")
    assert voxkiln.threshold(array).tolist() == [[0, 0, 1, 1]]
    array += 100
    assert voxkiln.threshold(array).tolist() == [[0, 0, 1, 1]]


def test_notices_are_warnings_of_the_caller():
    for array in [STACK, voxkiln.to_device(STACK)]:
        with pytest.warns(voxkiln.Notice, match="outside the range of uint8 were clipped") as caught:
            assert_same(np.asarray(voxkiln.convert(array, np.uint8)), STACK.clip(0, 255).astype("uint8"))
        assert caught[0].filename == __file__


@pytest.mark.parametrize(
    ("error", "words", "call"),
    [
        (ValueError, "gaussian: sigma=-1.*out of range", lambda: voxkiln.gaussian(STACK, -1)),
        (ValueError, "did you mean 'reflect'", lambda: voxkiln.gaussian(STACK, mode="reflec")),
        (ValueError, "one for each of z, y, x", lambda: voxkiln.gaussian(STACK, (1, 2))),
        (ValueError, "finite", lambda: voxkiln.gaussian(STACK, np.nan)),
        (ValueError, "no voxels", lambda: voxkiln.gaussian(np.zeros((0, 3)))),
        (ValueError, "0 axes", lambda: voxkiln.gaussian(np.float32(1))),
        (ValueError, "6 axes", lambda: voxkiln.gaussian(np.zeros([1] * 6))),
        (ValueError, "axes='ZZX'", lambda: voxkiln.Stack(STACK, axes="ZZX")),
        (ValueError, "spacing=", lambda: voxkiln.gaussian(STACK, spacing=(1, 0, 1))),
        (ValueError, r"names no device.*voxkiln.devices\(\)", lambda: voxkiln.gaussian(STACK, device=99)),
        (ValueError, "such as '256M'", lambda: voxkiln.Device(memory="lots")),
        (TypeError, r"gaussian\(\) got an unexpected .* 'sigm'", lambda: voxkiln.gaussian(STACK, sigm=1)),
        (TypeError, "missing .* 'kernel'", lambda: voxkiln.convolve(STACK)),
        (TypeError, "takes numbers", lambda: voxkiln.gaussian(STACK, True)),
        (TypeError, "array of numbers", lambda: voxkiln.gaussian(np.array(["a"]))),
        (TypeError, "masked", lambda: voxkiln.gaussian(np.ma.masked_less(STACK, 9000))),
        (FileNotFoundError, "absent.tif", lambda: voxkiln.gaussian("absent.tif")),
        (MemoryError, "needs", lambda: voxkiln.fft(noise((64, 99, 99)), device=voxkiln.Device(memory="1M"))),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_mistakes_raise_ordinary_exceptions(error, words, call):
    with pytest.raises(error, match=words) as caught:
        call()
    assert type(pickle.loads(pickle.dumps(caught.value))) is caught.type


def test_an_array_larger_than_the_memory_limit_is_tiled():
    array = noise((40, 200, 200))
    told = []
    result = voxkiln.median(
        array, device=voxkiln.Device(memory="2M"), progress=lambda *each: told.append(each)
    )
    assert_same(result[:, :30, :30], ndimage.median_filter(array[:, :31, :31], 3)[:, :30, :30])
    assert_same(result, voxkiln.median(array))
    assert told[-1] == ("Done", 1)


def test_results_stay_on_the_device(monkeypatch):
    channels = np.stack([STACK, STACK // 3])
    with monkeypatch.context() as patch:
        patch.delattr(voxkiln.DeviceArray, "get")
        on_device = voxkiln.to_device(channels, spacing=SPACING)
        smooth = voxkiln.median(on_device)
        mask = voxkiln.threshold(smooth, scope="all")
        difference = voxkiln.subtract(smooth, on_device)
        blurred = voxkiln.gaussian(smooth, "1um")
    expected = ndimage.median_filter(channels, (1, 3, 3, 3))
    assert (smooth.shape, smooth.axes, smooth.spacing, mask.labels) == (channels.shape, "CZYX", SPACING, True)
    assert_same(smooth.get(), expected)
    assert_same(difference.get(), expected.astype("float32") - channels)
    assert_same(mask.get(), voxkiln.threshold(expected, scope="all"))
    assert_same(blurred.get(), voxkiln.gaussian(expected, "1um", spacing=SPACING))
    assert_same(on_device.get(), channels)


def test_device_arrays_mix_with_host_arrays_and_tables():
    on_device = voxkiln.to_device(STACK)
    zeros = np.zeros(STACK.shape, "float32")
    assert_same(voxkiln.subtract(on_device, STACK).get(), zeros)
    assert_same(voxkiln.subtract(STACK, on_device), zeros)
    assert voxkiln.statistics(on_device)["sum"] == STACK.sum()
    assert_same(
        voxkiln.Pipeline("median").run(on_device, crop=np.s_[:2, :, :]).get(),
        ndimage.median_filter(STACK, 3)[:2],
    )


def test_a_device_array_keeps_its_device_open():
    device = voxkiln.Device()
    array = voxkiln.to_device(STACK, device=device)
    with pytest.raises(voxkiln.UsageError, match="another Device"):
        voxkiln.median(array, device=voxkiln.Device())
    assert_same(voxkiln.to_device(array).get(), STACK)
    device.release_memory()
    del device
    gc.collect()
    assert_same(array.get(), STACK)


def test_an_unknown_number_of_a_table_is_nan():
    labels = np.array([[[1, 1, 0, 2]] * 2] * 2, "uint16")
    table = voxkiln.measure(labels)
    assert table["voxels"].tolist() == [8, 4]
    assert np.isnan(table["volume_um3"]).all()
    with pytest.raises(voxkiln.UsageError, match=r"Pipeline\.export"):
        voxkiln.save("table.csv", table)
