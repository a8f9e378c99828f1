#pragma once

#include <nifti1.h>

#include "core/formats/array/array_place.h"

// The fields of a NIfTI header that say where the array lies. All are in the host's byte order.

namespace voxkiln {

ArrayPlace niftiPlace(const nifti_1_header& header);
/// Sets the voxel size, its unit, the qform and the sform.
void setNiftiPlace(nifti_1_header& header, const VolumeInfo& info);

}  // namespace voxkiln
