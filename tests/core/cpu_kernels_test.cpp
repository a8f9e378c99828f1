// The kernels that only a CPU runs, at the sizes where their blocks, spans and rings end.

#include "core/device/cpu_kernels.h"

#include "core/device/kernel_runner.h"
#include "core/device/memory_pool.h"
#include "core/device/transfers.h"
#include "core/fft/plan.h"
#include "core/ops/fourier/real_fft.h"
#include "tests/core/cases/cases.h"
#include "tests/core/support/reference_filters.h"
#include "tests/core/support/reference_fourier.h"
#include "tests/core/support/workshop.h"

namespace voxkiln::testing {
namespace {

class CpuKernels : public ::testing::Test {
protected:
    void SetUp() override {
        if (!hasLargeStacks(context_)) {
            GTEST_SKIP() << "needs a CPU device";
        }
    }

    DeviceArray upload(const Volume& volume) {
        DeviceArray array = context_.memory().allocate(volume.info().dtype, volume.info().shape.space);
        context_.transfers().upload(array, volume.bytes());
        return array;
    }

    ::testing::AssertionResult isNear(const DeviceArray& found, const ref::Array& expected) {
        Volume volume(VolumeInfo::of({.space = found.size}, found.dtype));
        context_.transfers().download(found, volume.bytes());
        return agrees(ref::Array::of(volume), expected, 2e-6 * expected.largestMagnitude());
    }

    void checkTransform(const Index3& size, const std::string& axes) {
        SCOPED_TRACE(formatSize(size) + " along " + axes);
        const auto has = [&](char axis) { return axes.find(axis) != std::string::npos; };
        const FftOptions options{{has('z'), has('y'), has('x')}};
        ASSERT_NE(planForCpu(context_, {size, options.axes}), nullptr);
        const Volume input = randomVolume({.space = size}, Complex64);
        const DeviceArray spectrum = fft(context_, upload(input), options);
        EXPECT_TRUE(isNear(spectrum, ref::dft(ref::Array::of(input), axes, false)));
        inverseFftInPlace(context_, spectrum, options);
        EXPECT_TRUE(isNear(spectrum, ref::Array::of(input)));
        if (has('x')) {
            const Volume real = randomVolume({.space = size}, Float32);
            const ref::Array whole = ref::dft(ref::asComplex(ref::Array::of(real)), axes, false);
            const DeviceArray half = realFft(context_, upload(real), options);
            EXPECT_TRUE(isNear(half, ref::Array::from({size[kZ], size[kY], 2 * (size[kX] / 2 + 1)},
                                                      [&](const Index3& at) { return whole.at(at); })));
            EXPECT_TRUE(isNear(inverseRealFft(context_, half, size[kX], options), ref::Array::of(real)));
        }
    }

    /// Also in a crop that starts within a block and a vector.
    void checkStep(const std::string& step, const Volume& input, const ref::Array& expected,
                   double tolerance) {
        SCOPED_TRACE(step);
        const Graph graph = graphOf(input, {step});
        const Volume whole = evaluate(context_, graph.result()).volume;
        EXPECT_TRUE(agrees(ref::Array::of(whole), expected, tolerance));
        Box crop = Box::of(whole.info().shape);
        for (const Axis axis : kAxes) {
            crop.space[axis].begin = crop.space[axis].end / 3;
        }
        Evaluator evaluator(context_, MemoryBudget::forDevice(context_.device()));
        EXPECT_TRUE(hasSameBits(evaluator.evaluate(graph.result(), crop).volume, cropOf(whole, crop.space)));
    }

