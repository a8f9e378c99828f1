#pragma once

#include "core/formats/open.h"

namespace voxkiln {

/// A file that a step names: a TableSource if its name ends in .csv, .tsv or .vkmodel, and else a stack.
std::shared_ptr<const Source> openStepFile(const std::filesystem::path& path,
                                           const OpenOptions& options = {});

}  // namespace voxkiln
