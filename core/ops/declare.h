#pragma once

#include "core/device/context.h"
#include "core/ops/arguments.h"
#include "core/ops/engine/border.h"
#include "core/ops/engine/rank.h"
#include "core/ops/engine/separable.h"
#include "core/ops/task.h"

// What the declarations of operations have in common.

namespace voxkiln {

/// `own`, followed by mode and cval.
std::vector<Parameter> withBorder(std::vector<Parameter> own, const std::string& defaultMode = "reflect");
/// The same, followed by stride.
std::vector<Parameter> withBorderAndStride(std::vector<Parameter> own);
Border borderOf(const Arguments& arguments);
Parameter windowSizeParameter(double sliderEnd);
Parameter scopeParameter();
Parameter sigmaParameter(const std::string& help, const std::string& defaultValue = "1");
Parameter seedParameter();
/// Throws UsageError unless each axis of `other` is as long as that of the step's input, or of length 1.
void requireBroadcast(const Arguments& arguments, const VolumeInfo& other);

/// A task whose result lies on its input's grid, and has the type `own` unless dtype= says otherwise.
Task taskOnSameGrid(const Arguments& arguments, DType own);
/// The same, for a filter that reads a window around each voxel.
Task windowTask(const Arguments& arguments, DType own, const Index3& window, BorderMode mode,
                bool reflected = false);
Task separableTask(const Arguments& arguments, const SeparableFilter& filter);
Task rankTask(const Arguments& arguments, const RankFilter& filter);
/// `full`, keeping every n-th voxel if the step has a stride.
Task withStride(const Arguments& arguments, Task full);

}  // namespace voxkiln
