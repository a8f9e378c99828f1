#include "core/ops/filter/median.h"

#include "core/ops/declare.h"
#include "core/ops/engine/rank.h"

namespace voxkiln {
namespace {

RankFilter medianFilter(const Index3& window, const Border& border) {
    return {window, product(window) / 2, border};
}

Task prepareMedian(const Arguments& arguments) {
    return rankTask(arguments, medianFilter(arguments.sizes("size"), borderOf(arguments)));
}

}  // namespace

DeviceArray median(Context& context, const DeviceArray& input, const Index3& window, const Border& border,
                   const Output& output) {
    return applyRank(context, input, medianFilter(window, border), output);
}

Operation medianOperation() {
    return {
        .name = "median",
        .label = "Median",
        .family = "Smooth",
        .help =
            "Replaces each voxel by the middle value of a box around it. Removes speckle, and keeps edges.",
        .parameters = withBorderAndStride({windowSizeParameter(11)}),
        .prepare = prepareMedian,
        .knownAnswer = {"size=3", known::edgeAndPoint, known::edge}};
}

}  // namespace voxkiln
