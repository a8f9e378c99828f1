#pragma once

#include <map>

#include "core/io/parser_calls.h"

namespace voxkiln {

using ParserServices = std::map<std::string, ParserService>;

// By the names in core/io/hdf5/description.h and core/io/itk/image_io.h. No file stays open between calls.
ParserServices hdf5Services();
ParserServices nrrdServices();

}  // namespace voxkiln
