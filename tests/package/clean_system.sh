#!/usr/bin/env bash
# Does the main job on a minimal Debian or Ubuntu that holds nothing of this machine. Run it as root.
#   clean_system.sh FILE.deb   with that package and only what it depends on
#   clean_system.sh clone      with a clone of this repository, following the README
set -euo pipefail
root=$(cd "$(dirname "${BASH_SOURCE[0]}")/../.." && pwd)

# Runs in the new system, with the folder of the programs.
main_job() {
    cd "$(mktemp -d)"
    "$1/voxkiln" sample cells.tif
    "$1/voxkiln" run cells.tif smooth.ome.zarr --step "median size=3" --step "gaussian sigma=0.3um"
    "$1/voxkiln" run smooth.ome.zarr smooth.nrrd
    "$1/voxkiln" info smooth.nrrd | grep float32
    # Only now, so that they cannot stand in for a missing dependency of the command line.
    apt-get install -qq --no-install-recommends xvfb xauth xdotool x11-apps >/dev/null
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
    --inside-clone)
        /voxkiln/packaging/quickstart.sh
        main_job /voxkiln/build/bin
        exit
        ;;
    *.deb) hooks=("upload '$1' /voxkiln.deb" "chroot \"\$1\" /check.sh --inside-package") ;;
    clone) hooks=("git clone -q 'file://$root' \"\$1/voxkiln\"" "chroot \"\$1\" /check.sh --inside-clone") ;;
    *)
        sed -n '2,4s/^# //p' "${BASH_SOURCE[0]}" >&2
        exit 2
        ;;
esac

# shellcheck source=packaging/install.sh
source "$root/packaging/install.sh"
install_missing mmdebstrap
shopt -s nullglob
sources=(/etc/apt/sources.lis[t] /etc/apt/sources.list.d/{debian,ubuntu}.source[s])
picture=${TMPDIR:-/tmp}/voxkiln-window.xwd
# shellcheck disable=SC2016 # for mmdebstrap's shell
env -u DISPLAY -u WAYLAND_DISPLAY DEBIAN_FRONTEND=noninteractive \
    unshare --mount mmdebstrap --variant=apt --dpkgopt=force-unsafe-io \
    --customize-hook="upload '${BASH_SOURCE[0]}' /check.sh" --customize-hook='chmod +x "$1/check.sh"' \
    "${hooks[@]/#/--customize-hook=}" --customize-hook="download /window.xwd '$picture'" \
    "$(sed -n 's/^VERSION_CODENAME=//p' /etc/os-release)" /dev/null "${sources[@]}"
echo "It passed. A picture of the window is in $picture"
