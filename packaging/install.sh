# The Debian and Ubuntu packages that Voxkiln needs. quickstart.sh and .ci/run source this file.
# shellcheck shell=bash disable=SC2034

build_packages=(
    g++ cmake ninja-build ocl-icd-opencl-dev opencl-clhpp-headers pocl-opencl-icd nlohmann-json3-dev
    libxxhash-dev libutfcpp-dev libvkfft-dev libclfft-dev libtiff-dev libpugixml-dev libcli11-dev libinsighttoolkit5-dev
    zlib1g-dev libpng-dev libhdf5-dev libblosc-dev libzstd-dev libdeflate-dev liblz4-dev liblzf-dev libboost-dev
    libcsv-dev libnanoflann-dev pkg-config libcurl4-openssl-dev libzip-dev libics-dev libgsf-1-dev libjxr-dev
    libopenjp2-7-dev libnifti2-dev libopenh264-dev libgif-dev libstb-dev
    qt6-base-dev librsvg2-bin libqt6opengl6-dev qt6-qpa-plugins libvtk9-dev libgl1-mesa-dri fonts-dejavu-core
    python3-sphinx python3-myst-parser furo
)
packaging_packages=(dpkg-dev file)
test_packages=(
    "${packaging_packages[@]}" desktop-file-utils appstream shared-mime-info groff-base
    libgtest-dev libgmock-dev libbenchmark-dev xvfb xauth locales
    python3-pytest python3-scipy python3-skimage python3-tifffile python3-nibabel python3-mrcfile
    python3-h5py python3-zarr libij-java default-jdk-headless python3-dev pybind11-dev
)

# Installs those of the named packages that are not there yet, and first says which.
install_missing() {
    if ! command -v apt-get >/dev/null; then
        echo "This is not Debian or Ubuntu, so nothing is installed. You need the equivalents of: $*"
        return
    fi
    # A package may be there under a newer name that provides the old one.
    local present missing=() package
    present=$(dpkg-query -W -f '${db:Status-Status},${Package},${Provides}\n' | grep '^installed,' |
        sed 's/ *([^)]*)//g' | tr -d ' ' | tr ',' '\n')
    for package in "$@"; do
        grep -qxF -- "$package" <<<"$present" || missing+=("$package")
    done
    ((${#missing[@]} > 0)) || return 0

    echo "These packages are missing and will be installed with apt-get:"
    printf '  %s\n' "${missing[@]}"
    local as_root=(env)
    if ((EUID != 0)); then
        if ! command -v sudo >/dev/null; then
            echo "That needs root, and there is no sudo. Ask an administrator to install them." >&2
            return 1
        fi
        as_root=(sudo env)
    fi
    # One broken third-party source should not stop the install.
    "${as_root[@]}" apt-get update -qq || echo "Some package lists could not be updated."
    "${as_root[@]}" DEBIAN_FRONTEND=noninteractive apt-get install -y -q --no-install-recommends "${missing[@]}"
}
