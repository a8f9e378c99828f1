#!/usr/bin/env bash
# Installs OpenCL drivers that run on a CPU, each into a folder of its own, and runs the self-test on them.
#   drivers.sh [DRIVER]...            all of them if none is named; ends with a table of the outcomes
#   drivers.sh --on DRIVER COMMAND... runs any command with that driver alone
# It needs micromamba, and root for the two rusticl drivers. VOXKILN names another build of the program.
set -euo pipefail
root=$(cd "$(dirname "${BASH_SOURCE[0]}")/.." && pwd)
home=$root/build/drivers
all=(pocl-debian pocl-6.0 pocl-7.1 intel-2025.3 intel-2026.2 rusticl-22.3 rusticl-25 rusticl-25-gpu)
# shellcheck source=packaging/install.sh
source "$root/packaging/install.sh"

# Each install_* fills $folder, and leaves the driver's library in $library.
install_from_conda() {
    [[ -e $folder/$2 ]] || micromamba create --quiet --yes --prefix "$folder" --channel conda-forge "$1" >&2
    library=$folder/$2
    # These drivers need a newer C++ library than Debian's.
    environment+=("LD_PRELOAD=$folder/lib/libstdc++.so.6:$folder/lib/libgcc_s.so.1")
}

install_from_pypi() {
    [[ -e $folder/lib/libintelocl.so ]] || {
        python3 -m venv "$folder"
        "$folder/bin/pip" install --quiet "$@" >&2
    }
    library=$folder/lib/libintelocl.so
    environment+=("LD_LIBRARY_PATH=$folder/lib")
}

# Mesa finds its files by absolute paths, so it runs in a tree of its own release of Debian.
install_mesa() {
    folder=$home/$1
    if [[ ! -e $folder/complete ]]; then
        install_missing mmdebstrap >&2
        rm -rf "$folder"
        mmdebstrap --quiet --variant=extract --include="$2" "$1" "$folder" >&2
        touch "$folder/complete"
    fi
    library=libRusticlOpenCL.so.1
    local libraries=usr/lib/x86_64-linux-gnu
    # shellcheck disable=SC2016 # for the inner shell
    wrapper=(unshare --mount bash -ec '
        tree=$1
        for shared in /proc /dev /sys /tmp "$2" "$HOME"; do
            mkdir -p "$tree$shared" && mount --rbind "$shared" "$tree$shared"
        done
        mkdir -p "$tree/host" && mount --bind /usr/lib "$tree/host"
        shift 2
        exec chroot "$tree" env --chdir="$PWD" "$@"' - "$folder" "$root")
    environment+=(RUSTICL_ENABLE=llvmpipe "LD_LIBRARY_PATH=/$libraries:/host/x86_64-linux-gnu:/host")
}

run_on() {
    local driver=$1 folder=$home/$1 library environment=() wrapper=()
    shift
    mkdir -p "$home"
    case $driver in
        pocl-debian) library=libpocl.so.2 ;;
        pocl-6.0 | pocl-7.1) install_from_conda "pocl-cpu=${driver#pocl-}" lib/libpocl.so.2 ;;
        intel-2025.3) install_from_conda intel-opencl-rt=2025.3.2 lib/intel-ocl-cpu/libintelocl.so ;;
        intel-2026.2) install_from_pypi 'intel-opencl-rt==2026.2.*' 'intel-cmplr-lib-rt==2026.2.*' ;;
        rusticl-22.3) install_mesa bookworm mesa-opencl-icd,libclc-15,coreutils,usr-is-merged ;;
        rusticl-25 | rusticl-25-gpu) install_mesa trixie mesa-opencl-icd,coreutils,base-files ;;
        *)
            echo "drivers.sh: there is no driver '$driver'; choose from ${all[*]}" >&2
            exit 2
            ;;
    esac
    [[ $driver != *-gpu ]] || environment+=(RUSTICL_DEVICE_TYPE=gpu)
    mkdir -p "$home/$driver.vendors"
    echo "$library" >"$home/$driver.vendors/only.icd"
    "${wrapper[@]}" env "${environment[@]}" "OCL_ICD_VENDORS=$home/$driver.vendors" VOXKILN_DEVICE=0 "$@"
}

if [[ ${1:-} == --on ]]; then
    run_on "${@:2}"
    exit
fi

(($# > 0)) || set -- "${all[@]}"
table=("| Driver | Self-test | Seconds |" "| --- | --- | --- |")
status=0
for driver; do
    run_on "$driver" true
    # An empty cache, so that every kernel is compiled and checked anew.
    cache=$(mktemp -d)
    SECONDS=0
    XDG_CACHE_HOME=$cache run_on "$driver" "${VOXKILN:-$root/build/bin/voxkiln}" selftest 2>&1 |
        tee "$home/$driver.log" || status=1
    rm -rf "$cache"
    table+=("| $driver | $(tail -n 1 "$home/$driver.log") | $SECONDS |")
done
printf '%s\n' "" "${table[@]}"
exit "$status"
