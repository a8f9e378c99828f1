#include "core/ops/segment/outlines.h"

#include "core/device/memory_pool.h"
#include "core/ops/engine/rows.h"
#include "core/ops/segment/known_blocks.h"
#include "core/ops/segment/local_labels.h"

namespace voxkiln {
namespace {

double outlinedBlocks(double z, double y, double x) {
    return known::depthInBlock(z, y, x) == 1 ? known::numberedBlocks(z, y, x) : 0;
}

void tryOutlining(Context& context, const KernelSpec& kernel);

DeviceArray outlinesOf(Context& context, const DeviceArray& labels, const Box3& region, std::int32_t reachZ) {
    DeviceArray result = context.memory().allocate(DType::UInt32, region.size());
    runOverRows(context, {.file = "segment/outlines.cl", .name = "outlines", .trial = tryOutlining},
                result.size, {labels, labels.size, region.begin(), reachZ, result, result.size});
    return result;
}

void tryOutlining(Context& context, const KernelSpec& /*kernel*/) {
    const Specimen in(context, DType::UInt32, known::kBlocksSize, known::byIndex(known::numberedBlocks));
    expectVoxels(context, outlinesOf(context, in.array, in.array.box(), 1), known::byIndex(outlinedBlocks));
}

Task prepareOutlines(const Arguments& arguments) {
    const std::int32_t reachZ = arguments.flag("in_plane") ? 0 : 1;
    return localLabelTask(arguments,
                          {Content::Mask,
                           {reachZ, 1, 1},
                           0,
                           [reachZ](Context& context, const DeviceArray& labels, const Box3& region) {
                               return outlinesOf(context, labels, region, reachZ);
                           }});
}

}  // namespace

Operation outlinesOperation() {
    return {
        .name = "outlines",
        .label = "Outlines",
        .family = "Segment",
        .help = "Keeps the outermost voxels of each object of a mask or of labels, with their label.",
        .parameters = {{.name = "in_plane",
                        .label = "Plane by plane",
                        .help =
                            "Outlines each plane on its own, so that an object's top and bottom stay open.",
                        .kind = ParameterKind::Flag,
                        .defaultValue = "false"}},
        .prepare = prepareOutlines,
        .knownAnswer = {"", known::numberedBlocks, outlinedBlocks}};
}

}  // namespace voxkiln
