#pragma once

#include <hdf5.h>

#include <filesystem>

#include "core/base/error.h"

namespace voxkiln {

/// The library itself has found fault with the file, such as a wrong checksum.
class Hdf5Failure : public FileError {
public:
    explicit Hdf5Failure(const FileError& error) : FileError(error) {}
};

/// Describes the HDF5 call that has just failed.
FileError hdf5Failure(const std::filesystem::path& file);

/// Passes on the result of an HDF5 call, unless it tells of a failure.
template <class Result>
Result hdf5Checked(Result result, const std::filesystem::path& file) {
    if (result < 0) {
        throw Hdf5Failure(hdf5Failure(file));
    }
    return result;
}

/// Throws FileError unless the bits of an integer or floating-point type lie within its bytes, which HDF5
/// takes on trust when it converts.
void requireSoundNumberType(hid_t type, const std::filesystem::path& file);

/// For reading.
hid_t openHdf5File(const std::filesystem::path& file);

/// Owns an identifier of any kind.
class Hdf5Handle {
public:
    /// Throws FileError if the call that gave `id` failed.
    Hdf5Handle(hid_t id, const std::filesystem::path& file) : id_(hdf5Checked(id, file)) {}
    ~Hdf5Handle() { H5Idec_ref(id_); }
    Hdf5Handle(const Hdf5Handle&) = delete;
    Hdf5Handle& operator=(const Hdf5Handle&) = delete;

    hid_t id() const { return id_; }

private:
    hid_t id_;
};

}  // namespace voxkiln
