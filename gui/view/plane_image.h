#pragma once

#include <QImage>

#include "gui/model/layers/display.h"
#include "gui/model/layers/plane_sampling.h"

namespace voxkiln {

/// The layers, which are of one size, added up.
QImage blendedImage(const std::vector<Layer>& layers, const PlaneSampling& sampling);
/// One plane at a pixel a voxel. See rowAxisOf and columnAxisOf for which way it lies.
QImage planeImage(const Volume& volume, Axis normal, std::int64_t plane, const ChannelLook& look);

}  // namespace voxkiln
