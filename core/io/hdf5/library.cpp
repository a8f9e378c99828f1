#include "core/io/hdf5/library.h"

#include <map>
#include <set>
#include <vector>
#include "core/base/files.h"
#include "core/base/text.h"
#include "core/io/file_source.h"

namespace voxkiln {
namespace {

std::recursive_mutex& hdf5Mutex() {
    // Never destroyed, because a source may outlive the statics of this file.
    static auto* const kMutex = [] {
        H5dont_atexit();  // its clean-up prints complaints about damaged files
        return new std::recursive_mutex;
    }();
    return *kMutex;
}

/// What we have open in the library, whose own state is global too. Used under the lock.
struct Hdf5Holdings {
    std::set<hid_t> handles;
    std::map<std::filesystem::path, std::optional<FileStamp>> versions;
};

Hdf5Holdings& hdf5Holdings() {
    static auto* const kHoldings = new Hdf5Holdings;
    return *kHoldings;
}

/// Only ours: in a Python program, h5py may have the file open through the same library.
void closeObjectsIn(const Hdf5Handle& opened, const std::filesystem::path& file) {
    constexpr unsigned kKinds = H5F_OBJ_GROUP | H5F_OBJ_DATASET;
    std::vector<hid_t> ids(hdf5Checked(H5Fget_obj_count(opened.id(), kKinds), file));
    if (!ids.empty()) {
        hdf5Checked(H5Fget_obj_ids(opened.id(), kKinds, ids.size(), ids.data()), file);
    }
    for (const hid_t id : ids) {
        if (hdf5Holdings().handles.erase(id) > 0) {
            H5Idec_ref(id);
        }
    }
}

}  // namespace

Hdf5Lock::Hdf5Lock() : lock_(hdf5Mutex()) {
    H5Eset_auto2(H5E_DEFAULT, nullptr, nullptr);  // thread-safe builds keep this for each thread
}

FileError hdf5Failure(const std::filesystem::path& file) {
    struct Finding {
        std::string innermost;
        bool cutShort = false;
    } finding;
    const auto note = [](unsigned depth, const H5E_error2_t* error, void* data) -> herr_t {
        auto& found = *static_cast<Finding*>(data);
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
    const Hdf5Lock lock;
    const Hdf5Handle access(H5Pcreate(H5P_FILE_ACCESS), file);
#if H5_VERSION_GE(1, 12, 1) || (H5_VERSION_GE(1, 10, 7) && !H5_VERSION_GE(1, 11, 0))
    // Many network folders cannot lock, and our lock would keep other programs from writing.
    H5Pset_file_locking(access.id(), false, true);
#endif
    const auto open = [&] {
        return hdf5Checked(H5Fopen(pathToUtf8(file).c_str(), H5F_ACC_RDONLY, access.id()), file);
    };
    std::error_code ignored;
    const std::optional<FileStamp> now = FileStamp::of(file);
    auto& version =
        hdf5Holdings().versions.try_emplace(std::filesystem::canonical(file, ignored), now).first->second;
    if (version != now) {
        closeObjectsIn(Hdf5Handle(open(), file), file);
        version = now;
    }
    return open();
}

Hdf5Handle::Hdf5Handle(hid_t id, const std::filesystem::path& file) : id_(hdf5Checked(id, file)) {
    const Hdf5Lock lock;
    hdf5Holdings().handles.insert(id_);
}

Hdf5Handle::~Hdf5Handle() {
    const Hdf5Lock lock;
    if (hdf5Holdings().handles.erase(id_) > 0) {
        H5Idec_ref(id_);
    }
}

}  // namespace voxkiln
