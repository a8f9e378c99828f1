#pragma once

#include <map>

#include "core/formats/parser_calls.h"

namespace voxkiln {

using ParserServices = std::map<std::string, ParserService>;

// By the names that the readers in core/formats give them. No file stays open between calls.
ParserServices hdf5Services();
ParserServices itkServices();
ParserServices icsServices();
ParserServices compoundFileServices();
ParserServices pictureCodecServices();

}  // namespace voxkiln
