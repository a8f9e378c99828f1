#include "core/ops/engine/gaps.h"

#include "core/ops/engine/formula_map.h"
#include "core/ops/engine/reduce.h"

namespace voxkiln {
namespace {

// A product with 0 is NaN for what is not finite.
constexpr std::string_view kIsMissing = "isnan(a * 0)";
constexpr std::string_view kIsThere = "not isnan(a * 0)";
constexpr std::string_view kZeroIfMissing = "where(isnan(a * 0), 0, a)";

Patch filteredFormula(Context& context, std::string_view formula, const Patch& input,
                      const SeparableFilter& filter, const Box3& box) {
    const DeviceArray values = applyFormula(context, voxelFormula(formula), {{input}, input.box});
    return {applySeparable(context, values, filter, {box.relativeTo(input.box)}), box};
}

}  // namespace

DeviceArray averageAroundGaps(Context& context, const Tile& tile, const SeparableFilter& filter,
                              const Region& region, const Index3& stackSize) {
    const Patch& input = tile.inputs.front();
    const Box3 positions = windowsOver(tile.box, filter.window, filter.reflected);
    const Box3 read = intersection(input.box, boxReadBy(positions, stackSize, filter.border.mode));
    if (region.holds(read) && isAllFinite(context, input.array)) {
        return applySeparable(context, input.array, filter, tile.output());
    }
    const Patch marked = withGapsAsNan(context, input, read, region);
    SeparableFilter counting = filter;
    counting.border.cval = 0;
    return applyFormula(
        context,
        voxelFormula("where(b == 0, a, where(b < 0.5 or not isnan(c * 0), a / max(1 - b, 1e-6), d))"),
        {{filteredFormula(context, kZeroIfMissing, marked, filter, tile.box),
          filteredFormula(context, kIsMissing, marked, counting, tile.box), marked, input},
         tile.box},
        tile.output());
}

Scratch scratchAroundGaps(const SeparableFilter& filter, const Index3& inputSize, const Index3& resultSize) {
    Scratch sizes = filter.scratch(DType::Float32, inputSize, resultSize);
    sizes.insert(sizes.end(), 2, product(inputSize) * sizeof(float));
    sizes.insert(sizes.end(), 2, product(resultSize) * sizeof(float));
    return sizes;
}

Patch withGapsFilled(Context& context, const Patch& patch, const Box3& box, const Region& region) {
    Patch filled = withGapsAsNan(context, patch, box, region);
    // The window grows with the filled rim, so that a wide gap takes few rounds.
    for (std::int64_t reach = 1; reach < std::ranges::max(box.size()) && !isAllFinite(context, filled.array);
         reach *= 2) {
        SeparableFilter mean{.fold = Fold::Mean, .border = {BorderMode::Constant}};
        for (const Axis axis : kAxes) {
            mean.window[axis] = 2 * std::min(reach, box[axis].size() - 1) + 1;
        }
        filled.array = applyFormula(context, voxelFormula("where(isnan(a * 0), b / c, a)"),
                                    {{filled, filteredFormula(context, kZeroIfMissing, filled, mean, box),
                                      filteredFormula(context, kIsThere, filled, mean, box)},
                                     box});
    }
    return {applyFormula(context, voxelFormula(kZeroIfMissing), {{filled}, box}), box};
}

Scratch scratchToFillGaps(const Index3& size) {
    return Scratch(6, product(size) * sizeof(float));
}

}  // namespace voxkiln
