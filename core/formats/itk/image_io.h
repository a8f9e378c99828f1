#pragma once

#include <bit>
#include <cstdint>
#include <vector>

#include "core/formats/parser_calls.h"
#include "core/volume/dtype.h"

// ITK's NRRD reader, which runs in the helper.

namespace voxkiln {

struct ArrayHeader {
    std::vector<std::int64_t> sizes;  ///< x, y, z, then further axes
    std::vector<double> steps;        ///< for the same axes, in no particular unit
    std::int64_t components = 1;      ///< interleaved
    DType dtype = DType::UInt8;
    std::endian byteOrder = std::endian::native;  ///< in the file
};

NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(ArrayHeader, sizes, steps, components, dtype, byteOrder)

/// {file, read}: the ArrayHeader of `read`. `file` names it in errors.
inline constexpr const char* kDescribeNrrd = "describe-nrrd";
/// {file, read, bytes}: the whole array, in the host's byte order.
inline constexpr const char* kDecodeNrrd = "decode-nrrd";

}  // namespace voxkiln
