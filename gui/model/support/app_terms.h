#pragma once

#include <string>

namespace voxkiln {

struct Operation;

/// The core's messages name the command line's remedies. This names the app's controls in their place, and
/// with `operation`, the labels of its settings in place of their keys. Quoted text is the user's, and stays.
std::string inAppTerms(const std::string& message, const Operation* operation = nullptr);

}  // namespace voxkiln
