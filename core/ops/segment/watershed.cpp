#include "core/ops/segment/watershed.h"

#include "core/base/error.h"
#include "core/ops/measure/object_tally.h"
#include "core/ops/segment/declare.h"
#include "core/ops/segment/flood.h"
#include "core/ops/segment/flood_objects.h"
#include "core/ops/segment/host_labels.h"
#include "core/ops/segment/known_blocks.h"

namespace voxkiln {
namespace {

Volume seedLabels(const Volume& seeds) {
    Volume labels = asLabels(seeds);
    if (std::ranges::count(labels.voxels<std::uint32_t>(), kOutsideFlood) > 0) {
        throw UsageError(
            "the labels of seeds must be below 4294967295; number them anew with the step label");
    }
    return labels;
}

void fillOutside(const Volume& mask, Volume& labels, std::uint32_t outside) {
    const std::span label = labels.voxels<std::uint32_t>();
    visitDType(mask.info().dtype, [&]<class Voxel>(Voxel) {
        std::ranges::transform(
            mask.voxels<Voxel>(), label, label.begin(),
            [outside](Voxel inside, std::uint32_t own) { return inside != 0 ? own : outside; });
    });
}

Volume floodLevels(Context& context, const DeviceArray& heights, const Watershed& settings) {
    Volume levels = downloaded(context, shapedAs(context, heights, {.dtype = DType::Float32}));
    if (settings.invert) {
        std::ranges::transform(levels.voxels<float>(), levels.voxels<float>().begin(), std::negate());
    }
    return levels;
}

/// The inputs are the heights, the seeds and a mask.
void watershedInPieces(Sweep& sweep, const Watershed& settings) {
    Context& context = sweep.context;
    const Store& mask = sweep.inputs[2];
    const Store levels = sweep.makeStore(DType::Float32, sweep.box);
    const Store labels =
        sweep.result.dtype() == DType::UInt32 ? sweep.result : sweep.makeStore(DType::UInt32, sweep.box);
    const std::vector<Box3> pieces = hostPieces(sweep);
    for (const Box3& piece : pieces) {
        levels.write(piece, floodLevels(context, sweep.inputs[0].load(context, piece), settings).bytes());
        Volume seeds = seedLabels(sweep.inputs[1].read(piece));
        fillOutside(mask.read(piece), seeds, 0);
        labels.write(piece, seeds.bytes());
        sweep.advanceBy(piece, 10);
    }
    floodEachObject(
        sweep, mask, settings.connectivity, levels, labels,
        [&](Volume& heights, Volume& own) { flood(context, heights, own, settings.connectivity); }, 0.8);
    for (const Box3& piece : pieces) {
        if (labels.source != sweep.result.source) {
            saveResult(sweep, labels.read(piece), piece);
        }
        sweep.advanceBy(piece, 10);
    }
}

Task prepareWatershed(const Arguments& arguments) {
    requireFloodable(arguments.input().shape.space);
    const Watershed settings{.connectivity = connectivityOf(arguments), .invert = arguments.flag("invert")};
    TiledTask task = wholeStackTask(
        arguments, DType::UInt32, Content::Labels,
        [settings](Context& context, const std::vector<DeviceArray>& inputs) {
            Watershed own = settings;
            own.mask = inputs.size() > 2 ? &inputs[2] : nullptr;
            return watershed(context, inputs[0], inputs[1], own);
        },
        [](const Index3&) { return Scratch{}; });
    task.precision = Precision::Float32;
    task.hostBytesPerVoxel = kFloodBytesPerVoxel;
    if (arguments.inputs().size() > 2) {
        return sweptUnlessItFits(task, [settings](Sweep& sweep) { watershedInPieces(sweep, settings); });
    }
    return task;
}

}  // namespace

DeviceArray watershed(Context& context, const DeviceArray& heights, const DeviceArray& seeds,
                      const Watershed& settings, const Output& output) {
    if (seeds.size != heights.size || (settings.mask != nullptr && settings.mask->size != heights.size)) {
        throw UsageError("the seeds and the mask of a watershed must have the size of its heights");
    }
    Volume labels = seedLabels(downloaded(context, seeds));
    if (settings.mask != nullptr) {
        fillOutside(downloaded(context, *settings.mask), labels, kOutsideFlood);
    }
    Volume levels = floodLevels(context, heights, settings);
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
                        .required = true,
                        .isPaired = true},
                       {.name = "mask",
                        .label = "Mask",
                        .help = "Labels stay where this is not 0. If it is not given, they fill the stack.",
                        .kind = ParameterKind::Input,
                        .isPaired = true},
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
