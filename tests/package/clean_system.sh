#!/usr/bin/env bash
# Does the main job on a minimal Debian or Ubuntu that holds nothing of this machine. Run it as root.
#   clean_system.sh FILE [RELEASE]   with that .deb, .tar.xz or .whl, and only what it needs
#   clean_system.sh clone [RELEASE]  with a clone of this repository, following the README
# RELEASE is one of Debian's, such as trixie. It is this system's if none is named.
set -euo pipefail
root=$(cd "$(dirname "${BASH_SOURCE[0]}")/../.." && pwd)

# Runs in the new system, with the folder of the programs.
main_job() {
    cd "$(mktemp -d)"
    "$1/voxkiln" sample cells.tif
    "$1/voxkiln" run cells.tif smooth.ome.zarr --step "median size=3" --step "gaussian sigma=0.3um"
    "$1/voxkiln" run smooth.ome.zarr smooth.nrrd
    "$1/voxkiln" info smooth.nrrd | grep float32
    "$1/voxkiln" run cells.tif nuclei.csv --pipeline count-nuclei
    [[ $(wc -l <nuclei.csv) == 11 ]] # a heading, and the sample's ten nuclei
    # Only now, so that they cannot stand in for a missing dependency of the command line.
    apt-get install -qq --no-install-recommends xvfb xauth xdotool x11-apps "${@:2}" >/dev/null
    # shellcheck disable=SC2016 # for the inner shell
    xvfb-run --server-args="-screen 0 1366x768x24" bash -ec '
        "$0/voxkiln-gui" smooth.nrrd & app=$!
        timeout 120 xdotool search --sync --onlyvisible --name smooth.nrrd
        sleep 10
        xwd -root -out /window.xwd
        grep -q swrast "/proc/$app/maps" || grep -q gallium "/proc/$app/maps"
        kill $app' "$1"
}

case ${1:-} in
    --inside-package)
        apt-get install -qq --no-install-recommends /voxkiln.deb >/dev/null
        main_job /usr/bin
        exit
        ;;
    --inside-tarball)
        [[ ! -e /etc/OpenCL && ! -e /usr/bin/ld ]]
        # What every desktop has.
        main_job /any\ folder/*/bin libegl1 libopengl0 libgl1-mesa-dri libfontconfig1 libharfbuzz0b fonts-dejavu-core
        exit
        ;;
    --inside-wheel)
        apt-get install -qq --no-install-recommends python3-venv pocl-opencl-icd ocl-icd-libopencl1 libglib2.0-0 >/dev/null
        python3 -m venv /env
        /env/bin/pip install --quiet --no-index /wheels/*.whl
        /env/bin/python -c 'if True:
            import numpy, voxkiln
            z, y, x = numpy.indices((24, 90, 90))
            balls = (z - 12) ** 2 + (y % 30 - 15) ** 2 + (x % 30 - 15) ** 2 < 64
            voxkiln.save("/balls.nrrd", numpy.random.default_rng(0).poisson(10 + 99 * balls).astype("uint16"))
            assert numpy.asarray(voxkiln.nuclei(voxkiln.open("/balls.nrrd"))).max() == 9'
        exit
        ;;
    --inside-clone)
        /voxkiln/packaging/quickstart.sh
        main_job /voxkiln/build/bin
        exit
        ;;
    *.deb) hooks=("upload '$1' /voxkiln.deb" "chroot \"\$1\" /check.sh --inside-package") ;;
    *.tar.xz)
        hooks=("mkdir \"\$1/any folder\" && tar -xf '$1' -C \"\$1/any folder\"" "chroot \"\$1\" /check.sh --inside-tarball")
        ;;
    *.whl)
        hooks=("pip download --quiet --dest \"\$1/wheels\" '$1'" "chroot \"\$1\" /check.sh --inside-wheel")
        ;;
    clone) hooks=("git clone -q 'file://$root' \"\$1/voxkiln\"" "chroot \"\$1\" /check.sh --inside-clone") ;;
    *)
        sed -n '2,5s/^# //p' "${BASH_SOURCE[0]}" >&2
        exit 2
        ;;
esac

# shellcheck source=packaging/install.sh
source "$root/packaging/install.sh"
install_missing mmdebstrap
shopt -s nullglob
sources=(/etc/apt/sources.lis[t] /etc/apt/sources.list.d/{debian,ubuntu}.source[s])
[[ -z ${2:-} ]] || sources=()
picture=${TMPDIR:-/tmp}/voxkiln-window.xwd
[[ $1 == *.whl ]] || hooks+=("download /window.xwd '$picture'")
# shellcheck disable=SC2016 # for mmdebstrap's shell
env -u DISPLAY -u WAYLAND_DISPLAY DEBIAN_FRONTEND=noninteractive \
    unshare --mount mmdebstrap --variant=apt --dpkgopt=force-unsafe-io \
    --customize-hook="upload '${BASH_SOURCE[0]}' /check.sh" --customize-hook='chmod +x "$1/check.sh"' \
    "${hooks[@]/#/--customize-hook=}" \
    "${2:-$(sed -n 's/^VERSION_CODENAME=//p' /etc/os-release)}" /dev/null "${sources[@]}"
echo "It passed."
[[ $1 == *.whl ]] || echo "A picture of the window is in $picture"
