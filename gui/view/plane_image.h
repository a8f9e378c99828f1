#pragma once

#include <QImage>

#include "gui/model/layers/display.h"
#include "gui/model/layers/plane_sampling.h"

namespace voxkiln {

/// The layers, which are of one size, added up.
QImage blendedImage(const std::vector<Layer>& layers, const PlaneSampling& sampling);

}  // namespace voxkiln
