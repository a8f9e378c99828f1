#pragma once

#include <hdf5.h>

#include <filesystem>
#include <mutex>

#include "core/base/error.h"

namespace voxkiln {

/// Held during every call into HDF5, most builds of which are not thread-safe. One thread may hold it twice.
class Hdf5Lock {
public:
    Hdf5Lock();

private:
    std::unique_lock<std::recursive_mutex> lock_;
};

/// Describes the HDF5 call that has just failed.
FileError hdf5Failure(const std::filesystem::path& file);

/// Passes on the result of an HDF5 call, unless it tells of a failure.
template <class Result>
Result hdf5Checked(Result result, const std::filesystem::path& file) {
    if (result < 0) {
        throw hdf5Failure(file);
    }
    return result;
}

/// Throws FileError unless the bits of an integer or floating-point type lie within its bytes, which HDF5
/// takes on trust when it converts.
void requireSoundNumberType(hid_t type, const std::filesystem::path& file);

/// For reading, as it is now: HDF5 itself would go on with what it has cached of a file that is open already.
/// Objects of an earlier version of the file fail from then on.
hid_t openHdf5File(const std::filesystem::path& file);

/// Owns an identifier of any kind.
class Hdf5Handle {
public:
    /// Throws FileError if the call that gave `id` failed.
    Hdf5Handle(hid_t id, const std::filesystem::path& file);
    ~Hdf5Handle();
    Hdf5Handle(const Hdf5Handle&) = delete;
    Hdf5Handle& operator=(const Hdf5Handle&) = delete;

    hid_t id() const { return id_; }

private:
    hid_t id_;
};

}  // namespace voxkiln
