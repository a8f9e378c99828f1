#pragma once

#include <map>
#include <string>
#include <string_view>
#include <vector>

#include "core/volume/volume.h"

// What a user can correct of a stack's description, beside its axes and voxel size.

namespace voxkiln {

/// Values as people type them, such as "emission@1" = "520nm". A key without a channel is for all channels,
/// and its value may list one for each, with commas between.
using Properties = std::map<std::string, std::string>;

/// The value that clears any property.
inline constexpr std::string_view kUnknownProperty = "unknown";

struct Property {
    std::string name;
    std::string label;
    std::string help;
    bool isPerChannel = false;
    std::vector<std::string> choices;  ///< none if it takes numbers
};

/// In the order in which to show them.
const std::vector<Property>& stackProperties();

/// Throws UsageError for an unknown key, or a value that is malformed or does not fit the stack.
VolumeInfo withProperties(VolumeInfo info, const Properties& properties);
/// The present value, in a form that `withProperties` takes. Throws UsageError for an unknown key.
std::string propertyText(const VolumeInfo& info, std::string_view key);

}  // namespace voxkiln
