#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "core/pipeline/presets.h"

namespace voxkiln {

/// Something that can be added to a pipeline: an operation, or else a preset.
struct CatalogueEntry {
    std::string name;
    std::string label;
    std::string family;
    std::string help;
    const Operation* operation = nullptr;
    const Preset* preset = nullptr;
};

/// Those that hold every word of `query`, best first. A word counts most in a name, and least in the help.
std::vector<CatalogueEntry> searchCatalogue(const Registry& registry, std::string_view query);

}  // namespace voxkiln
