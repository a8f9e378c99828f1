// Kernels that a GPU takes only for arrays too large for the conformance suite.

#include <gtest/gtest.h>

#include "core/ops/denoise/similar.h"
#include "core/ops/denoise/total_variation.h"
#include "core/ops/restore/float_stack.h"
#include "tests/core/support/workshop.h"

namespace voxkiln::testing {
namespace {

/// A corner alone is small, and so takes the kernels that the suite has checked.
template <class Filter>
void expectSameInCorners(const Index3& size, const Filter& filter) {
    Context& context = contextFor(DeviceKind::Gpu);
    FloatStack voxels = FloatStack::zeros(size);
    for (std::size_t index = 0; index < voxels.values.size(); ++index) {
        voxels.values[index] = static_cast<float>(index * 2654435761U % 1009);
    }
    const DeviceArray input = voxels.upload(context);
    const DeviceArray whole = filter(context, input, Output{});
    const Index3 corner{20, 21, 70};
    const Index3 far{size[kZ] - corner[kZ], size[kY] - corner[kY], size[kX] - corner[kX]};
    for (const Box3& box : {Box3::of(corner), Box3::at(far, corner)}) {
        EXPECT_EQ(FloatStack::of(context, whole, box).values,
                  FloatStack::of(context, filter(context, input, Output{box}), Box3::of(corner)).values);
    }
    EXPECT_EQ(context.concludeJob(), std::vector<std::string>());
}

TEST(LargeArrays, GiveTheSameTotalVariation) {
    expectSameInCorners({35, 489, 491}, [](Context& context, const DeviceArray& input, const Output& output) {
        return totalVariation(context, input, 200, 5, output);
    });
}

TEST(LargeArrays, GiveTheSameNonLocalMeans) {
    expectSameInCorners({21, 103, 171}, [](Context& context, const DeviceArray& input, const Output& output) {
        return nonLocalMeans(context, input, 400, {1, 2, 0}, {4, 4, 4}, {BorderMode::Nearest}, output);
    });
}

}  // namespace
}  // namespace voxkiln::testing
