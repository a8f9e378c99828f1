"""Times the prediction of `classify` beside a peer, from RAM to RAM, for docs/reference/performance.md.

It needs the Python module. VOXKILN_DEVICE picks Voxkiln's device, and APOC takes the one of that name.
"""

import argparse
import tempfile
from collections.abc import Callable
from pathlib import Path

import numpy as np
import voxkiln
from jobs import milliseconds
from scipy import ndimage
from tables import figure, table, verdict

TREES, DEPTH, SIGMAS = 50, 12, (1, 2, 4, 8)
Predictor = Callable[[], np.ndarray]


def specimen(shape: tuple[int, ...]) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """Dim blobs on an uneven background. Returns the voxels, the truth, and marks on a few rows."""
    random = np.random.default_rng(0)
    field = ndimage.gaussian_filter(random.standard_normal(shape, "float32"), 5)
    truth = field > field.std()
    voxels = random.poisson(np.linspace(100, 160, shape[2]) + 20 * truth).astype("uint16")
    marks = np.zeros(shape, "uint8")
    rows = np.s_[shape[0] // 2, :: shape[1] * shape[2] // 4096]
    marks[rows] = 2 - truth[rows]
    return voxels, truth, marks


def by_voxkiln(voxels: np.ndarray, marks: np.ndarray, folder: Path, texture: bool) -> Predictor:
    voxkiln.save(folder / "marks.tif", marks, overwrite=True)
    training = voxkiln.Pipeline().then(
        "classify", marks=folder / "marks.tif", texture=texture, trees=TREES, depth=DEPTH, table="model"
    )
    model = folder / f"{texture}.vkmodel"
    training.export(voxels, model)
    return lambda: voxkiln.classify(voxels, model=model)


def by_apoc(voxels: np.ndarray, marks: np.ndarray, folder: Path) -> Predictor:
    import apoc
    import pyclesperanto_prototype as cle

    print("APOC is on", cle.select_device(voxkiln.Device().info.name))
    kinds = [
        "",
        "sobel_of_",
        "laplace_box_of_",
        "small_hessian_eigenvalue_of_",
        "large_hessian_eigenvalue_of_",
    ]
    classifier = apoc.PixelClassifier(str(folder / "forest.cl"), max_depth=DEPTH, num_ensembles=TREES)
    classifier.train(
        " ".join(f"{kind}gaussian_blur={sigma}" for sigma in SIGMAS for kind in kinds), marks, voxels
    )
    return lambda: classifier.predict(voxels).get()


def by_scikit(voxels: np.ndarray, marks: np.ndarray, _: Path) -> Predictor:
    from skimage import feature, future
    from sklearn.ensemble import RandomForestClassifier

    def features() -> np.ndarray:
        return feature.multiscale_basic_features(voxels, sigma_min=SIGMAS[0], sigma_max=SIGMAS[-1])

    forest = future.fit_segmenter(
        marks, features(), RandomForestClassifier(TREES, max_depth=DEPTH, n_jobs=-1)
    )
    return lambda: future.predict_segmenter(features(), forest)


PEERS = {"apoc": (by_apoc, 3), "scikit": (by_scikit, 10)}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("peer", choices=PEERS)
    parser.add_argument("--shape", type=int, nargs=3, default=[32, 256, 256])
    options = parser.parse_args()
    print(voxkiln.Device())
    voxels, truth, marks = specimen(tuple(options.shape))
    train, target = PEERS[options.peer]

    def measure(predict: Predictor) -> tuple[float, str]:
        found = predict() == 1
        return milliseconds(predict), f"{2 * (found & truth).sum() / (found.sum() + truth.sum()):.3f}"

    with tempfile.TemporaryDirectory() as folder:
        theirs, dice = measure(train(voxels, marks, Path(folder)))
        lines = [[options.peer, figure(theirs), dice, "", ""]]
        for texture in (False, True):
            ours, dice = measure(by_voxkiln(voxels, marks, Path(folder), texture))
            judged = "" if texture else f"{target}x: {verdict(theirs / ours >= target)}"
            lines.append(
                [f"Voxkiln, texture={texture}", figure(ours), dice, figure(theirs / ours, "x"), judged]
            )
    print(table(["Program", "ms", "Dice", "Ratio", "Target"], lines))


if __name__ == "__main__":
    main()
