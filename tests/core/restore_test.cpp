#include "core/base/text.h"
#include "core/device/kernel_runner.h"
#include "core/device/memory_pool.h"
#include "core/device/transfers.h"
#include "core/ops/restore/beads.h"
#include "core/ops/restore/bleach.h"
#include "core/ops/restore/deskew.h"
#include "core/ops/restore/flat_field.h"
#include "core/ops/restore/microscope.h"
#include "core/ops/restore/psf_steps.h"
#include "core/ops/restore/richardson_lucy.h"
#include "core/ops/restore/wiener.h"
#include "tests/core/cases/cases.h"
#include "tests/core/support/reference_restore.h"
#include "tests/core/support/workshop.h"

namespace voxkiln::testing {
namespace {

class Restoring : public ::testing::Test {
protected:
    static DeviceArray onDevice(const Volume& volume, Context& context = nativeContext()) {
        DeviceArray array = context.memory().allocate(volume.info().dtype, volume.info().shape.space);
        context.transfers().upload(array, volume.bytes());
        return array;
    }

    static ref::Array onHost(const DeviceArray& array, Context& context = nativeContext()) {
        const FloatStack stack = FloatStack::of(context, array, array.box());
        return {stack.size, {stack.values.begin(), stack.values.end()}};
    }

    static FloatStack floatsFrom(const ref::Array& array) {
        return {array.size, {array.values.begin(), array.values.end()}};
    }

