#pragma once

#include <cstdint>

// The kernels that Voxkiln keeps on disk between runs. A driver's own cache is not among them.

namespace voxkiln {

std::uint64_t compiledProgramBytes();
/// They are compiled again when needed. Throws FileError.
void clearCompiledPrograms();

}  // namespace voxkiln
