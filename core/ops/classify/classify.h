#pragma once

#include "core/ops/operation.h"

namespace voxkiln {

/// The places of what the step offers to look at while it is taught, among its task's overlay.
enum class TeachingView { Classes, Uncertainty };

/// The word of a stroke that paints this class, or for 0 of one that erases.
std::string wordOfClass(int label);
/// The reverse, and 0 for any other word.
int classOfWord(const std::string& word);

Operation classifyOperation();

}  // namespace voxkiln