    // They make transforms of 4 x 6 x 20, as the conformance cases do.
    const ref::Array weights_ = ref::lopsidedPsf({2, 3, 3});
    const Psf psf_ = measuredPsf(floatsFrom(weights_));
    const Volume input_ = randomVolume({.space = {3, 4, 18}}, UInt16, {0.4, 0.2, 0.1});
    Context& context_ = nativeContext();
};

TEST_F(Restoring, ABlockThatDoesNotFitNamesOneThatDoes) {
    const Volume stack = randomVolume({.space = {40, 96, 96}}, UInt16);
    constexpr std::uint64_t kBudget = 3 << 20;
    for (const std::string settings :
         {"richardson_lucy iterations=1", "richardson_lucy iterations=1 periodic=true", "wiener"}) {
        const auto run = [&](const std::string& block) {
            const Graph graph = graphOf(stack, {join({settings, "model=gaussian sigma=0.7", block}, " ")});
            Evaluator(context_, {kBudget, 1 << 30}).evaluate(graph.result(), Box::of(stack.info().shape));
        };
        std::string message;
        try {
            run("");
        } catch (const OutOfMemory& error) {
            message = error.what();
        }
        const std::size_t start = message.find("set block=");
        ASSERT_NE(start, std::string::npos) << settings << ": " << message;
        EXPECT_NO_THROW(run(message.substr(start + 4))) << message;
    }
}

TEST_F(Restoring, DeconvolvesDeviceArraysAndKeepsThem) {
    const DeviceArray array = onDevice(input_);
    EXPECT_TRUE(agrees(onHost(richardsonLucy(context_, array, psf_, {.iterations = 3})),
                       ref::richardsonLucy(ref::Array::of(input_), weights_, 3), 1));
    EXPECT_TRUE(agrees(onHost(array), ref::Array::of(input_)));

    const Volume periodic = randomVolume({.space = {4, 6, 20}}, UInt16);
    EXPECT_TRUE(agrees(onHost(wiener(context_, onDevice(periodic), psf_, {.border = {BorderMode::Wrap}})),
                       ref::wiener(ref::Array::of(periodic), weights_, 0.01), 1));
}

TEST_F(Restoring, GivesTheSameWithTheKernelsForGpus) {
    using enum RichardsonLucy::Acceleration;
    for (const auto acceleration : {BiggsAndrews, WienerButterworth}) {
        const auto with = [&](DeviceKind kind) {
            Context& context = contextFor(kind);
            const RichardsonLucy settings{.iterations = 4, .acceleration = acceleration, .tvWeight = 0.01};
            return onHost(richardsonLucy(context, onDevice(input_, context), psf_, settings), context);
        };
        EXPECT_TRUE(agrees(with(DeviceKind::Gpu), with(DeviceKind::Cpu), 1));
    }
}

TEST_F(Restoring, CorrectsDeviceArraysAsTheStepsDo) {
    const DeviceArray array = onDevice(input_);
    const auto byStep = [&](const std::vector<std::string>& steps) {
        return ref::Array::of(evaluate(input_, steps).volume);
    };
    EXPECT_TRUE(agrees(onHost(deskew(context_, array, {.degrees = 40, .spacing = {0.4, 0.2, 0.1}})),
                       byStep({"deskew angle=40"})));
    EXPECT_TRUE(agrees(onHost(correctBleaching(context_, array)), byStep({"bleach_correction"})));
    const DeviceArray flat = onDevice(evaluate(input_, {"project method=mean"}).volume);
    EXPECT_TRUE(agrees(onHost(correctFlatField(context_, array, flat, onDevice(rowOf(Float32, {7})))),
                       byStep({"project method=mean", "flat_field input=source flat=step1 dark=7"})));
}

TEST_F(Restoring, FindsBeadsInADeviceArray) {
    const Volume plane = volumeOf({.space = {1, 21, 31}}, UInt16, [](Frame, const Index3& at) {
        return 100.0 * static_cast<double>(std::max<std::int64_t>(4 - std::abs(at[kY] - 9), 0) *
                                           std::max<std::int64_t>(6 - std::abs(at[kX] - 17), 0));
    });
    const BeadField field(context_, onDevice(plane), {.window = {1, 15, 15}});
    ASSERT_EQ(field.beads().size(), 1U);
    EXPECT_NEAR(field.beads()[0].centre[kX], 17, 1e-9);
    EXPECT_NEAR(field.average().widths()[kY], 4, 1e-5);
    EXPECT_NEAR(field.average().widths()[kX], 6, 1e-5);
}

TEST_F(Restoring, LeavesTheTailsOfACleanPsfAlone) {
    // The slow tails of a widefield PSF, and a Gaussian that is cut off early.
    for (const auto profile :
         {+[](double r2) { return 1 / (1 + r2); }, +[](double r2) { return std::exp(-r2 / 18); }}) {
        const Psf psf = measuredPsf(floatsFrom(ref::Array::from({13, 13, 13}, [&](const Index3& at) {
            return profile(std::pow(at[kZ] - 6, 2) + std::pow(at[kY] - 6, 2) + std::pow(at[kX] - 6, 2));
        })));
        EXPECT_NEAR(psf.weights.values[0] / psf.weights[psf.centre], profile(108), 1e-8);
    }
}

TEST_F(Restoring, DoesNotTakeTheConeOfAWidefieldPsfForBackground) {
    const Psf deep = Microscope{}.psf({0.3, 0.09, 0.09}, {128, 16, 16});
    const Psf cleaned = measuredPsf(deep.weights);
    EXPECT_NEAR(cleaned.weights[cleaned.centre], deep.weights[deep.centre], 1e-8);
}

TEST_F(Restoring, KeepsAPsfCentredWhoseTopIsNoisy) {
    const auto centreOf = [](const std::vector<float>& row) {
        return measuredPsf({{1, 1, std::ssize(row)}, row}).centre[kX];
    };
    EXPECT_EQ(centreOf({10, 60, 100, 98, 95, 62, 12}), 3);
    EXPECT_EQ(centreOf({60, 95, 100, 95, 60, 10, 0}), 2);
}

TEST_F(Restoring, ChoosesBlocksThatFitADevice) {
    const auto transformFor = [](const Index3& size, const Index3& psf) {
        return OverlappingBlocks(size, psf, {{}, true}, {}).transform().size;
    };
    EXPECT_EQ(transformFor({40, 200, 200}, {9, 11, 11}), (Index3{48, 210, 210}));
    EXPECT_LE(product(transformFor({2000, 20000, 20000}, {15, 15, 15})), 6'500'000);
    EXPECT_LE(product(transformFor({500, 2048, 2048}, {61, 128, 128})), 1 << 26);
    EXPECT_LE(product(transformFor({1, 1, 1 << 30}, {1, 1, 9})), 6'500'000);
}

TEST_F(Restoring, ComputesEachBlockOnceUnderASmallMemory) {
    // A library's launches are not counted, so the count is the same on every device.
    const Graph graph = graphOf(
        randomVolume({.space = {3, 4, 390}}, UInt16),
        {"richardson_lucy model=gaussian psf_size=2,3,3 iterations=1 block=10 margin=4 library=vkfft"});
    const auto launchesWithin = [&](std::optional<std::uint64_t> limit) {
        const std::int64_t before = context_.kernels().counts().launches;
        const std::int64_t tiles = evaluate(context_, graph.result(), limit).report.tiles;
        return std::pair(tiles, context_.kernels().counts().launches - before);
    };
    const auto [oneTile, whole] = launchesWithin({});
    const auto [tiles, tiled] = launchesWithin(28000);
    ASSERT_GT(tiles, 2 * oneTile);
    // Each tile also loads the PSF and finds what of each voxel is seen.
    EXPECT_EQ(tiled, whole + 3 * (tiles - oneTile));
}

}  // namespace
}  // namespace voxkiln::testing
