// ITK's readers, which run in the helper.
#pragma once

#include <map>

#include "core/formats/array/array_source.h"
#include "core/formats/parser_calls.h"

namespace voxkiln {

enum class ItkReader { Nrrd, Png, Jpeg, Bmp, Dicom, Vtk };

/// What ITK tells of a file. Vectors go x, y, z.
struct ItkImage {
    ArrayHeader header;
    /// Where the voxels start, if they lie in the file plain and in one piece. Never set for NRRD.
    std::optional<std::uint64_t> plainOffset;
    std::vector<double> steps;
    std::vector<double> origin;
    std::vector<std::vector<double>> directions;  ///< of each axis
    std::map<std::string, std::string> tags;      ///< those of kDicomTags that it has
};

/// Series, its description, instance, pixel size, slice thickness, and the date and time of acquisition.
inline constexpr std::array kDicomTags{"0020|000e", "0008|103e", "0020|0013", "0028|0030",
                                       "0018|0050", "0008|0022", "0008|0032"};

NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(ArrayHeader, sizes, components, dtype, byteOrder)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(ItkImage, header, plainOffset, steps, origin, directions, tags)

/// {reader, file, read}: the ItkImage of `read`. `file` names it in errors.
inline constexpr const char* kDescribeWithItk = "describe-with-itk";
/// {reader, file, read, bytes}: the whole array, in the host's byte order.
inline constexpr const char* kDecodeWithItk = "decode-with-itk";

}  // namespace voxkiln
