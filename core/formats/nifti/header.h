#pragma once

#include <nifti1.h>

#include "core/formats/array/array_source.h"

namespace voxkiln {

struct NiftiType {
    std::int16_t code;
    DType dtype;
};
inline constexpr std::array<NiftiType, 13> kNiftiTypes{{{DT_UINT8, DType::UInt8},
                                                        {DT_RGB24, DType::UInt8},
                                                        {DT_RGBA32, DType::UInt8},
                                                        {DT_INT8, DType::Int8},
                                                        {DT_UINT16, DType::UInt16},
                                                        {DT_INT16, DType::Int16},
                                                        {DT_UINT32, DType::UInt32},
                                                        {DT_INT32, DType::Int32},
                                                        {DT_FLOAT32, DType::Float32},
                                                        {DT_FLOAT64, DType::Float64},
                                                        {DT_INT64, DType::Int64},
                                                        {DT_UINT64, DType::UInt64},
                                                        {DT_COMPLEX64, DType::Complex64}}};

/// The header of NIfTI-1, of NIfTI-2, or of Analyze 7.5, which is NIfTI-1 without units and orientation.
struct NiftiHeader {
    ArrayHeader array;
    std::optional<ArrayStorage::Scaling> scaling;
    nifti_1_header geometry{};  ///< its fields on place and time, in the host's byte order
    bool isAlone = false;       ///< the voxels are in another file
    std::uint64_t dataOffset = 0;
    std::string extensions;

    /// Throws FileError.
    static NiftiHeader read(const std::filesystem::path& path, bool isCompressed);
};

}  // namespace voxkiln
