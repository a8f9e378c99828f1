#include "core/ops/segment/watershed.h"

#include "core/base/error.h"
#include "core/ops/segment/declare.h"
#include "core/ops/segment/flood.h"
#include "core/ops/segment/host_labels.h"
#include "core/ops/segment/known_blocks.h"

namespace voxkiln {
namespace {

void closeOutside(const Volume& mask, std::span<std::uint32_t> labels) {
    visitDType(mask.info().dtype, [&]<class Voxel>(Voxel) {
        std::ranges::transform(
            mask.voxels<Voxel>(), labels, labels.begin(),
            [](Voxel inside, std::uint32_t label) { return inside != 0 ? label : kOutsideFlood; });
    });
}

Task prepareWatershed(const Arguments& arguments) {
    requireFloodable(arguments.input().shape.space);
    const Watershed settings{.connectivity = connectivityOf(arguments), .invert = arguments.flag("invert")};
    Task task = wholeStackTask(
        arguments, DType::UInt32, Content::Labels,
        [settings](Context& context, const std::vector<DeviceArray>& inputs) {
            Watershed own = settings;
            own.mask = inputs.size() > 2 ? &inputs[2] : nullptr;
            return watershed(context, inputs[0], inputs[1], own);
        },
        [](const Index3&) { return Scratch{}; });
    task.narrows = true;
    task.hostBytesPerVoxel = kFloodBytesPerVoxel;
    return task;
}

}  // namespace

DeviceArray watershed(Context& context, const DeviceArray& heights, const DeviceArray& seeds,
                      const Watershed& settings, const Output& output) {
    if (seeds.size != heights.size || (settings.mask != nullptr && settings.mask->size != heights.size)) {
        throw UsageError("the seeds and the mask of a watershed must have the size of its heights");
    }
    Volume labels = asLabels(downloaded(context, seeds));
    if (std::ranges::count(labels.voxels<std::uint32_t>(), kOutsideFlood) > 0) {
        throw UsageError(
            "the labels of seeds must be below 4294967295; number them anew with the step label");
    }
    if (settings.mask != nullptr) {
        closeOutside(downloaded(context, *settings.mask), labels.voxels<std::uint32_t>());
    }
    Volume levels = downloaded(context, shapedAs(context, heights, {.dtype = DType::Float32}));
    if (settings.invert) {
        std::ranges::transform(levels.voxels<float>(), levels.voxels<float>().begin(), std::negate());
    }
    flood(context, levels, labels, settings.connectivity);
    return shapedAs(context, uploaded(context, labels), output);
}

Operation watershedOperation() {
    return {
        .name = "watershed",
        .label = "Watershed from seeds",
        .family = "Segment",
        .help = "Grows labelled seeds through the image, from dark to bright, until they meet.",
        .footprint = Footprint::Whole,
        .parameters = {{.name = "seeds",
                        .label = "Seeds",
                        .help = "The labels to grow: an earlier step or a file.",
                        .kind = ParameterKind::Input,
                        .required = true},
                       {.name = "mask",
                        .label = "Mask",
                        .help = "Labels stay where this is not 0. If it is not given, they fill the stack.",
                        .kind = ParameterKind::Input},
                       {.name = "invert",
                        .label = "Bright first",
                        .help = "Grows from bright to dark, as suits bright objects or a distance map.",
                        .kind = ParameterKind::Flag,
                        .defaultValue = "false"},
                       connectivityParameter("1")},
        .prepare = prepareWatershed,
        .knownAnswer = {.settings = "input=depth seeds=cores mask=source invert=true",
                        .input = known::blocks,
                        .result = known::numberedBlocks,
                        .before = {"distance id=depth", "threshold value=2.5", "label id=cores"}}};
}

}  // namespace voxkiln
