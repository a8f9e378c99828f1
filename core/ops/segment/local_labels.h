#pragma once

#include "core/ops/segment/declare.h"

namespace voxkiln {

/// A mask stays one. All else counts as labels.
Content maskOrLabels(const Arguments& arguments);

/// A step whose labels depend only on those within `reach`, and keep their type.
struct LocalLabelStep {
    Content takes = Content::Labels;
    Index3 reach{};
    std::size_t arrays = 0;  ///< of four bytes a voxel with the halo, besides the labels and the result
    /// From uint32 labels to those of a region of them.
    std::function<DeviceArray(Context&, const DeviceArray& labels, const Box3& region)> run;
};
TiledTask localLabelTask(const Arguments& arguments, const LocalLabelStep& step);

}  // namespace voxkiln
