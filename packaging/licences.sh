# The licences of what a download bundles. The scripts that make one source this file.
# shellcheck shell=bash disable=SC2034

# A file of each package that is compiled into our programs, and so is no library of its own.
compiled_in=(
    /usr/include/{vkFFT.h,xxhash.h,utf8.h,nanoflann.hpp,CL/opencl.hpp,CLI/CLI.hpp,nlohmann/json.hpp,boost/crc.hpp,stb/stb_truetype.h}
    /usr/share/fonts/truetype/dejavu/DejaVuSans.ttf
)

# copy_licences FOLDER FILE...   for the Debian packages that hold those files
copy_licences() {
    local folder=$1 file package
    shift
    mkdir -p "$folder"
    cp -rL /usr/share/common-licenses "$folder"
    echo "Voxkiln bundles parts of these Debian packages. \`apt-get source NAME=VERSION\` gets the source of each." \
        >"$folder/README.txt"
    for file; do
        file=$(realpath "$file")
        # dpkg knows some files by their old place in /lib.
        { dpkg-query --search "$file" 2>/dev/null || dpkg-query --search "${file#/usr}"; } | sed -n '$s/[:,].*//p'
    done | sort -u | while read -r package; do
        cp "/usr/share/doc/$package/copyright" "$folder/$package.txt"
        dpkg-query --show --showformat='${source:Package}=${source:Version}\n' "$package"
    done | sort -u >>"$folder/README.txt"
}
