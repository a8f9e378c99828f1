#pragma once

#include "gui/panels/parameter_control.h"

namespace voxkiln {

/// One slider, or one for each axis, in voxels or micrometres.
ParameterControl* makeAxesControl(const Parameter& parameter, const ParameterControl::OnEdit& onEdit);

}  // namespace voxkiln
