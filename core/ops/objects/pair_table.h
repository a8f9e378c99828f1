#pragma once

#include <functional>

#include "core/device/context.h"
#include "core/device/device_array.h"

namespace voxkiln {

/// A slot of kernels/label/pair_table.cl.
struct NumberedPair {
    std::uint32_t a = 0;
    std::uint32_t b = 0;
    std::uint32_t value = 0;
};

using PairLaunch = std::function<void(const Box3& region, const DeviceBuffer& table, std::int32_t slots)>;

/// Has `launch` enter the pairs of `region` in a table, and shows them to `visit` in no order. If they are
/// very many, it takes the region in parts, so a pair may come more than once. `expected` is a guess at their
/// number.
void collectPairs(Context& context, const Box3& region, std::size_t expected, const PairLaunch& launch,
                  const std::function<void(const NumberedPair&)>& visit);

}  // namespace voxkiln
