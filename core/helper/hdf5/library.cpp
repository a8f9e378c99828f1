#include "core/helper/hdf5/library.h"

#include "core/base/files.h"
#include "core/base/text.h"
#include "core/formats/file_source.h"
#include "core/helper/hdf5/file_driver.h"

namespace voxkiln {

FileError hdf5Failure(const std::filesystem::path& file) {
    struct Diagnosis {
        std::string innermost;
        bool cutShort = false;
    } finding;
    const auto note = [](unsigned depth, const H5E_error2_t* error, void* data) -> herr_t {
        auto& found = *static_cast<Diagnosis*>(data);
        if (depth == 0 && error->desc != nullptr) {
            found.innermost = error->desc;
        }
        found.cutShort = found.cutShort || error->min_num == H5E_TRUNCATED;
        return 0;
    };
    H5Ewalk2(H5E_DEFAULT, H5E_WALK_UPWARD, note, &finding);
    if (finding.cutShort) {
        return cannotRead(file, "the file is cut short");
    }
    if (finding.innermost.find("version") != std::string::npos) {
        return cannotRead(file, "it is damaged, or too new for " H5_VERS_INFO
                                "; save it in the earliest format, which is h5py's default");
    }
    return cannotRead(file, "it is damaged, cut short or still being written; HDF5 says " +
                                quote(validUtf8(finding.innermost)));
}

void requireSoundNumberType(hid_t type, const std::filesystem::path& file) {
    constexpr std::size_t kWidestNumberBits = 128;
    const std::size_t bits = 8 * H5Tget_size(type);
    const std::size_t precision = H5Tget_precision(type);
    bool sound = bits <= kWidestNumberBits && precision > 0 && precision + H5Tget_offset(type) <= bits;
    if (sound && H5Tget_class(type) == H5T_FLOAT) {
        std::size_t sign = 0;
        std::size_t exponent = 0;
        std::size_t exponentBits = 0;
        std::size_t mantissa = 0;
        std::size_t mantissaBits = 0;
        hdf5Checked(H5Tget_fields(type, &sign, &exponent, &exponentBits, &mantissa, &mantissaBits), file);
        sound = sign < bits && exponentBits > 0 && exponentBits < 64 && exponent + exponentBits <= bits &&
                mantissaBits > 0 && mantissa + mantissaBits <= bits;
    }
    if (!sound) {
        throw cannotRead(file, "it is damaged: a type of number has an impossible layout");
    }
}

hid_t openHdf5File(const std::filesystem::path& file) {
    const Hdf5Handle access(H5Pcreate(H5P_FILE_ACCESS), file);
    hdf5Checked(H5Pset_driver(access.id(), hdf5FileDriver(), nullptr), file);
    return hdf5Checked(H5Fopen(pathToUtf8(file).c_str(), H5F_ACC_RDONLY, access.id()), file);
}

}  // namespace voxkiln
