#include "core/ops/segment/filter_objects.h"

#include "core/ops/objects/labels.h"
#include "core/ops/objects/tally.h"
#include "core/ops/segment/declare.h"
#include "core/ops/segment/known_blocks.h"

namespace voxkiln {
namespace {

struct ObjectFilter {
    enum class Border { Keep, Remove, RemoveAtSides };

    double leastVoxels = 0;
    double mostVoxels = 0;
    Border border = Border::Keep;
    bool renumbers = true;

    bool passes(const TalliedObject& object, const Box3& box) const {
        // The margin keeps an object of exactly the limit, which a division by the voxel's volume has
        // rounded.
        constexpr double kRounding = 1e-9;
        Index3 size = box.size();
        size[kZ] = border == Border::RemoveAtSides ? 1 : size[kZ];
        const auto voxels = static_cast<double>(object.voxels);
        return voxels >= leastVoxels * (1 - kRounding) && voxels <= mostVoxels * (1 + kRounding) &&
               (border == Border::Keep || !object.touchesEdgeOf(box, size));
    }

    Store operator()(Sweep& sweep) const {
        sweep.passes = 2;
        const Field labels = labelsOf(sweep, sweep.inputs.front());
        std::vector<std::uint32_t> kept;
        forEachObject(sweep, labels, {}, [&](const TalliedObject& object) {
            if (passes(object, sweep.box)) {
                kept.push_back(object.label);
            }
        });
        return stored(sweep, keeping(sweep, labels, std::move(kept), renumbers ? 1 : 0));
    }
};

Task prepareFilterObjects(const Arguments& arguments) {
    const Vector3 step = voxelSizeInUnits(arguments);
    const double voxel = step[kZ] * step[kY] * step[kX];
    const ObjectFilter filter{arguments.number("min_size") / voxel,
                              arguments.has("max_size") ? arguments.number("max_size") / voxel : HUGE_VAL,
                              arguments.choice<ObjectFilter::Border>("border"), arguments.flag("renumber")};
    if (filter.leastVoxels > filter.mostVoxels) {
        throw UsageError("min_size= is above max_size=, which would leave no object");
    }
    tellAboutUnits(arguments);
    return wholeStackTask(arguments, {.takes = Content::Labels, .arrays = 1, .sweep = filter});
}

}  // namespace

Operation filterObjectsOperation() {
    return {
        .name = "filter_objects",
        .label = "Filter objects",
        .family = "Segment",
        .help =
            "Removes the labelled objects that are too small, too large, or cut by the edge of the stack.",
        .footprint = Footprint::Whole,
        .parameters = {{.name = "min_size",
                        .label = "Smallest",
                        .help = "The smallest volume to keep, in µm³; for a single plane, the area in µm².",
                        .defaultValue = "0",
                        .limits = {.low = 0},
                        .slider = {0, 500}},
                       {.name = "max_size",
                        .label = "Largest",
                        .help = "The largest volume to keep. If it is not given, there is no limit.",
                        .limits = {.low = 0},
                        .slider = {0, 10000}},
                       {.name = "border",
                        .label = "At the edge",
                        .help =
                            "What to do with objects that touch the edge. remove_xy spares those that touch "
                            "only the first or last plane.",
                        .kind = ParameterKind::Choice,
                        .defaultValue = "keep",
                        .choices = {"keep", "remove", "remove_xy"}},
                       {.name = "renumber",
                        .label = "Renumber",
                        .help =
                            "Numbers the remaining objects from 1, so that the highest label is their count.",
                        .kind = ParameterKind::Flag,
                        .defaultValue = "true",
                        .advanced = true},
                       unitsParameter("The unit of the sizes.")},
        .prepare = prepareFilterObjects,
        .knownAnswer = {
            .settings = "min_size=175 border=remove",
            .input = [](double z, double y, double x) { return known::numberedBlocks(z, y, x + 2); },
            .result = [](double z, double y,
                         double x) { return std::max(known::numberedBlocks(z, y, x + 2) - 1, 0.0); }}};
}

}  // namespace voxkiln
