#pragma once

#include <optional>

#include "core/formats/planes/numbered_name.h"

// The name of a file that the numbers of the others call for. A number that cannot be told is a "*".

namespace voxkiln {

/// The first combination of the counters' values that no file has.
std::optional<std::filesystem::path> missingFromGrid(const NamedFiles& files, const CounterList& counters);
/// The first number that is left out, unless they rise evenly.
std::optional<std::filesystem::path> skippedByCounter(const NamedFiles& files, std::size_t counter);

}  // namespace voxkiln