    Context& context_ = contextFor(DeviceKind::Cpu);
};

TEST_F(CpuKernels, TransformEveryRadixAlongEveryAxis) {
    checkTransform({3, 7, 20}, "zyx");
    checkTransform({2, 8, 70}, "y");
    checkTransform({5, 2, 9}, "zx");
    if (isSmallRun()) {
        return;
    }
    for (std::int64_t length = 2; length <= 66; ++length) {
        checkTransform({3, 3, length}, "x");
        checkTransform({length, 3, 3}, "z");
    }
    for (const std::int64_t length : {127, 254, 360, 999, 1001, 1024, 4096}) {
        checkTransform({1, 1, length}, "x");
        checkTransform({1, length, length < 1000 ? 9 : 1}, "y");
    }
    checkTransform({32, 18, 150}, "zyx");
    checkTransform({19, 23, 37}, "zy");
}

TEST_F(CpuKernels, LeaveAwkwardLengthsToTheLibraries) {
    EXPECT_EQ(planForCpu(context_, {{2, 131, 4}}), nullptr);
    EXPECT_EQ(planForCpu(context_, {{2, 2, 8192}}), nullptr);
    EXPECT_NE(planForCpu(context_, {.size = {2, 2, 8192}, .real = true}), nullptr);
    EXPECT_NE(planForCpu(context_, {{131, 2, 4}, {false, true, true}}), nullptr);
}

TEST_F(CpuKernels, SumAFlatLineOfPrimeLengthAccurately) {
    const Volume flat =
        volumeOf({.space = {1, 127, 113}}, Complex64, [](Frame, const Index3&) { return 0.7; });
    EXPECT_TRUE(isNear(fft(context_, upload(flat)), ref::dft(ref::Array::of(flat), "zyx", false)));
}

TEST_F(CpuKernels, FoldRowsOfSeveralSpansWithTheLongestWindow) {
    const Volume input = randomVolume({.space = {2, isSmallRun() ? 2 : 37, 1100}}, UInt16);
    const ref::Array voxels = ref::Array::of(input);
    for (const ref::Edge& edge : isSmallRun() ? std::vector{kEdges.back()} : kEdges) {
        const double sigma = isSmallRun() ? 1 : 16;
        checkStep("gaussian sigma=" + listOf(Vector3{0.5, sigma, sigma}) + settingsOf(edge), input,
                  ref::gaussian(voxels, {0.5, sigma, sigma}, edge), 1e-5 * 65535);
        checkStep("maximum size=1,2,4" + settingsOf(edge), input,
                  ref::windowFilter(voxels, {1, 2, 4}, edge, ref::maximumOf), 0);
    }
}

TEST_F(CpuKernels, ZoomSeveralBlocksAlongEachAxis) {
    const Volume input =
        randomVolume({.space = isSmallRun() ? Index3{2, 3, 9} : Index3{12, 60, 300}}, UInt16);
    const Index3& size = input.info().shape.space;
    const Index3 zoomed{size[kZ] * 3 / 2, size[kY] / 3, size[kX] * 2};
    const std::string step = "zoom factor=1.5,0.33333,2 antialias=false interpolation=";
    checkStep(step + "linear", input, ref::zoom(ref::Array::of(input), zoomed, 1, false), 1e-5 * 65535);
    checkStep(step + "cubic", input, ref::zoom(ref::Array::of(input), zoomed, 3, false), 1e-5 * 65535);
}

TEST_F(CpuKernels, AverageByPatchesOfAnyRadius) {
    const Volume input = randomVolume({.space = isSmallRun() ? Index3{2, 2, 5} : Index3{9, 17, 18}}, UInt16);
    // The largest that blocks have room for, and one beyond.
    for (const Index3& patch : {Index3{8, 0, 1}, Index3{0, 8, 3}, Index3{1, 9, 0}}) {
        checkStep("nlm sigma=9000 search_radius=1,0,1 mode=reflect patch_radius=" + listOf(patch), input,
                  ref::nonLocalMeans(ref::Array::of(input), 9000, patch, {1, 0, 1}, {}), 1e-5 * 65535);
    }
}

TEST(Previewing, AWindowThatShrinksToOneCompilesNothingAndKeepsItsBits) {
    const Volume input = randomVolume({.space = {6, 20, 20}}, UInt16);
    const Box whole = Box::of(input.info().shape);
    for (const DeviceKind kind : {DeviceKind::Cpu, DeviceKind::Gpu}) {
        Context context(chosenDevice(), {std::filesystem::path(), kind});
        if (context.device().kind != DeviceKind::Cpu) {
            GTEST_SKIP() << "a GPU compiles the shorter way in the background";
        }
        Evaluator evaluator(context, MemoryBudget::forDevice(context.device()));
        const auto preview = [&](const std::string& step) {
            return evaluator.preview(graphOf(input, {step}).result(), whole, Accuracy::Exact).volume;
        };
        preview("gaussian sigma=1");
        preview("mean size=3");
        const std::int64_t compiled = context.kernels().counts().compiled;
        for (const std::string step :
             {"gaussian sigma=0,1,1", "gaussian sigma=0", "mean size=1,3,3", "mean size=1"}) {
            EXPECT_TRUE(hasSameBits(preview(step),
                                    evaluate(contextFor(kind), graphOf(input, {step}).result()).volume));
            EXPECT_EQ(context.kernels().counts().compiled, compiled) << step;
        }
        const std::int64_t launches = context.kernels().counts().launches;
        evaluate(context, graphOf(input, {"gaussian sigma=0"}).result());
        EXPECT_EQ(context.kernels().counts().launches, launches + 1) << "an export takes no needless pass";
    }
}

}  // namespace
}  // namespace voxkiln::testing
