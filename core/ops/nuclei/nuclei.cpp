#include "core/ops/nuclei/nuclei.h"

#include "core/base/text.h"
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
    const auto survey = [=, isOnlyFrame = arguments.input().shape.t == 1](Sweep& sweep) {
        sweep.passes = 20;
        const double diameter = estimateDiameter(NucleiStack::of(sweep), proportions) * unit;
        if (isOnlyFrame && diameter > 0) {
            sweep.context.tell("The nuclei seem to be " + formatNumber(diameter, 3) +
                               (isCalibrated ? " um" : " voxels") +
                               " wide. If they are not, set the diameter.");
        }
        return Table{{isCalibrated ? "diameter_um" : "diameter"}, {{diameter}}};
    };
    return {survey};
}

Task prepareNuclei(const Arguments& arguments) {
    constexpr double kArraysOfBlocks = 12;
    const Index3& size = arguments.input().shape.space;
    const Vector3 step = voxelSizeInUnits(arguments);
    const Axis finest = finestAxis(step, size);
    const Vector3 proportions{step[finest] / step[kZ], step[finest] / step[kY], step[finest] / step[kX]};
    WholeStackStep nuclei{.arrays = static_cast<std::size_t>(kArraysOfBlocks)};
    if (arguments.has("diameter")) {
        Vector3 diameter = arguments.lengths("diameter");
        const auto isAsAlongFinest = [&](Axis axis) {
            return size[axis] == 1 || diameter[axis] == diameter[finest];
        };
        diameter = std::ranges::all_of(kAxes, isAsAlongFinest) ? diameter[finest] * proportions : diameter;
        if (std::ranges::min(diameter) <= 0 && std::ranges::min(size) > 1) {
            throw UsageError("diameter= must be above 0");
        }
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
                        .help = "Of a typical nucleus; too large does less harm than too small. If it is not "
                                "given, it is estimated. One number in voxels counts the finest axis.",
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
