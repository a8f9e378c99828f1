#pragma once

#include "core/ops/declare.h"
#include "core/ops/pieces.h"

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
/// For a step that computes with brightness. It is easily added after steps that have made labels.
void tellIfGivenLabels(const Arguments& arguments);
/// The axis with the smallest step, among those that are longer than 1.
Axis finestAxis(const Vector3& step, const Index3& size);

/// Throws UsageError unless all inputs have the shape of the first.
void requireSameGrid(const Arguments& arguments);

/// Tells the user if an input is not the mask or the labels that the step takes. Most files do not say what
/// they hold, so call the result with the input's voxels.
std::function<void(const Sweep&)> expectContent(const Arguments& arguments, Content wanted,
                                                std::size_t input = 0);

/// The one channel of an input that holds a mask or labels. A step with channels= passes the others on as
/// they were.
std::optional<std::int64_t> channelWithObjects(const Arguments& arguments, std::size_t input);

/// A step that needs the whole of each input. If that fits, it sweeps them on the device.
struct WholeStackStep {
    std::optional<Content> takes;
    DType dtype = DType::UInt32;
    Content makes = Content::Labels;
    std::size_t arrays = 0;  ///< of four bytes a voxel that it then holds, besides its inputs and its result
    std::function<Store(Sweep&)> sweep;
    std::optional<Measurement> measurement;
};
Task wholeStackTask(const Arguments& arguments, const WholeStackStep& step);

/// `array` itself, unless `output` asks for a part or for another type.
DeviceArray shapedAs(Context& context, const DeviceArray& array, const Output& output);

}  // namespace voxkiln
