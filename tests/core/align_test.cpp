// The matching engine on both kinds of kernels, against movements of a formula.

#include <cmath>

#include "core/ops/align/moments.h"
#include "core/ops/engine/formula_map.h"
#include "core/ops/transform/warp_task.h"
#include "core/volume/memory_source.h"
#include "tests/core/support/workshop.h"

namespace voxkiln::testing {
namespace {

/// Waves of unrelated lengths, so that it matches itself in one way only.
double wavyLight(const Vector3& at) {
    double light = 5000;
    for (int wave = 1; wave <= 24; ++wave) {
        light += 200 * std::sin(0.5 * std::sin(1.7 * wave) * at[kZ] + 0.6 * std::sin(2.9 * wave) * at[kY] +
                                0.6 * std::cos(4.3 * wave) * at[kX] + wave * wave);
    }
    return light;
}

class Aligning : public ::testing::TestWithParam<DeviceKind> {
protected:
    /// Each frame after the first sees the point p of the first at `toFirst.inverse()` of p.
    ColumnTable shiftsOf(const Shape& shape, const Placement& toFirst, const std::string& step) const {
        const Volume stack = volumeOf(shape, DType::UInt16, [&](Frame frame, const Index3& at) {
            return wavyLight(frame == Frame{} ? toVector(at) : toFirst.apply(toVector(at)));
        });
        const Graph graph(registry(), pipelineOf({step + " table=shifts"}),
                          std::make_shared<MemorySource>(stack), {}, finderOn(contextFor(GetParam())));
        return graph.result().known->table();
    }

    static double cellOf(const ColumnTable& table, const std::string& name) {
        return table.numberAt(1, std::ranges::find(table.names(), name) - table.names().begin())
            .value_or(std::nan(""));
    }
};

TEST_P(Aligning, FindsAFractionOfAVoxel) {
    const ColumnTable shifts =
        shiftsOf({.t = 2, .space = {16, 48, 64}}, translation({1.3, -4.6, 7.25}), "drift");
    EXPECT_NEAR(cellOf(shifts, "dz"), 1.3, 0.1);
    EXPECT_NEAR(cellOf(shifts, "dy"), -4.6, 0.1);
    EXPECT_NEAR(cellOf(shifts, "dx"), 7.25, 0.1);
}

TEST_P(Aligning, FindsAMagnification) {
    const ColumnTable shifts = shiftsOf({.c = 2, .space = {16, 48, 64}}, Placement::scaling({1, 1.02, 0.98}),
                                        "align_channels model=affine");
    // A tenth of a voxel at the far edge.
    EXPECT_NEAR(cellOf(shifts, "yy"), 1.02, 0.002);
    EXPECT_NEAR(cellOf(shifts, "xx"), 0.98, 0.002);
}

/// It needs no Fourier transform, so that Oclgrind can look at the kernel.
TEST(BlockMoments, CountTheVoxelsThatBothStacksHave) {
    Context& context = contextFor(DeviceKind::Gpu);
    const auto arrayOf = [&](const char* formula) {
        return applyFormula(context, voxelFormula(formula), {.box = Box3::of({5, 9, 11})});
    };
    double count = 0;
    double product = 0;
    for (const BlockMoments& block :
         blockMoments(context, arrayOf("where(x == 3, nan, 2)"), arrayOf("z"), {4, 8, 8}, false)) {
        count += block.sums[BlockMoments::kCount];
        product += block.sums[BlockMoments::kProduct];
    }
    EXPECT_EQ(count, 5 * 9 * 10);
    EXPECT_EQ(product, 2 * (1 + 2 + 3 + 4) * 9 * 10);
}

INSTANTIATE_TEST_SUITE_P(Kernels, Aligning, ::testing::Values(DeviceKind::Cpu, DeviceKind::Gpu),
                         [](const auto& named) { return deviceKindName(named.param); });

}  // namespace
}  // namespace voxkiln::testing
