#pragma once

#include <filesystem>
#include <optional>
#include <string>
#include <string_view>

#include "core/formats/open.h"
#include "core/pipeline/pipeline.h"

namespace voxkiln {

inline constexpr std::string_view kProjectExtension = ".voxkiln";
inline constexpr int kProjectFormatVersion = 2;

/// All that it takes to open a stack again.
struct StackReference {
    enum class Kind {
        None,  ///< there is no stack, or it exists in memory alone
        File,
        Sample,
        Blank,  ///< for a pipeline that starts with a generator
    };

    Kind kind = Kind::None;
    std::filesystem::path file;
    OpenOptions options;
};

/// A session of the app. It names the stack, and holds none of its voxels.
struct Project {
    StackReference stack;
    Pipeline pipeline;
    std::optional<Box3> crop;
    std::string displayJson = "{}";      ///< an object, whose fields only the app knows
    std::vector<StackReference> layers;  ///< further stacks that are shown with it
};

/// Whether it exists, or goes on inside a file that does, as the name of an HDF5 data set does.
bool leadsToFile(const std::filesystem::path& path);
/// Files are looked for relative to the project first, and then where they were when it was saved. They are
/// absolute in the result. Throws FileError, or UsageError for what is malformed, unknown or too new.
Project loadProject(const Registry& registry, const std::filesystem::path& path);
/// Replaces the file in one step. Throws FileError, or UsageError for an enabled step with a bad setting.
void saveProject(const Registry& registry, const Project& project, const std::filesystem::path& path);

}  // namespace voxkiln
