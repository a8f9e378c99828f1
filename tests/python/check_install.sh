#!/usr/bin/env bash
# Builds the committed state twice: as a wheel, and by pip from a git URL. Each is then tried in a fresh
# virtual environment outside the checkout. It takes some minutes, so CI leaves it out.
#   check_install.sh [wheel] [git]
set -euo pipefail

root=$(cd "$(dirname "${BASH_SOURCE[0]}")/../.." && pwd)
commit=$(git -C "$root" rev-parse HEAD)
work=$(mktemp -d)
trap 'rm -rf "$work"' EXIT
cd "$work"
unset PYTHONPATH
export PIP_DISABLE_PIP_VERSION_CHECK=1

try_out() {
    "$1/bin/python" -I - <<'PYTHON'
import importlib.metadata, importlib.resources, pathlib, sys
import numpy as np
import voxkiln

package = pathlib.Path(voxkiln.__file__).parent
assert package.is_relative_to(sys.prefix), package
assert importlib.metadata.version("voxkiln") == voxkiln.__version__
assert (package / "operations.pyi").is_file() and (package / "py.typed").is_file()
(plugin,) = importlib.metadata.entry_points(group="napari.manifest")
module, _, manifest = plugin.value.partition(":")
assert (importlib.resources.files(module) / manifest).is_file()

array = np.random.default_rng(0).integers(0, 60000, (6, 7, 8), "uint16")
windows = np.lib.stride_tricks.sliding_window_view(np.pad(array, 1, "symmetric"), (3, 3, 3))
expected = np.median(windows, axis=(3, 4, 5))
assert (voxkiln.ndimage.median_filter(array, 3) == expected).all()
voxkiln.save("in.ome.tif", array, overwrite=True)
voxkiln.Pipeline("median size=3").export("in.ome.tif", "out.ome.zarr", overwrite=True)
assert (voxkiln.open("out.ome.zarr")[...] == expected).all()

loaded = pathlib.Path("/proc/self/maps").read_text()
assert "libQt" not in loaded and "libvtk" not in loaded
print(f"voxkiln {voxkiln.__version__} works with NumPy {np.__version__},", "with" if "libITK" in loaded else "without", "ITK")
PYTHON
}

(($# > 0)) || set -- wheel git
for way in "$@"; do
    echo "== $way"
    python3 -m venv "env-$way"
    case $way in
        wheel)
            git clone --quiet "$root" source
            git -C source checkout --quiet "$commit"
            env-wheel/bin/pip wheel --quiet --no-deps --wheel-dir wheels ./source
            rm -rf source
            du -h wheels/*
            env-wheel/bin/pip install --quiet wheels/voxkiln-*.whl
            ;;
        git)
            env-git/bin/pip install --quiet "git+file://$root@$commit"
            ;;
        *)
            echo "expected 'wheel' or 'git'" >&2
            exit 2
            ;;
    esac
    try_out "env-$way"
done
