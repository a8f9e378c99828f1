#pragma once

#include <filesystem>
#include <optional>
#include <string_view>

#include "core/base/files.h"
#include "core/base/platform_lock.h"

namespace voxkiln {

/// A file that is written under a hidden name, and takes its own only once it is whole and on the disk.
///
/// A locked file beside it shows that its writer lives. What a killed writer has left is removed by a later
/// StagedFile in that folder. Failures throw a FileError that names the target.
class StagedFile {
public:
    explicit StagedFile(std::filesystem::path target);
    /// Removes the file unless it was committed.
    ~StagedFile();
    StagedFile(const StagedFile&) = delete;
    StagedFile& operator=(const StagedFile&) = delete;

    /// Where to write. The file does not exist at first.
    const std::filesystem::path& path() const { return path_; }
    void write(std::string_view bytes) const;
    /// Replaces the target, and keeps its permissions.
    void commit() const;

private:
    void takeLock();
    void removeAbandoned() const;
    [[noreturn]] void fail(const std::string& cause) const;

    std::filesystem::path target_;
    std::filesystem::path folder_;
    std::filesystem::path path_;
    std::optional<TemporaryFile> lockName_;
    std::optional<FileLock> lock_;
};

}  // namespace voxkiln
