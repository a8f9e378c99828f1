#pragma once

#include <filesystem>

#include "core/base/files.h"

namespace voxkiln::testing {

/// An empty folder, which is removed with all in it.
class ScratchFolder {
public:
    ScratchFolder() { std::filesystem::create_directory(path()); }
    ~ScratchFolder() {
        std::error_code ignored;
        std::filesystem::remove_all(path(), ignored);
    }
    ScratchFolder(const ScratchFolder&) = delete;
    ScratchFolder& operator=(const ScratchFolder&) = delete;

    const std::filesystem::path& path() const { return name_.path(); }
    std::ptrdiff_t fileCount() const {
        return std::distance(std::filesystem::directory_iterator(path()), {});
    }

private:
    TemporaryFile name_{std::filesystem::temp_directory_path(), "-test"};
};

}  // namespace voxkiln::testing
