#pragma once

#include "core/formats/array/array_source.h"
#include "core/formats/parser_calls.h"

// ITK's NRRD reader, which runs in the helper.

namespace voxkiln {

NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(ArrayHeader, sizes, components, dtype, byteOrder)

/// {file, read}: the ArrayHeader of `read`. `file` names it in errors.
inline constexpr const char* kDescribeNrrd = "describe-nrrd";
/// {file, read, bytes}: the whole array, in the host's byte order.
inline constexpr const char* kDecodeNrrd = "decode-nrrd";

}  // namespace voxkiln
