#pragma once

#include <cstdint>
#include <filesystem>
#include <optional>
#include <string>
#include <unordered_map>

#include "core/base/error.h"

namespace voxkiln {

/// What tells one version of a file from another. The inode and the time of its last change do not count:
/// network folders, backups and synchronising programs alter them while the contents stay.
struct FileStamp {
    std::uintmax_t size = 0;
    std::filesystem::file_time_type date;

    /// Nothing unless it is a regular file.
    static std::optional<FileStamp> of(const std::filesystem::path& file);
    bool operator==(const FileStamp&) const = default;
};

/// The versions of the files that a stack was opened from.
class FileStamps {
public:
    enum class State { Same, Changed, Gone };

    /// The first note of a file counts, so make it before the file is read.
    void note(const std::filesystem::path& file);
    /// A file without a note is always the same.
    State stateOf(const std::filesystem::path& file) const;
    /// The place and the version of a noted file, for cache keys.
    std::string identityOf(const std::filesystem::path& file) const;

private:
    struct Noted {
        std::filesystem::path absolute;  ///< the working folder may change
        std::optional<FileStamp> stamp;
    };

    std::unordered_map<std::filesystem::path::string_type, Noted> files_;
};

FileError changedWhileOpen(const std::filesystem::path& file);

}  // namespace voxkiln
