#pragma once

#include <filesystem>
#include <system_error>

#include "core/base/error.h"
#include "core/base/files.h"

namespace voxkiln {

class MissingFileError : public FileError {
public:
    using FileError::FileError;
};

/// A MissingFileError if that is what `failure` says, else a FileError.
[[noreturn]] inline void throwCannotOpen(const std::filesystem::path& path, std::error_code failure) {
    const std::string cause = "cannot open " + quotePath(path) + ": " + failure.message();
    if (failure == std::errc::no_such_file_or_directory) {
        throw MissingFileError(cause);
    }
    throw FileError(cause);
}

}  // namespace voxkiln
