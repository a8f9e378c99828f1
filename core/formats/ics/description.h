// What libics, which runs in the helper, tells of an ICS header.
#pragma once

#include "core/formats/parser_calls.h"

namespace voxkiln {

struct IcsAxis {
    std::string name;
    std::int64_t size = 1;
    double origin = 0;
    double step = 1;
    std::string unit;
};

struct IcsHeader {
    std::vector<IcsAxis> axes;  ///< fastest first
    DType dtype = DType::UInt8;
    std::endian byteOrder = std::endian::little;
    bool isDeflated = false;
    std::string dataFile;  ///< empty for version 1, whose voxels are in the IDS of the same name
    std::uint64_t offset = 0;
    std::vector<Optics> optics;  ///< for each channel that the header describes
};

NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(IcsAxis, name, size, origin, step, unit)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(IcsHeader, axes, dtype, byteOrder, isDeflated, dataFile, offset, optics)

/// {file}: an IcsHeader.
inline constexpr const char* kDescribeIcs = "describe-ics";

}  // namespace voxkiln
