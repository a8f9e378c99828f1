#pragma once

#include "core/ops/arguments.h"
#include "core/ops/task.h"

namespace voxkiln {

Parameter fieldParameter();
/// The input's voxels, cut or extended as that setting says.
VolumeInfo gridOfField(const Arguments& arguments, const FramedTable& transform);

/// Moves each frame of the input as its row of `transform` says, onto the voxels of `grid`.
TiledTask movedTask(const Arguments& arguments, const FramedTable& transform, const VolumeInfo& grid);
/// For such a task: each frame of the result shows what another would.
TiledTask ofOtherFrame(TiledTask task, const std::function<Frame(Frame)>& other);

}  // namespace voxkiln
