#include <cmath>

#include "core/pipeline/projector.h"
#include "tests/core/support/workshop.h"

namespace voxkiln::testing {
namespace {

void expectSameVector(const Vector3& found, const Vector3& expected) {
    for (const Axis axis : kAxes) {
        EXPECT_NEAR(found[axis], expected[axis], 1e-12) << axisName(axis);
    }
}

TEST(Quaternions, TurnAsRotationDoesAndTheConjugateTurnsBack) {
    expectSameVector(Quaternion::about({2, 0, 0}, 90).apply({0, 1, 0}), {0, 0, 1});
    // A third of a turn about the diagonal passes each axis on to the next.
    const Quaternion turn = Quaternion::about({1, 1, 1}, 120);
    expectSameVector(turn.apply({1, 2, 3}), {3, 1, 2});
    expectSameVector(turn.matrix().apply({1, 2, 3}), {3, 1, 2});
    expectSameVector(turn.conjugate().apply({3, 1, 2}), {1, 2, 3});
}

TEST(Quaternions, SlerpTakesTheShorterWay) {
    const Quaternion from = Quaternion::about({1, 0, 0}, 10);
    expectSameVector(slerp(from, Quaternion::about({1, 0, 0}, 330), 0.25).apply({0, 1, 0}), {0, 1, 0});
    expectSameVector(slerp(from, Quaternion::about({1, 0, 0}, 170), 0.5).apply({0, 1, 0}), {0, 0, 1});
    expectSameVector(slerp(from, from, 0.5).imaginary, from.imaginary);
}

std::vector<float> castThrough(const Volume& volume, const RayView& view, const RayLight& light,
                               std::uint64_t budget = 1 << 24) {
    const Graph graph = graphOf(volume, {});
    return Projector(nativeContext(), {budget, budget}, graph.result()).project({}, view, light);
}

TEST(Rays, KeepNegativeDataPassOverNanAndTellAMiss) {
    const std::vector<double> columns{-5, -3, NAN, -7, NAN, -2, NAN, NAN, NAN};
    const Volume volume = volumeOf({.space = {3, 1, 3}}, DType::Float32,
                                   [&](Frame, const Index3& at) { return columns.at(at[kX] * 3 + at[kZ]); });
    constexpr float kNothing = -HUGE_VALF;
    EXPECT_EQ(castThrough(volume, {.stackSize = {3, 1, 3}, .width = 5}, {}),
              (std::vector<float>{kNothing, -3, -2, kNothing, kNothing}));
}

TEST(Rays, AreDimmedByTheLengthOfWhatLiesInFront) {
    // Ten dim planes and then a bright one. The same voxels are three times as long in the second view.
    const Index3 size{11, 1, 1};
    const Volume volume = volumeOf({.space = size}, DType::Float32,
                                   [](Frame, const Index3& at) { return at[kZ] < 10 ? 0.125 : 1; });
    const RayLight light{.attenuation = 0.5, .nearest = true};
    const double passed = 1 - 0.25 * 0.125;
    EXPECT_NEAR(castThrough(volume, {size}, light)[0], std::pow(passed, 10), 1e-5);
    EXPECT_NEAR(castThrough(volume, {size, {3, 1, 1}}, light)[0], std::pow(passed, 30), 1e-5);
    EXPECT_EQ(castThrough(volume, {size, {1, 1, 1}, Quaternion::about({0, 1, 0}, 180)}, light)[0], 1);
}

TEST(Rays, GiveTheSameBitsSlabBySlab) {
    const Index3 size{9, 6, 7};
    const Volume volume = randomVolume({.space = size}, DType::Float32);
    const std::uint64_t threePlanes = size[kY] * size[kX] * 3 * 4 * sizeof(float);
    // From the front, from the side with rays that go both ways in z, and from behind.
    for (const double degrees : {20, 88, 200}) {
        const RayView view{size, {2, 1, 1}, Quaternion::about({0.1, 1, 0.2}, degrees), 50, 2, 11, 9};
        const RayLight light{0, 200, 0.7};
        const std::vector<float> whole = castThrough(volume, view, light);
        EXPECT_GT(std::ranges::max(whole), 0);
        EXPECT_EQ(castThrough(volume, view, light, threePlanes), whole) << degrees;
    }
}

}  // namespace
}  // namespace voxkiln::testing
