#include "core/ops/restore/flat_field.h"

#include <cmath>

#include "core/base/error.h"
#include "core/base/text.h"
#include "core/ops/composition.h"
#include "core/ops/engine/formula_map.h"
#include "core/ops/engine/grids.h"

namespace voxkiln {
namespace {

/// The formulas have the stack as a and the flat field as b. The dark is c, or if that is not given, p.
struct FlatFormulas {
    std::string dark;

    std::string gain() const { return "b - " + dark; }
    /// q is the mean gain.
    std::string corrected() const {
        return "(a - " + dark + ") * where(" + gain() + " > 0, q / (" + gain() + "), 1)";
    }
};

double checkedMeanGain(Context& context, const Scan& gains) {
    const double mean = summarise(context, DType::Float32, gains).mean;
    if (!(mean > 0 && std::isfinite(mean))) {
        throw UsageError("the flat field must be brighter than the dark, but their mean difference is " +
                         formatNumber(mean, 4) + "; check flat= and dark=");
    }
    return mean;
}

/// `inputs` hold all of the flat field and of the dark, which span `span`.
DeviceArray withWholeFlat(Context& context, const FlatFormulas& formulas, FormulaInputs inputs,
                          const Box3& span, const Output& output) {
    inputs.constants[1] =
        checkedMeanGain(context, scanOf(applyFormula(context, voxelFormula(formulas.gain(), true),
                                                     {inputs.patches, span, inputs.constants})));
    return applyFormula(context, voxelFormula(formulas.corrected(), true), inputs, output);
}

Task prepareFlatField(const Arguments& arguments) {
    const std::vector<VolumeInfo>& inputs = arguments.inputs();
    const bool isLevel = arguments.isNumber("dark");
    const double level = isLevel ? arguments.number("dark") : 0;
    const FlatFormulas formulas{isLevel ? "p" : "c"};
    std::vector<Composition::Value> operands{0};
    Box3 span = Box3::of({1, 1, 1});
    while (operands.size() < inputs.size()) {
        requireBroadcast(arguments, inputs[operands.size()]);
        span = hull(span, Box3::of(inputs[operands.size()].shape.space));
        operands.push_back(operands.size());
    }
    Composition correction(inputs);
    correction.formula(formulas.corrected(), operands, Composition::Constants([level](const Tile& tile) {
                           return std::array<double, 4>{level, tile.measuredValue()};
                       }));
    TiledTask task = correction.task(arguments);
    if (span[kZ].size() == 1 && inputs[0].shape.space[kZ] > 1) {
        // To average one plane for each tile costs less than a pass over the stack beforehand.
        task.inputBox = [inputs](std::size_t input, const Box3& box) {
            return input == 0 ? box : Box3::of(inputs[input].shape.space);
        };
        task.scratch = [span](const Box3&) { return Scratch{span.voxels() * sizeof(float)}; };
        task.run = [=](Context& context, const Tile& tile) {
            return withWholeFlat(context, formulas, {tile.inputs, tile.box, {level}}, span, tile.output());
        };
        return task;
    }
    Composition gain(inputs);
    gain.formula(formulas.gain(), operands, std::array<double, 4>{level});
    const auto measure = [](Context& context, const std::vector<Scan>& scans) {
        return Table{{"mean_flat"}, {{checkedMeanGain(context, scans[0])}}};
    };
    task.measurement = {Measurement::Scanned{measure, {std::make_shared<const Task>(gain.task())}}};
    return task;
}

}  // namespace

DeviceArray correctFlatField(Context& context, const DeviceArray& input, const DeviceArray& flat,
                             const DeviceArray& dark, const Output& output) {
    return withWholeFlat(
        context, {"c"},
        {{{input, input.box()}, {flat, flat.box()}, {dark, dark.box()}}, output.region.value_or(input.box())},
        hull(flat.box(), dark.box()), output);
}

Operation flatFieldOperation() {
    return {
        .name = "flat_field",
        .label = "Flat-field correction",
        .family = "Restore",
        .help = "Evens out the illumination, using an image of an even specimen and one taken in the dark.",
        .footprint = Footprint::Measured,
        .parameters = {{.name = "flat",
                        .label = "Flat field",
                        .help = "A file or a step's id. One plane serves every plane of the stack.",
                        .kind = ParameterKind::Input,
                        .required = true,
                        .expectsFile = true},
                       {.name = "dark",
                        .label = "Dark",
                        .help = "What the camera records without light: a number, a file or a step's id.",
                        .kind = ParameterKind::Input,
                        .defaultValue = "0",
                        .isIntensity = true,
                        .acceptsNumber = true}},
        .prepare = prepareFlatField,
        .knownAnswer = {"input=source flat=step1 dark=-10000",
                        known::ramp,
                        [](double z, double y, double x) {
                            const double mean = known::ramp(0, known::kLast[kY] / 2, known::kLast[kX] / 2);
                            return (known::ramp(z, y, x) + 1e4) / (known::ramp(0, y, x) + 1e4) * (mean + 1e4);
                        },
                        0.1,
                        {"project method=min"}}};
}

}  // namespace voxkiln
