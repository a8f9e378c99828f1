#include "core/ops/segment/declare.h"

#include "core/base/error.h"
#include "core/ops/arithmetic/convert.h"

namespace voxkiln {
namespace {

std::string unitsOf(const Arguments& arguments) {
    return arguments.has("units") ? arguments.text("units") : "auto";
}

}  // namespace

Parameter connectivityParameter(const std::string& defaultValue) {
    return {
        .name = "connectivity",
        .label = "Connectivity",
        .help =
            "Voxels touch by a face (1), by an edge too (2), or by a corner too (3): 6, 18 or 26 neighbours.",
        .defaultValue = defaultValue,
        .limits = {1, 3},
        .slider = {1, 3},
        .isWhole = true};
}

int connectivityOf(const Arguments& arguments) {
    return static_cast<int>(arguments.number("connectivity"));
}

std::optional<Vector3> voxelSizeOf(const VolumeInfo& info) {
    Spacing size = info.spacing;
    for (const Axis axis : kAxes) {
        if (info.shape.space[axis] == 1) {
            size[axis] = 1;
            break;
        }
    }
    if (!size[kZ] || !size[kY] || !size[kX]) {
        return {};
    }
    return Vector3{*size[kZ], *size[kY], *size[kX]};
}

Parameter unitsParameter(const std::string& help) {
    return {.name = "units",
            .label = "Units",
            .help = help + " auto means micrometres if the voxel size is known, and else voxels.",
            .kind = ParameterKind::Choice,
            .defaultValue = "auto",
            .choices = {"auto", "um", "voxels"},
            .advanced = true};
}

Vector3 voxelSizeInUnits(const Arguments& arguments) {
    const std::optional<Vector3> known = voxelSizeOf(arguments.input());
    if (!known && unitsOf(arguments) == "um") {
        throw UsageError("units=um: the voxel size is unknown", Remedy::SetVoxelSize, "use units=voxels");
    }
    return known && unitsOf(arguments) != "voxels" ? *known : Vector3{1, 1, 1};
}

void tellAboutUnits(const Arguments& arguments) {
    const VolumeInfo& input = arguments.input();
    if (unitsOf(arguments) == "auto" && !voxelSizeOf(input) && input.spacing != Spacing{}) {
        arguments.tell("the voxel size is not known along every axis, so it works in voxels.");
    }
}

Axis finestAxis(const Vector3& step, const Index3& size) {
    return std::ranges::min(kAxes, {}, [&](Axis axis) { return std::pair(size[axis] == 1, step[axis]); });
}

void requireSameGrid(const Arguments& arguments) {
    const Index3& own = arguments.input().shape.space;
    for (const VolumeInfo& other : arguments.inputs()) {
        if (other.shape.space != own) {
            throw UsageError("a stack of " + formatSize(other.shape.space) + " does not fit one of " +
                             formatSize(own) + "; name a step or a file of the same size");
        }
    }
}

TiledTask wholeStackTask(const Arguments& arguments, DType own, Content content, WholeStackFunction function,
                         std::function<Scratch(const Index3&)> scratch) {
    requireSameGrid(arguments);
    TiledTask task = taskOnSameGrid(arguments, own);
    task.result.content = content;
    task.precision = Precision::Integers;
    task.isEstimable = true;
    task.computedBox = [whole = Box3::of(task.result.shape.space)](const Box3&) { return whole; };
    task.scratch = [scratch = std::move(scratch), own, converts = task.result.dtype != own](const Box3& box) {
        Scratch arrays = scratch(box.size());
        arrays.push_back(converts ? box.voxels() * byteSize(own) : 0);
        return arrays;
    };
    task.run = [function = std::move(function)](Context& context, const Tile& tile) {
        // For an estimate, a cached input may hold more than the box.
        std::vector<DeviceArray> inputs;
        inputs.reserve(tile.inputs.size());
        for (const Patch& input : tile.inputs) {
            inputs.push_back(shapedAs(context, input.array, {tile.box.relativeTo(input.box)}));
        }
        return shapedAs(context, function(context, inputs), {{}, tile.dtype, tile.clipFlag});
    };
    return task;
}

Task sweptUnlessItFits(const TiledTask& atOnce, std::function<void(Sweep&)> sweep) {
    return {atOnce, Swept{std::move(sweep), static_cast<const Tiled&>(atOnce)}};
}

DeviceArray shapedAs(Context& context, const DeviceArray& array, const Output& output) {
    const DType dtype = output.dtype.value_or(array.dtype);
    const Box3 region = output.region.value_or(array.box());
    return dtype == array.dtype && region == array.box()
               ? array
               : convert(context, array, {region, dtype, output.clipFlag});
}

}  // namespace voxkiln
