#include "core/ops/arithmetic/convert.h"

#include "core/ops/arguments.h"
#include "core/ops/engine/elementwise.h"

namespace voxkiln {

DeviceArray convert(Context& context, const DeviceArray& input, const Output& output) {
    if (input.dtype == DType::Complex64 && output.dtype.value_or(input.dtype) != input.dtype) {
        refuseComplex();
    }
    return applyMap(context, input, {"MAP_CONVERT", input.dtype}, output);
}

TiledTask conversionTask(const VolumeInfo& input, DType dtype) {
    if (input.dtype == DType::Complex64 && dtype != input.dtype) {
        refuseComplex();
    }
    TiledTask task{{input}};
    task.result.dtype = dtype;
    task.run = [](Context& context, const Tile& tile) {
        return convert(context, tile.input(), tile.output());
    };
    return task;
}

std::string stepToMakePlain(DType special) {
    return special == DType::Complex64 ? "\"complex part=magnitude\"" : "\"convert dtype=float64\"";
}

Parameter dtypeParameter() {
    Parameter parameter{.name = "dtype",
                        .label = "Result type",
                        .help =
                            "The voxel type of the result: the step's own (auto), its input's (same), or a "
                            "named one. Values are rounded and limited to its range, not rescaled.",
                        .kind = ParameterKind::Choice,
                        .defaultValue = "auto",
                        .choices = {"auto", "same"},
                        .advanced = true};
    for (const DType dtype : kAllDTypes) {
        parameter.choices.push_back(dtypeName(dtype));
    }
    return parameter;
}

Operation convertOperation() {
    Parameter dtype = dtypeParameter();
    dtype.help = "The new voxel type.";
    dtype.defaultValue = "float32";
    dtype.choices.erase(dtype.choices.begin());
    for (const DType special : kSpecialDTypes) {
        dtype.choices.push_back(dtypeName(special));
    }
    dtype.advanced = false;
    return {
        .name = "convert",
        .label = "Convert type",
        .family = "Arithmetic",
        .help = "Changes the voxel type. Values are rounded and limited to its range, not rescaled.",
        .parameters = {dtype},
        .prepare = [](const Arguments& arguments) -> Task {
            return conversionTask(arguments.input(), arguments.resultType(DType::Float32));
        },
        .knownAnswer = {"dtype=uint8", known::ramp,
                        [](double z, double y, double x) { return std::min(known::ramp(z, y, x), 255.0); }},
        .alsoTakes = {kSpecialDTypes.begin(), kSpecialDTypes.end()}};
}

}  // namespace voxkiln
