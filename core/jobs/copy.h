#pragma once

#include "core/base/job_control.h"
#include "core/volume/source.h"

namespace voxkiln {

/// Streams `box` of `source` into `sink`, whose indices count from the box's corner, on all cores.
void copyVoxels(const Source& source, const Box& box, Sink& sink, const JobControl& control = {});

}  // namespace voxkiln
