#pragma once

#include <filesystem>
#include <map>

#include "core/io/open.h"
#include "core/pipeline/graph.h"

namespace voxkiln {

/// The files that steps name, each opened once.
class StepFiles {
public:
    explicit StepFiles(Reach reach = Reach::OwnFolder) : reach_(reach) {}

    /// Valid as long as this is.
    SourceResolver resolver();

    /// All that they read.
    std::vector<std::filesystem::path> paths() const;
    std::vector<std::string> notices() const;

private:
    Reach reach_;
    std::map<std::string, std::shared_ptr<const Source>> sources_;
};

}  // namespace voxkiln
