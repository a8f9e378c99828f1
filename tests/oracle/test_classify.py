"""`classify`, against SciPy's features, scikit-learn's forest and published labels."""

import csv
from pathlib import Path

import h5py
import numpy as np
import pytest
from classifier_features import features
from support import BAD_USAGE, DATA, FAILED, assert_same, from_pypi, noise, read_table, write_stack

SPACING = (1, 0.5, 0.5)
NAMES = {"Channel": {"Name": ["DAPI", "+GFP, 488"]}}


def specimen(step=SPACING, seed=0):
    """Three rough balls on an evenly rising background, which no threshold tells apart."""
    z, y, x = np.meshgrid(
        *[np.arange(0, length, each) + each / 2 for length, each in zip((12, 24, 48), step, strict=True)],
        indexing="ij",
    )
    inside = np.linalg.norm([z - 6, y - 12, x % 16 - 8], axis=0) < 5
    light = 200 + 12 * x + inside * (200 + 60 * np.sin(2 * x) * np.sin(2 * y))
    return np.random.default_rng(seed).normal(light, 15).astype("uint16"), inside


def marks_of(inside):
    marks = np.zeros(inside.shape, "uint8")
    marks[[2, 6]] = 2 - inside[[2, 6]]
    return marks


def dice(a, b):
    return 2 * (a & b).sum() / (a.sum() + b.sum())


def train(voxkiln, voxels, marks, settings="", **options):
    write_stack("in.tif", voxels, SPACING, **options)
    write_stack("marks.tif", marks)
    voxkiln("run", "in.tif", "model.vkmodel", "--step", f"classify marks=marks.tif table=model {settings}")


def votes_of_saved_forest(values):
    """For each voxel, the least and the most votes of each class that rounding allows."""
    with open("model.vkmodel", encoding="utf-8", newline="") as file:
        rows = list(csv.DictReader(file))
    nodes = [row for row in rows if row["entry"] in ("split", "leaf")][::-1]
    votes = np.zeros((2, sum(row["entry"].startswith("class") for row in rows), *values.shape[:-1]))

    def walk(surely, perhaps):
        node = nodes.pop()
        if node["entry"] == "leaf":
            votes[:, int(node["index"])] += [surely, perhaps]
            return
        excess = values[..., int(node["index"])] - float(node["value"])
        walk(surely & (excess < -0.02), perhaps & (excess <= 0.02))
        walk(surely & (excess > 0.02), perhaps & (excess >= -0.02))

    while nodes:
        walk(*np.ones((2, *values.shape[:-1]), bool))
    return votes


@pytest.mark.parametrize(("planes", "texture"), [(6, True), (6, False), (1, True)])
def test_the_result_is_the_saved_forests_vote_on_the_described_features(voxkiln, planes, texture):
    voxels = noise((2, planes, 19, 37)) // 32
    # Marks without a pattern make the trees ask about every feature.
    marks = np.random.default_rng(1).choice(np.array([0, 0, 3, 7, 200], "uint8"), voxels.shape[1:])
    train(voxkiln, voxels, marks, f"scales=2 trees=9 texture={texture}")
    least, most = votes_of_saved_forest(features(voxels, (0.5 * (planes > 1), 1, 1), 2, texture))
    assert (least == most).mean() > 0.9

    def result(settings):
        return voxkiln.result("in.tif", steps=[f"classify model=model.vkmodel {settings}"])[0]

    votes = np.round(result("result=probability") * 9)
    assert ((votes >= least) & (votes <= most)).all()
    assert_same(result("")[0], np.array([3, 7, 200], "uint8")[votes.argmax(0)])
    assert_same(result("result=mask keep=7")[0], (votes.argmax(0) == 1).astype("uint8"))
    np.testing.assert_allclose(
        result("result=uncertainty")[0], 1 - np.diff(np.sort(votes, 0), axis=0)[-1] / 9, atol=1e-6
    )


