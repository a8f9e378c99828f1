#include "core/store/paths.h"

#include "core/base/files.h"
#include "core/base/missing_file.h"
#include "core/base/path_forms.h"

namespace voxkiln {

namespace fs = std::filesystem;

fs::path withoutTrailingSlash(const fs::path& path) {
    return path.has_filename() || !path.has_relative_path() ? path : path.parent_path();
}

fs::path trueNameOf(const fs::path& path) {
    return withoutTrailingSlash(realForm(path));
}

bool isInside(const fs::path& path, const fs::path& folder) {
    std::error_code ignored;
    if (!fs::is_directory(folder, ignored)) {
        return false;
    }
    fs::path above = trueNameOf(path);
    while (above.has_relative_path()) {
        above = above.parent_path();
        if (fs::equivalent(above, folder, ignored)) {
            return true;
        }
    }
    return false;
}

FileError cannotRead(const fs::path& path, const std::string& cause) {
    return FileError{"cannot read " + quotePath(path) + ": " + cause};
}

std::uint64_t fileSize(const fs::path& path) {
    std::error_code failure;
    const std::uint64_t size = fs::file_size(path, failure);
    if (failure) {
        throwCannotOpen(path, failure);
    }
    return size;
}

FileError cannotWrite(const fs::path& path, const std::string& cause) {
    return FileError{"cannot write " + quotePath(path) + ": " + cause};
}

void createFolders(const fs::path& folder) {
    std::error_code failure;
    fs::create_directories(folder, failure);
    if (failure) {
        throw FileError("cannot create " + quotePath(folder) + ": " + failure.message());
    }
}

void createFoldersIn(const fs::path& root, const fs::path& folder) {
    std::error_code failure;
    fs::create_directory(folder, failure);
    if (failure == std::errc::no_such_file_or_directory && folder.parent_path() != root) {
        createFoldersIn(root, folder.parent_path());
        fs::create_directory(folder, failure);
    }
    // A folder that another process has just removed gives that too. A real obstacle stops the next step.
    if (failure && failure != std::errc::file_exists) {
        throw FileError("cannot create " + quotePath(folder) + ": " + failure.message());
    }
}

}  // namespace voxkiln
