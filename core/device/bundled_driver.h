#pragma once

#include <vector>

// The download for Linux brings an OpenCL loader, and a driver for the CPU. Elsewhere these do nothing.

struct _cl_platform_id;  // NOLINT(bugprone-reserved-identifier): OpenCL's own name

namespace voxkiln {

/// Tells that driver where its linker is. This changes the environment, so call it before any thread starts.
void prepareBundledDriver();

/// The drivers named in OCL_ICD_FILENAMES, which Khronos' loader would find and the bundled one does not.
std::vector<_cl_platform_id*> platformsThatTheBundledLoaderMisses();

/// Loads the driver for the CPU.
std::vector<_cl_platform_id*> bundledPlatforms();

}  // namespace voxkiln
