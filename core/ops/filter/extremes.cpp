#include "core/ops/filter/extremes.h"

#include "core/ops/declare.h"

namespace voxkiln {
namespace {

template <Fold kFold>
Operation extremeOperation(const char* name, const char* label, const char* help) {
    return {.name = name,
            .label = label,
            .family = "Morphology",
            .help = help,
            .parameters = withBorderAndStride({windowSizeParameter(31)}),
            .prepare = [](const Arguments& arguments) -> Task {
                return separableTask(arguments, {kFold, arguments.sizes("size"), {}, borderOf(arguments)});
            },
            .knownAnswer = {"size=3,5,17", known::ramp, [](double z, double y, double x) {
                                const double towards = kFold == Fold::Maximum ? 1 : -1;
                                return known::ramp(z + towards, y + 2 * towards, x + 8 * towards);
                            }}};
}

}  // namespace

DeviceArray minimum(Context& context, const DeviceArray& input, const Index3& window, const Border& border,
                    const Output& output) {
    return applySeparable(context, input, {Fold::Minimum, window, {}, border}, output);
}

DeviceArray maximum(Context& context, const DeviceArray& input, const Index3& window, const Border& border,
                    const Output& output) {
    return applySeparable(context, input, {Fold::Maximum, window, {}, border}, output);
}

Operation minimumOperation() {
    return extremeOperation<Fold::Minimum>(
        "minimum", "Minimum",
        "Replaces each voxel by the darkest in a box around it. Shrinks bright objects.");
}

Operation maximumOperation() {
    return extremeOperation<Fold::Maximum>(
        "maximum", "Maximum",
        "Replaces each voxel by the brightest in a box around it. Grows bright objects.");
}

}  // namespace voxkiln
