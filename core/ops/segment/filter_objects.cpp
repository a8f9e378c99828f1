#include "core/ops/segment/filter_objects.h"

#include <algorithm>

#include "core/base/error.h"
#include "core/ops/measure/object_tally.h"
#include "core/ops/segment/declare.h"
#include "core/ops/segment/host_labels.h"
#include "core/ops/segment/known_blocks.h"

namespace voxkiln {
namespace {

/// The labels that pass a filter.
class KeptObjects {
public:
    KeptObjects(const ObjectFilter& filter, const Box3& box) : filter_(filter), box_(box) {}

    /// Objects come by label.
    void judge(const TalliedObject& object) {
        // The margin keeps an object of exactly the limit, which a division by the voxel's volume has
        // rounded.
        constexpr double kRounding = 1e-9;
        Index3 size = box_.size();
        size[kZ] = filter_.border == ObjectFilter::Border::RemoveAtSides ? 1 : size[kZ];
        const auto voxels = static_cast<double>(object.voxels);
        if (voxels >= filter_.leastVoxels * (1 - kRounding) &&
            voxels <= filter_.mostVoxels * (1 + kRounding) &&
            (filter_.border == ObjectFilter::Border::Keep || !object.touchesEdgeOf(box_, size))) {
            labels_.push_back(object.label);
        }
    }

    void applyTo(Volume& labels) const {
        renumber(labels.voxels<std::uint32_t>(), [&](std::uint32_t label) -> std::uint32_t {
            const auto found = std::ranges::lower_bound(labels_, label);
            if (found == labels_.end() || *found != label) {
                return 0;
            }
            return filter_.renumber ? static_cast<std::uint32_t>(found - labels_.begin()) + 1 : label;
        });
    }

private:
    ObjectFilter filter_;
    Box3 box_;
    std::vector<std::uint32_t> labels_;
};

void filterInPieces(Sweep& sweep, const ObjectFilter& filter) {
    const Store& input = sweep.inputs.front();
    KeptObjects kept(filter, sweep.box);
    forEachObject(sweep, input, nullptr, 0.5, [&](const TalliedObject& object) { kept.judge(object); });
    for (const Box3& piece : hostPieces(sweep)) {
        Volume labels = asLabels(input.read(piece));
        kept.applyTo(labels);
        saveResult(sweep, labels, piece);
        sweep.advanceBy(piece, 2);
    }
}

Task prepareFilterObjects(const Arguments& arguments) {
    const Vector3 step = voxelSizeInUnits(arguments);
    const double voxel = step[kZ] * step[kY] * step[kX];
    ObjectFilter filter{.leastVoxels = arguments.number("min_size") / voxel,
                        .border = arguments.choice<ObjectFilter::Border>("border"),
                        .renumber = arguments.flag("renumber")};
    filter.mostVoxels = arguments.has("max_size") ? arguments.number("max_size") / voxel : filter.mostVoxels;
    if (filter.leastVoxels > filter.mostVoxels) {
        throw UsageError("min_size= is above max_size=, which would leave no object");
    }
    TiledTask task = wholeStackTask(
        arguments, DType::UInt32, Content::Labels,
        [filter](Context& context, const std::vector<DeviceArray>& inputs) {
            return filterObjects(context, inputs.front(), filter);
        },
        [](const Index3&) { return Scratch{}; });
    tellAboutUnits(arguments);
    task.hostBytesPerVoxel = sizeof(std::uint32_t) + byteSize(arguments.input().dtype);
    return sweptUnlessItFits(task, [filter](Sweep& sweep) { filterInPieces(sweep, filter); });
}

}  // namespace

DeviceArray filterObjects(Context& context, const DeviceArray& labels, const ObjectFilter& filter,
                          const Output& output) {
    Volume voxels = asLabels(downloaded(context, labels));
    ObjectTally tally;
    tally.add(voxels, labels.box());
    KeptObjects kept(filter, labels.box());
    for (const TalliedObject* object : tally.sorted()) {
        kept.judge(*object);
    }
    kept.applyTo(voxels);
    return shapedAs(context, uploaded(context, voxels), output);
}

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
                       unitsParameter("Of the sizes.")},
        .prepare = prepareFilterObjects,
        .knownAnswer = {
            .settings = "min_size=175 border=remove",
            .input = [](double z, double y, double x) { return known::numberedBlocks(z, y, x + 2); },
            .result = [](double z, double y,
                         double x) { return std::max(known::numberedBlocks(z, y, x + 2) - 1, 0.0); }}};
}

}  // namespace voxkiln