def test_crop_tiles_parts_and_saved_model_agree_bit_for_bit(voxkiln):
    voxels, inside = specimen()
    train(voxkiln, voxels, marks_of(inside), "scales=2")
    step = ["classify marks=marks.tif scales=2 result=probability"]
    whole = voxkiln.result("in.tif", steps=step)
    assert dice(whole[0, 0] > 0.5, inside) > 0.9
    assert_same(voxkiln.result("in.tif", "--memory", "3M", steps=step), whole)
    assert_same(
        voxkiln.result("in.tif", "--crop", "3:4,10:40,50:96", steps=step), whole[..., 3:4, 10:40, 50:]
    )
    for part in ("2/2", "1/2"):
        voxkiln(
            "run",
            "in.tif",
            "out.ome.zarr",
            "--part",
            part,
            "--step",
            "classify model=model.vkmodel result=probability",
        )
    assert_same(voxkiln.result("out.ome.zarr"), whole)
    assert not np.array_equal(voxkiln.result("in.tif", steps=[f"{step[0]} seed=1"]), whole)


def test_a_model_counts_the_objects_of_a_folder_at_other_voxel_sizes(voxkiln):
    voxels, inside = specimen()
    train(voxkiln, voxels, marks_of(inside), "scales=3")
    Path("stacks").mkdir()
    for name, step in [("same", SPACING), ("finer", (0.5, 0.25, 0.25))]:
        write_stack(f"stacks/{name}.tif", specimen(step, seed=1)[0], step)
    steps = ["classify model=model.vkmodel result=mask", "label", "filter_objects min_size=50", "measure"]
    voxkiln("batch", "stacks/*.tif", "results", *[word for step in steps for word in ("--step", step)])
    for name in ("same", "finer"):
        np.testing.assert_allclose(
            read_table(f"results/{name}.csv")["volume_um3"], [4 / 3 * np.pi * 125] * 3, rtol=0.15
        )


def test_later_strokes_paint_over_earlier_ones_in_their_own_time_point(apply):
    movie = np.zeros((2, 1, 1, 20, 60), "uint16")
    movie[1, ..., 30:] = 1000
    left, right = "t=1 radius=3 0,10,2 0,10,26", "t=1 radius=3 0,10,33 0,10,57"
    strokes = f"class3 {left}; class2 {left}; class1 {right}; erase {right}; class4 {right}"
    found = apply(movie, f"classify scales=1 strokes='{strokes}'")
    assert (found[0] == 2).all()
    assert (found[1, ..., :28] == 2).all()
    assert (found[1, ..., 32:] == 4).all()


def test_a_gap_has_no_class_and_a_single_nan_has_that_around_it(apply):
    voxels = np.where(np.arange(80) < 40, 100, 500) + np.zeros((3, 20, 1), "float32")
    voxels[:, 5:12, 60:] = voxels[1, 10, 10] = np.nan
    found = apply(voxels, "classify scales=2 strokes='class1 1,10,0 1,10,39; class2 1,16,40 1,16,79'")
    voxels[1, 10, 10] = 100
    away = np.abs(np.arange(80) - 39.5) > 2
    np.testing.assert_array_equal(
        found[..., away], np.where(np.isnan(voxels), 0, 1 + (voxels > 300))[..., away]
    )


