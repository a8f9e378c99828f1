#pragma once

#include "core/ops/operation.h"

// The steps that make a PSF, or measure one. Microscope and BeadField do their work.

namespace voxkiln {

Operation psfOperation();
Operation beadPsfOperation();
Operation beadWidthsOperation();

}  // namespace voxkiln
