#include "core/ops/segment/declare.h"

#include "core/base/error.h"
#include "core/device/kernel_runner.h"
#include "core/ops/arithmetic/convert.h"
#include "core/ops/engine/grids.h"

namespace voxkiln {
namespace {

std::string unitsOf(const Arguments& arguments) {
    return arguments.has("units") ? arguments.text("units") : "auto";
}

/// In a mask or labels, neighbours that are not 0 are mostly equal. It looks at the middle alone.
bool looksLikeImage(const Store& store, const Box3& box) {
    constexpr Index3 kSample{1, 8, 128};
    constexpr int kFewestPairs = 100;
    Box3 middle = box;
    for (const Axis axis : kAxes) {
        middle[axis].begin += std::max<std::int64_t>(box[axis].size() - kSample[axis], 0) / 2;
        middle[axis].end = std::min(middle[axis].begin + kSample[axis], box[axis].end);
    }
    const Volume voxels = store.read(middle);
    int pairs = 0;
    int unequal = 0;
    forEachVoxelOf(Box3::of(middle.size()).grown({}, {0, 0, -1}), [&](const Index3& at) {
        const double own = voxels.at({}, at);
        const double next = voxels.at({}, {at[kZ], at[kY], at[kX] + 1});
        pairs += own != 0 && next != 0 ? 1 : 0;
        unequal += own != 0 && next != 0 && own != next ? 1 : 0;
    });
    return pairs >= kFewestPairs && 3 * unequal > pairs;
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
            .help = help + " With auto, it is micrometres if the voxel size is known, and else voxels.",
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

void tellIfGivenLabels(const Arguments& arguments) {
    if (arguments.input().content[0] == Content::Labels) {
        arguments.tell(
            "the input holds labels, and their numbers are taken for brightness. To work on the image, set "
            "input=source or remove the earlier steps.");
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

std::function<void(const Sweep&)> expectContent(const Arguments& arguments, Content wanted,
                                                std::size_t input) {
    const std::optional<std::int64_t> channel =
        input > 0 ? channelWithObjects(arguments, input) : std::nullopt;
    const Content content =
        channel ? arguments.wholeInput(input).content[*channel] : arguments.input(input).content[0];
    if (wanted == Content::Labels && content == Content::Mask) {
        arguments.tell(
            "it takes labels and has a mask, so all counts as one object. Put a label or split step before "
            "it.");
    }
    const bool isMask = wanted == Content::Mask;
    const std::string kind = isMask ? "a mask" : "labels";
    const std::string& step = arguments.operationName();
    const std::string remedy = std::string("Put ") +
                               (isMask ? "a threshold step" : "a nuclei step, or threshold and label,") +
                               " before it";
    return [=, hasChannels = arguments.input().shape.c > 1](const Sweep& sweep) {
        const std::string notice =
            input > 0 ? "The second stack of " + step + " should be " + kind + ", but looks like an image."
                      : step + " takes " + kind + ", but " +
                            (hasChannels ? "channel " + std::to_string(sweep.frame.c) : "its input") +
                            " looks like an image. " + remedy +
                            (hasChannels ? ", or leave that channel out with channels=." : ".");
        if (content == Content::Intensity && looksLikeImage(sweep.inputs[input], sweep.box)) {
            sweep.context.tell(notice);
        }
    };
}

std::optional<std::int64_t> channelWithObjects(const Arguments& arguments, std::size_t input) {
    const VolumeInfo& stack = arguments.wholeInput(input);
    const std::vector<Content> contents = stack.content.list(stack.shape.c);
    if (contents.size() > 1 && std::ranges::count_if(contents, isDiscrete) != 1) {
        return {};
    }
    return std::ranges::max_element(contents, {}, isDiscrete) - contents.begin();
}

Task wholeStackTask(const Arguments& arguments, const WholeStackStep& step) {
    requireSameGrid(arguments);
    const auto run = [check = step.takes ? expectContent(arguments, *step.takes) : nullptr,
                      own = step.sweep](Sweep& sweep) {
        if (check) {
            check(sweep);
        }
        return own(sweep);
    };
    TiledTask task = taskOnSameGrid(arguments, step.dtype);
    task.result.content = step.makes;
    task.precision = Precision::Integers;
    task.isEstimable = true;
    task.computedBox = [whole = Box3::of(task.result.shape.space)](const Box3&) { return whole; };
    task.scratch = [arrays = step.arrays + (task.result.dtype == step.dtype ? 0 : 1)](const Box3& box) {
        return Scratch(arrays, box.voxels() * sizeof(float));
    };
    task.run = [run, name = arguments.operationName(), recorded = arguments.input().recorded](
                   Context& context, const Tile& tile) {
        constexpr std::uint64_t kNoLimit = std::uint64_t{1} << 48;
        Sweep sweep{.context = context,
                    .stepName = name,
                    .frame = tile.frame,
                    .box = tile.box,
                    .deviceBytes = kNoLimit,
                    .hostBytes = kNoLimit,
                    .makeStore =
                        [&](DType dtype, const Box3& box) {
                            return Store::onDevice(context, {{}, dtype, box.size()}, box);
                        },
                    .advance = [&](double) { context.kernels().throwIfCancelled(); },
                    .mostPieceVoxels = kMostResidentVoxels,
                    .recorded = &recorded,
                    .tables = tile.tables,
                    .measured = tile.measured};
        for (const Patch& input : tile.inputs) {
            sweep.inputs.push_back(Store::onDevice(context, input.array, input.box));
        }
        return shapedAs(context, run(sweep).load(context, tile.box), {{}, tile.dtype, tile.clipFlag});
    };
    return {task.geometry(), Swept{run, task.tiled()}, step.measurement};
}

DeviceArray shapedAs(Context& context, const DeviceArray& array, const Output& output) {
    const DType dtype = output.dtype.value_or(array.dtype);
    const Box3 region = output.region.value_or(array.box());
    return dtype == array.dtype && region == array.box()
               ? array
               : convert(context, array, {region, dtype, output.clipFlag});
}

}  // namespace voxkiln