def test_a_stack_that_does_not_suit_the_model_is_refused(voxkiln):
    voxels, inside = specimen()
    pair = np.stack([voxels, voxels])
    train(voxkiln, pair, marks_of(inside), "scales=1", metadata=NAMES)
    command = ["run", "other.tif", "out.tif", "--step", "classify model=model.vkmodel"]
    for stack, spacing, metadata, words in [
        (pair, SPACING, {"Channel": {"Name": ["DAPI", "mCherry"]}}, ["'+GFP, 488'", "'mCherry'"]),
        (voxels, SPACING, {}, ["2 channels", "1 channel"]),
        (pair, (None, None, None), NAMES, "--spacing"),
        (pair[:, :1], SPACING, NAMES, "along z"),
    ]:
        write_stack("other.tif", stack, spacing, metadata=metadata)
        voxkiln.fails(BAD_USAGE, *command, saying=words)
    write_stack("other.tif", (pair // 8).astype("uint8"), SPACING)
    assert "as bright" in voxkiln(*command).stderr


def test_a_model_survives_editors_and_a_damaged_one_is_refused(voxkiln):
    voxels, inside = specimen()
    train(voxkiln, voxels, marks_of(inside), "scales=1 trees=5")
    step = "classify model=model.vkmodel"
    expected = voxkiln.result("in.tif", steps=[step])
    model = Path("model.vkmodel")
    text = model.read_text()
    model.write_text(text + "\n", encoding="utf-16")
    assert_same(voxkiln.result("in.tif", steps=[step]), expected)
    command = ["run", "in.tif", "out.tif", "--step", step]
    for damaged, words in [
        (text[: text.rindex("leaf")], "cut short"),
        (text.replace("leaf,0", "leaf,1", 1), "checksum"),
        (text.replace("leaf,0", "leaf,2", 1), "damaged near line"),
        (text.replace("split,", "split,9", 1), "damaged near line"),
        (text.replace("leaf,", "split,"), "damaged near line"),
        (text.replace("classifier,1", "classifier,2"), "version 2"),
        ("a,b\n1,2\n", "none that Voxkiln has saved"),
    ]:
        model.write_text(damaged)
        voxkiln.fails(BAD_USAGE, *command, saying=words)
    with model.open("r+b") as file:
        file.truncate(65 << 20)
    voxkiln.fails(FAILED, *command, saying="64 MiB")


@pytest.mark.parametrize(
    ("change", "words"),
    [
        (lambda marks: marks * 0, "no voxel is marked"),
        (lambda marks: marks % 2, "only class 1"),
        (lambda marks: marks.astype("float32") / 4, "the value 0."),
        (lambda marks: marks * np.arange(96, dtype="uint8"), "more than 16"),
        (lambda marks: marks[1:], "11 x 48 x 96"),
    ],
)
def test_marks_that_teach_nothing_are_refused(voxkiln, change, words):
    voxels, inside = specimen()
    write_stack("in.tif", voxels, SPACING)
    write_stack("marks.tif", change(marks_of(inside)))
    voxkiln.fails(BAD_USAGE, "run", "in.tif", "out.tif", "--step", "classify marks=marks.tif", saying=words)


@pytest.mark.parametrize("share", [1, 0.05])
def test_real_nuclei_are_found_as_well_as_by_scikit_learn(voxkiln, share):
    if DATA is None:
        pytest.skip("VOXKILN_TEST_DATA is not set")
    path = DATA.parent / "more-data/ovule_nuclei.h5"
    with h5py.File(path) as file:
        raw, truth, step = file["raw"][:], file["label"][:] > 0, file["raw"].attrs["element_size_um"]
    marks = np.zeros(raw.shape, "uint8")
    marks[[25, 50, 75]] = (2 - truth[[25, 50, 75]]) * (np.random.default_rng(0).random((3, 100, 100)) < share)
    write_stack("marks.tif", marks)
    ours = dice(voxkiln.result(f"{path}/raw", steps=["classify marks=marks.tif"])[0, 0] == 1, truth)
    cached = Path("../ovule-features.npy")
    if not cached.exists():
        np.save(cached, features([raw], step[2] / step).astype("float32"))
    np.save("marks.npy", marks)
    theirs = from_pypi(
        "from sklearn.ensemble import RandomForestClassifier\n"
        f"values, marks = np.load('{cached}').reshape(-1, 36), np.load('marks.npy').ravel()\n"
        "forest = RandomForestClassifier(50, random_state=0, n_jobs=2)\n"
        "result = forest.fit(values[marks > 0], marks[marks > 0]).predict(values)"
    )
    theirs = dice(theirs.reshape(raw.shape) == 1, truth)
    print(f"Dice {ours:.4f}, and {theirs:.4f} by scikit-learn")
    assert ours >= max(0.85, theirs - 0.01)
