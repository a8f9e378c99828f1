#pragma once

#include <map>

#include "core/formats/parser_calls.h"

namespace voxkiln {

using ParserServices = std::map<std::string, ParserService>;

// By the names in core/formats/hdf5/description.h and core/formats/nrrd/itk_calls.h. No file stays open
// between calls.
ParserServices hdf5Services();
ParserServices nrrdServices();

}  // namespace voxkiln
