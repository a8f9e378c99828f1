#pragma once

#include <memory>

#include "core/volume/source.h"

namespace voxkiln {

/// The built-in synthetic specimen: nuclei and filaments, blurred, with shot noise, on anisotropic voxels.
/// It is computed on the host, so it needs no OpenCL device, and is the same on every call.
std::shared_ptr<const Source> sampleSource();

}  // namespace voxkiln
