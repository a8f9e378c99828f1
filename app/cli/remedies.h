#pragma once

#include <string>
#include <vector>

#include "core/base/error.h"
#include "core/volume/source.h"

// The core names no option. These add the one that helps.

namespace voxkiln {

std::string inCommandLineWords(const Problem& problem);
/// The source's notices, or those of them that apply, and how to correct what it has guessed.
std::vector<std::string> noticesOf(const Source& source, std::vector<std::string> notices);

}  // namespace voxkiln
