#include "core/ops/nuclei/nuclei.h"

#include "core/base/text.h"
#include "core/ops/engine/grids.h"
#include "core/ops/engine/region.h"
#include "core/ops/nuclei/diameter.h"
#include "core/ops/segment/declare.h"
#include "core/ops/segment/known_blocks.h"

namespace voxkiln {
namespace {

/// `diameter` is in voxels, and 0 if there are no nuclei.
Store labelNuclei(Sweep& sweep, const Vector3& diameter) {
    if (std::ranges::max(diameter) == 0) {
        return stored(sweep, Field::ofFormula(sweep, "0", {}, {}, DType::UInt32));
    }
    sweep.passes = 2 + 24 / static_cast<double>(product(blocksForNuclei(diameter, sweep.box.size())));
    const NucleiStack stack = NucleiStack::of(sweep);
    const FoundNuclei found = findNuclei(stack, diameter);
    Store labels = stack.grid.enlarged(found.labels, found.factor, &found.margins);
    labels.origin = sweep.box.begin();
    const Region region{*sweep.recorded, sweep.frame};
    const auto recordedOnly = [&](const Box3& box) {
        const Patch patch{labels.load(sweep.context, box), box};
        clearUnrecorded(sweep.context, patch, region);
        return patch.array;
    };
    if (!region.holds(sweep.box)) {
        saveField(sweep, {DType::UInt32, recordedOnly}, labels);
    }
    return labels;
}

Measurement diameterMeasurement(const Arguments& arguments, const Vector3& proportions, double unit) {
    const bool isCalibrated = voxelSizeOf(arguments.input()).has_value();
    const auto survey = [=, shape = arguments.input().shape](Sweep& sweep) {
        sweep.passes = 20;
        const double diameter = estimateDiameter(NucleiStack::of(sweep), proportions) * unit;
        const std::string where = shape.c > 1 ? " in channel " + std::to_string(sweep.frame.c) : "";
        if (diameter == 0) {
            sweep.context.tell("No nuclei were found" + where +
                               (shape.t > 1 ? " at one time point or more" : "") +
                               ". If there are some, set the diameter.");
        } else if (sweep.frame.t == 0) {
            sweep.context.tell("The nuclei" + where + " seem to be " + formatNumber(diameter, 3) +
                               (isCalibrated ? " um" : " voxels") + " wide" +
                               (shape.t > 1 ? " at the first time point" : "") +
                               ". If they are not, set the diameter.");
        }
        return Table{{isCalibrated ? "diameter (um)" : "diameter"}, {{diameter}}};
    };
    return {survey};
}

/// In voxels. One number of voxels counts the finest axis.
Vector3 typedDiameter(const Arguments& arguments, const Vector3& proportions, Axis finest) {
    constexpr double kNarrowest = 2;
    const VolumeInfo& input = arguments.input();
    const Vector3 typed = arguments.lengths("diameter");
    const auto isLong = [&](Axis axis) { return input.shape.space[axis] > 1; };
    if (isLong(finest) && (std::ranges::max(typed) < kNarrowest || std::ranges::any_of(kAxes, [&](Axis axis) {
                               return isLong(axis) && typed[axis] == 0;
                           }))) {
        throw UsageError("diameter= comes to " + formatNumber(typed[finest], 3) +
                         " voxels, and nuclei must be at least 2 wide");
    }
    // Only a length in voxels stays the same on another grid.
    VolumeInfo coarser = input;
    rescaleGrid(coarser, {2, 2, 2});
    if (const auto step = input.spacing[finest];
        step && isLong(finest) && arguments.withInput(coarser).lengths("diameter") == typed) {
        arguments.tell("the diameter is in voxels, and comes to " + formatNumber(typed[finest] * *step, 3) +
                       " um.");
    }
    const bool isOneNumber =
        std::ranges::all_of(kAxes, [&](Axis axis) { return !isLong(axis) || typed[axis] == typed[finest]; });
    return isOneNumber ? typed[finest] * proportions : typed;
}

Task prepareNuclei(const Arguments& arguments) {
    constexpr double kArraysOfBlocks = 12;
    const Index3& size = arguments.input().shape.space;
    const Vector3 step = voxelSizeInUnits(arguments);
    const Axis finest = finestAxis(step, size);
    const Vector3 proportions{step[finest] / step[kZ], step[finest] / step[kY], step[finest] / step[kX]};
    WholeStackStep nuclei{.arrays = static_cast<std::size_t>(kArraysOfBlocks)};
    if (arguments.has("diameter")) {
        const Vector3 diameter = typedDiameter(arguments, proportions, finest);
        nuclei.arrays =
            1 + static_cast<std::size_t>(kArraysOfBlocks /
                                         static_cast<double>(product(blocksForNuclei(diameter, size))));
        nuclei.sweep = [diameter](Sweep& sweep) { return labelNuclei(sweep, diameter); };
    } else {
        nuclei.measurement = diameterMeasurement(arguments, proportions, step[finest]);
        nuclei.sweep = [=](Sweep& sweep) {
            return labelNuclei(sweep,
                               std::get<double>(sweep.measured->rows[0][0]) / step[finest] * proportions);
        };
    }
    tellAboutUnits(arguments);
    tellIfGivenLabels(arguments);
    if (arguments.input().spacing == Spacing{} && size[kZ] > 1 && !arguments.has("diameter")) {
        arguments.tell(
            "the voxel size is unknown, so the planes count as one pixel apart. If they are not, set the "
            "voxel size, or nuclei will be missed or joined.");
    }
    return wholeStackTask(arguments, nuclei);
}

}  // namespace

Operation nucleiOperation() {
    return {
        .name = "nuclei",
        .label = "Find nuclei",
        .family = "Segment",
        .help =
            "Gives each bright nucleus its own number, also where they touch, are textured, or grow dimmer "
            "with depth.",
        .footprint = Footprint::Whole,
        .parameters = {{.name = "diameter",
                        .label = "Diameter",
                        .help = "The width of a typical nucleus. Too large does less harm than too small. If "
                                "it is not given, it is estimated. A single number of voxels is the width in "
                                "pixels; the depth then follows from the voxel size.",
                        .kind = ParameterKind::Lengths,
                        .limits = {0, kWidestNuclei},
                        .slider = {4, 80}}},
        .prepare = prepareNuclei,
        .knownAnswer = {"diameter=6", known::blocks, [](double z, double y, double x) {
                            // Corners are rounded off.
                            return known::depthInBlock(z, y, x) == 1 ? std::nan("")
                                                                     : known::numberedBlocks(z, y, x);
                        }}};
}

}  // namespace voxkiln
