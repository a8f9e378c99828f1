#include "core/io/hdf5/library.h"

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

Hdf5Handle::~Hdf5Handle() {
    const Hdf5Lock lock;
    H5Idec_ref(id_);
}

}  // namespace voxkiln
