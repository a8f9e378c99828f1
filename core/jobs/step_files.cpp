#include "core/jobs/step_files.h"

#include <algorithm>

#include "core/base/files.h"
#include "core/base/text.h"
#include "core/formats/open.h"
#include "core/formats/table_file.h"

namespace voxkiln {

SourceResolver StepFiles::resolver() {
    return [this](const std::string& name) {
        if (!sources_.contains(name)) {
            sources_.emplace(name, openStepFile(pathFromUtf8(name), options_));
        }
        return sources_.at(name);
    };
}

std::vector<std::filesystem::path> StepFiles::paths() const {
    std::vector<std::filesystem::path> all;
    for (const auto& [name, source] : sources_) {
        std::ranges::move(source->origin().files, std::back_inserter(all));
    }
    return all;
}

std::vector<std::string> StepFiles::notices() const {
    std::vector<std::string> all;
    for (const auto& [name, source] : sources_) {
        for (const std::string& notice : source->notices()) {
            all.push_back(quote(name) + ": " + notice);
        }
    }
    return all;
}

}  // namespace voxkiln
