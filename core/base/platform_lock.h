#pragma once

#include <cstdint>
#include <filesystem>

namespace voxkiln {

/// A lock between processes, which ends with this object or with its process.
class FileLock {
public:
    enum class Mode { Shared, Exclusive };

    /// Creates the file if need be, and does not wait. Throws FileError if it cannot be created in a folder
    /// that exists.
    FileLock(const std::filesystem::path& path, Mode mode);
    ~FileLock();
    FileLock(const FileLock&) = delete;
    FileLock& operator=(const FileLock&) = delete;

    /// False if another holds it, or has just removed the file. Always true on a drive that has no locks.
    bool held() const { return held_; }

private:
    std::intptr_t handle_ = -1;
    bool held_ = false;
};

}  // namespace voxkiln
