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
/// `length`, with a default that follows the voxel's proportions.
Parameter proportional(Parameter length);
/// Throws UsageError unless each axis of `other` is as long as that of the step's input, or of length 1.
void requireBroadcast(const Arguments& arguments, const VolumeInfo& other);
/// Reads the same frame of an input as is computed, or its only time point or channel, or else `channel`.
std::function<Reading(Frame)> alongside(const Arguments& arguments, std::size_t input,
                                        std::optional<std::int64_t> channel = {});
std::function<std::vector<Reading>(Frame)> readingsOf(std::vector<std::function<Reading(Frame)>> each);

/// A task whose result lies on its input's grid, and has the type `own` unless dtype= says otherwise.
TiledTask taskOnSameGrid(const Arguments& arguments, DType own);
/// The same, for a filter that reads a window around each voxel.
TiledTask windowTask(const Arguments& arguments, DType own, const Index3& window, BorderMode mode,
                     bool reflected = false);
TiledTask separableTask(const Arguments& arguments, const SeparableFilter& filter);
TiledTask rankTask(const Arguments& arguments, const RankFilter& filter);
/// A table that is measured from the voxels of the input, over the scope that the step names.
Task tableTask(const Arguments& arguments, Measurement::Scanned scanned);
/// Makes the result 0 where nothing was recorded.
void clearOutsideRecorded(TiledTask& task);
/// `full`, keeping every n-th voxel if the step has a stride.
TiledTask withStride(const Arguments& arguments, TiledTask full);

}  // namespace voxkiln
