#include "core/ops/objects/pair_table.h"

#include <algorithm>
#include <bit>

#include "core/ops/objects/exchange.h"

namespace voxkiln {

void collectPairs(Context& context, const Box3& region, std::size_t expected, const PairLaunch& launch,
                  const std::function<void(const NumberedPair&)>& visit) {
    constexpr std::size_t kFewestSlots = 1 << 12;
    constexpr std::size_t kMostSlots = 1 << 23;
    // The table is outside the budget, so it stays small beside the voxels.
    const std::size_t most =
        std::clamp(std::bit_floor<std::size_t>(region.voxels() / 8), kFewestSlots, kMostSlots);
    std::size_t slots = std::clamp(std::bit_ceil(2 * expected), kFewestSlots, most);
    for (std::vector<Box3> waiting{region}; !waiting.empty();) {
        std::vector<NumberedPair> pairs(slots + 1);
        const DeviceBuffer table = bufferOf(context, pairs);
        launch(waiting.back(), table, static_cast<std::int32_t>(slots));
        context.transfers().read(table, std::as_writable_bytes(std::span(pairs)));
        if (pairs.back().a == 0) {
            waiting.pop_back();
            for (const NumberedPair& pair : pairs) {
                if (pair.a != 0) {
                    visit(pair);
                }
            }
        } else if (slots < most) {
            slots = std::min(8 * slots, most);
        } else {
            Box3 half = waiting.back();
            const Axis axis = half[kZ].size() > 1 ? kZ : half[kY].size() > 1 ? kY : kX;
            waiting.back()[axis].begin = half[axis].end = half[axis].begin + half[axis].size() / 2;
            waiting.push_back(half);
        }
    }
}

}  // namespace voxkiln
