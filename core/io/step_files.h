#pragma once

#include <filesystem>
#include <map>

#include "core/pipeline/graph.h"

namespace voxkiln {

/// The files that steps name, each opened once.
class StepFiles {
public:
    /// Valid as long as this is.
    SourceResolver resolver();

    /// All that they read.
    std::vector<std::filesystem::path> paths() const;
    std::vector<std::string> notices() const;

private:
    std::map<std::string, std::shared_ptr<const Source>> sources_;
};

}  // namespace voxkiln
