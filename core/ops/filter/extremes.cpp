#include "core/ops/filter/extremes.h"

#include "core/ops/filter/footprint.h"

namespace voxkiln {
namespace {

template <Fold kFold>
Operation extremeOperation(const char* name, const char* label, const char* help) {
    return {.name = name,
            .label = label,
            .family = "Morphology",
            .help = help,
            .parameters = withBorderAndStride({windowSizeParameter(31), windowShapeParameter()}),
            .prepare = [](const Arguments& arguments) -> Task {
                const ShapedWindow window = ShapedWindow::of(arguments);
                const Border border = borderOf(arguments);
                if (!window.ballRadii) {
                    return separableTask(arguments, {kFold, window.size, {}, border});
                }
                Composition steps(arguments.inputs(), border.mode);
                window.addExtreme(steps, 0, kFold, border);
                return withStride(arguments, steps.task(arguments));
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
        "Replaces each voxel by the darkest in a box or ball around it. Shrinks bright objects.");
}

Operation maximumOperation() {
    return extremeOperation<Fold::Maximum>(
        "maximum", "Maximum",
        "Replaces each voxel by the brightest in a box or ball around it. Grows bright objects.");
}

}  // namespace voxkiln
