#pragma once

#include "core/ops/declare.h"

// What the declarations of operations on masks and labels have in common.

namespace voxkiln {

Parameter connectivityParameter(const std::string& defaultValue);
int connectivityOf(const Arguments& arguments);

/// In micrometres, if it is known. A single plane, along any axis, counts as 1 thick, so that its volumes are
/// areas.
std::optional<Vector3> voxelSizeOf(const VolumeInfo& info);
/// units=auto|um|voxels.
Parameter unitsParameter(const std::string& help);
/// The voxel size, or 1 on each axis, as units= says.
Vector3 voxelSizeInUnits(const Arguments& arguments);
/// Says so if a voxel size that is known in part goes unused.
void tellAboutUnits(const Arguments& arguments);
/// The axis with the smallest step, among those that are longer than 1.
Axis finestAxis(const Vector3& step, const Index3& size);

/// Throws UsageError unless all inputs have the shape of the first.
void requireSameGrid(const Arguments& arguments);

/// What a step computes from the whole of each input, as `own`.
using WholeStackFunction = std::function<DeviceArray(Context&, const std::vector<DeviceArray>& inputs)>;
/// `scratch` leaves out the function's result.
TiledTask wholeStackTask(const Arguments& arguments, DType own, Content content, WholeStackFunction function,
                         std::function<Scratch(const Index3& size)> scratch);

Task sweptUnlessItFits(const TiledTask& atOnce, std::function<void(Sweep&)> sweep);
/// `array` itself, unless `output` asks for a part or for another type.
DeviceArray shapedAs(Context& context, const DeviceArray& array, const Output& output);

}  // namespace voxkiln
