"""A classifier that is trained on arrays, saved, and used on others."""

import numpy as np
import pytest
import tifffile
import voxkiln
from module_support import noise

CLASSES = np.where(np.arange(48) < 20, 1, 2).astype("uint8") + np.zeros((4, 30, 1), "uint8")
STACK = (noise(CLASSES.shape, "uint16") % 50 + 1000 * CLASSES.astype("uint16")).astype("uint16")
MARKS = CLASSES * (np.arange(30) % 5 == 0)[:, None]


def test_it_learns_from_an_array():
    np.testing.assert_array_equal(voxkiln.classify(STACK, marks=MARKS, scales=1), CLASSES)


def test_a_saved_model_serves_another_array():
    tifffile.imwrite("marks.tif", MARKS, imagej=True, metadata={"axes": "ZYX"})
    voxkiln.Pipeline("classify marks=marks.tif scales=1 table=model").export(
        STACK, "halves.vkmodel", spacing=(1, 1, 1)
    )
    mirrored = voxkiln.classify(
        STACK[..., ::-1], model="halves.vkmodel", result="mask", keep=2, spacing=(1, 1, 1)
    )
    np.testing.assert_array_equal(mirrored, CLASSES[..., ::-1] == 2)
    with pytest.raises(voxkiln.UsageError, match="spacing"):
        voxkiln.classify(STACK, model="halves.vkmodel")
