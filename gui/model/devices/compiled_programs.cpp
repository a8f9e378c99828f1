#include "gui/model/devices/compiled_programs.h"

#include "core/base/error.h"
#include "core/base/files.h"
#include "core/device/program_folder.h"

namespace voxkiln {
namespace {

std::vector<std::filesystem::path> compiledProgramFiles() {
    std::vector<std::filesystem::path> files;
    std::error_code ignored;
    for (const auto& entry : std::filesystem::directory_iterator(userProgramFolder(), ignored)) {
        if (entry.is_regular_file(ignored)) {
            files.push_back(entry.path());
        }
    }
    return files;
}

}  // namespace

std::uint64_t compiledProgramBytes() {
    std::uint64_t total = 0;
    for (const std::filesystem::path& file : compiledProgramFiles()) {
        std::error_code gone;
        const std::uint64_t bytes = std::filesystem::file_size(file, gone);
        total += gone ? 0 : bytes;
    }
    return total;
}

void clearCompiledPrograms() {
    for (const std::filesystem::path& file : compiledProgramFiles()) {
        std::error_code failure;
        std::filesystem::remove(file, failure);
        if (failure) {
            throw FileError("cannot remove " + quotePath(file) + ": " + failure.message());
        }
    }
}

}  // namespace voxkiln
