#pragma once

#include <map>

#include "core/volume/source.h"

namespace voxkiln {

/// Whether the file holds other series, or its reader had to guess what an axis is.
bool leavesAChoice(const Source& source);
/// Those of T, C and Z that are longer than 1, in the file's order, with their lengths.
std::vector<std::pair<char, std::int64_t>> namedPlaneAxes(const Source& source);
/// OpenOptions::axes that give each of those axes its new letter. Throws UsageError if two get the same.
std::string renamedAxes(const Source& source, const std::map<char, char>& names);

}  // namespace voxkiln
