#include "core/ops/filter/mean.h"

#include "core/ops/declare.h"

namespace voxkiln {
namespace {

SeparableFilter meanFilter(const Index3& window, const Border& border) {
    return {.fold = Fold::Mean, .window = window, .border = border};
}

Task prepareMean(const Arguments& arguments) {
    return separableTask(arguments, meanFilter(arguments.sizes("size"), borderOf(arguments)));
}

}  // namespace

DeviceArray mean(Context& context, const DeviceArray& input, const Index3& window, const Border& border,
                 const Output& output) {
    return applySeparable(context, input, meanFilter(window, border), output);
}

Operation meanOperation() {
    return {.name = "mean",
            .label = "Mean",
            .family = "Smooth",
            .help = "Replaces each voxel by the average of a box around it.",
            .parameters = withBorderAndStride({windowSizeParameter(31)}),
            .prepare = prepareMean,
            .knownAnswer = {"size=5 dtype=same", known::point,
                            [](double z, double y, double x) {
                                return known::aroundPoint(
                                    z, y, x, [](double offset) { return std::abs(offset) <= 2 ? 0.2 : 0; });
                            },
                            1e-9}};
}

}  // namespace voxkiln
