#pragma once

#include <filesystem>
#include <map>

#include "core/formats/open.h"
#include "core/pipeline/graph.h"

namespace voxkiln {

/// The files that steps name, each opened once.
class StepFiles {
public:
    /// `options` are those of the input.
    explicit StepFiles(const OpenOptions& options = {}) : options_(options.allowances()) {}

    /// Valid as long as this is.
    SourceResolver resolver();

    /// All that they read.
    std::vector<std::filesystem::path> paths() const;
    std::vector<std::string> notices() const;

private:
    OpenOptions options_;
    std::map<std::string, std::shared_ptr<const Source>> sources_;
};

}  // namespace voxkiln
