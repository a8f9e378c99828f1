#pragma once

#include <string>

#include "core/base/error.h"

namespace voxkiln {

struct Operation;

/// With the app's control for its remedy.
std::string inAppTerms(const Problem& problem);
std::string inAppTerms(const std::exception& error);
/// With the labels of the operation's settings in place of their keys. Quoted text is the user's, and stays.
std::string withSettingLabels(const std::string& message, const Operation& operation);

}  // namespace voxkiln
