#pragma once

#include <string>

#include "core/base/error.h"

namespace voxkiln {

class Registry;
struct Operation;

/// With the app's control for its remedy.
std::string inAppTerms(const Problem& problem);
std::string inAppTerms(const std::exception& error);
/// With the labels of the operation's settings in place of their keys. Quoted text is the user's, and stays.
std::string withSettingLabels(const std::string& message, const Operation& operation);
/// With µm for um after a number and in brackets.
std::string withMicroSign(const std::string& text);
/// With steps and settings named as their cards name them.
std::string noticeInAppTerms(const std::string& notice, const Registry& registry);

}  // namespace voxkiln
