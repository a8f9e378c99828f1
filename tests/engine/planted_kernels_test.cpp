// A driver that gets one kernel wrong: the right result by another way, or an error.

#include <cstdlib>

#include "core/device/kernel_runner.h"
#include "core/device/memory_pool.h"
#include "core/device/proofs.h"
#include "core/device/quirks.h"
#include "core/pipeline/self_test.h"
#include "tests/core/support/reference_fourier.h"
#include "tests/core/support/workshop.h"
#include "tests/engine/driver_fault.h"
#include "tests/engine/scratch_folder.h"

namespace voxkiln::testing {
namespace {

using Plant = PlantedKernel::Kind;

class Planting : public ::testing::Test {
protected:
    void SetUp() override {
        if (!isPocl(chosenDevice())) {
            GTEST_SKIP() << "the variants that are named here are those for PoCL";
        }
    }

    /// On a device that is opened anew, as by another run of the program.
    Evaluation runAnew(const std::string& step, std::optional<std::uint64_t> limit = {}) {
        Context context(chosenDevice(), options_);
        PlantedKernel::takeLaunches();
        Evaluation result = evaluate(context, graphOf(input_, {step}).result(), limit);
        launches_ = PlantedKernel::takeLaunches();
        return result;
    }

    ::testing::AssertionResult isMaximum(const Evaluation& result) const {
        return agrees(
            reference::Array::of(result.volume),
            reference::windowFilter(reference::Array::of(input_), {3, 3, 3}, {}, reference::maximumOf));
    }

    ::testing::AssertionResult isSpectrum(const Evaluation& result) const {
        const reference::Array spectrum = reference::dft(reference::Array::of(input_), "zyx", false);
        return agrees(reference::Array::of(result.volume), spectrum, 1e-5 * spectrum.largestMagnitude());
    }

    static ::testing::AssertionResult saysOnce(const Evaluation& result, const std::string& words) {
        const std::vector<std::string>& notices = result.report.notices;
        return ::testing::AssertionResult(notices.size() == 1 && notices[0].find(words) != std::string::npos)
               << "the notices are: " << join(notices, " ");
    }

    std::vector<std::string> setAside() const {
        return VerdictFiles(chosenDevice(), cache_.path()).setAside();
    }
    void useComplexInput() { input_ = randomVolume({.space = {6, 10, 12}}, DType::Complex64); }

    ScratchFolder cache_;
    ContextOptions options_{cache_.path()};
    Volume input_ = randomVolume({.space = {12, 20, 24}}, DType::UInt16);
    std::map<std::string, int> launches_;
};

TEST_F(Planting, AWrongVariantGivesWayWithOneNoticeAndIsNotTriedAgain) {
    const PlantedKernel wrong("fold_rows", Plant::Miscompiled, "((a) > (b) ? (a) : (b))",
                              "((a) > (b) ? (a) : (b) & (key_t)0xFFFE)");
    const Evaluation first = runAnew("maximum size=3", 24'000);
    EXPECT_GT(first.report.tiles, 1);
    EXPECT_TRUE(isMaximum(first));
    EXPECT_TRUE(saysOnce(first, "the kernel fold_rows for uint16 (along one axis) gave"));
    ASSERT_EQ(setAside().size(), 1U);
    EXPECT_NE(setAside()[0].find("fold_rows"), std::string::npos);

    const Evaluation later = runAnew("maximum size=3");
    EXPECT_TRUE(isMaximum(later));
    EXPECT_TRUE(later.report.notices.empty());
    EXPECT_EQ(launches_, (std::map<std::string, int>{{"fold_axis", 3}}));
}

TEST_F(Planting, ARightVariantIsTriedOnlyOnceUnlessTheDriverChanges) {
    runAnew("maximum size=3");
    EXPECT_EQ(launches_["fold_rows"], 4);
    runAnew("maximum size=3");
    EXPECT_EQ(launches_["fold_rows"], 2);
    DeviceInfo updated = chosenDevice();
    updated.driverVersion += " updated";
    Context context(updated, options_);
    evaluate(context, graphOf(input_, {"maximum size=3"}).result());
    EXPECT_EQ(PlantedKernel::takeLaunches()["fold_rows"], 4);
}

TEST_F(Planting, AVariantThatDoesNotBuildOrStartGivesWay) {
    options_.programCache = std::filesystem::path();
    for (const Plant kind : {Plant::Miscompiled, Plant::IsRefused, Plant::IsDropped}) {
        const PlantedKernel broken("fold_rows", kind, "#define VECTORS", "#error");
        const Evaluation result = runAnew("maximum size=3");
        EXPECT_TRUE(isMaximum(result));
        EXPECT_TRUE(saysOnce(result, "cannot be used"));
    }
}

TEST_F(Planting, AVariantThatCompilesForEverHoldsNothingUp) {
    options_.compilePatience = std::chrono::milliseconds(100);
    const PlantedKernel slow("fold_rows", Plant::BuildsForEver);
    const Evaluation result = runAnew("maximum size=3");
    EXPECT_TRUE(isMaximum(result));
    EXPECT_TRUE(saysOnce(result, "took more than 0.1 s to compile"));
    EXPECT_EQ(setAside().size(), 1U);
}

TEST_F(Planting, IfNoVariantIsRightTheJobEndsAndNoKernelIsBlamed) {
    {
        const PlantedKernel wrong("fold_rows", Plant::DoesNothing);
        runAnew("maximum size=3");
    }
    for (const auto& entry : std::filesystem::recursive_directory_iterator(cache_.path())) {
        if (entry.path().extension() == ".right") {
            std::filesystem::remove(entry);
        }
    }
    const PlantedKernel alsoWrong("fold_axis", Plant::DoesNothing);
    EXPECT_TRUE(failsWith<DeviceError>("computes wrongly: in a test, the kernel fold_axis",
                                       [&] { runAnew("maximum size=3"); }));
    EXPECT_EQ(setAside().size(), 1U);
}

TEST_F(Planting, TheSelfTestTakesBackAKernelThatHasComeRight) {
    {
        const PlantedKernel wrong("fold_rows", Plant::DoesNothing);
        runAnew("maximum size=3");
    }
    options_.triesAnew = true;
    EXPECT_TRUE(isMaximum(runAnew("maximum size=3")));
    EXPECT_TRUE(setAside().empty());
}

TEST_F(Planting, ALaunchThatTheDriverDropsIsAnErrorEvenAfterItsTrial) {
    runAnew("statistics");
    const PlantedKernel dropped("summarise", Plant::IsDropped);
    EXPECT_TRUE(failsWith<DeviceError>("a kernel did not run", [&] { runAnew("statistics"); }));
}

TEST_F(Planting, AWrongFftGivesWayToALibraryEvenWithNoRoomToSpare) {
    useComplexInput();
    const PlantedKernel wrong("transform_rows", Plant::Miscompiled, "-a.im * sine", "a.im * sine");
    const Evaluation result = runAnew("fft");
    EXPECT_TRUE(isSpectrum(result));
    EXPECT_TRUE(saysOnce(result, "transform_rows (12 along x) was off by"));
    options_.triesAnew = true;
    EXPECT_TRUE(hasSameBits(runAnew("fft", 5 * input_.info().bytes()).volume, result.volume));
}

TEST_F(Planting, AWrongLibraryGivesWayToTheOtherUnlessItWasAskedFor) {
    useComplexInput();
    options_ = {std::filesystem::path(), DeviceKind::Gpu};
    for (const Plant kind : {Plant::DoesNothing, Plant::IsRefused}) {
        const PlantedKernel wrong("VkFFT_main", kind);
        const Evaluation result = runAnew("fft");
        EXPECT_TRUE(isSpectrum(result));
        EXPECT_TRUE(saysOnce(result, "VkFFT's transform of 6 x 10 x 12"));
        EXPECT_THROW(runAnew("fft library=vkfft"), DeviceError);
    }
}

TEST_F(Planting, ALibraryThatNoLongerStartsGivesWayToo) {
    useComplexInput();
    options_.treatAs = DeviceKind::Gpu;
    runAnew("fft");
    const PlantedKernel refused("VkFFT_main", Plant::IsRefused);
    EXPECT_TRUE(isSpectrum(runAnew("fft")));
}

TEST_F(Planting, NoKernelThatDoesNothingGoesUnnoticed) {
    std::map<std::string, std::pair<DeviceKind, const Operation*>> users;
    for (const DeviceKind kind : {DeviceKind::Cpu, DeviceKind::Gpu}) {
        for (const Operation& operation : registry().operations()) {
            const bool hasGpuKernel =
                std::ranges::count(split("gaussian,nlm,fft,richardson_lucy", ','), operation.name) > 0;
            if (!operation.runsUserCode && (kind == DeviceKind::Cpu || hasGpuKernel)) {
                PlantedKernel::takeLaunches();
                EXPECT_EQ(testOperation(contextFor(kind), registry(), operation).detail, "")
                    << operation.name;
                for (const auto& [kernel, count] : PlantedKernel::takeLaunches()) {
                    users.try_emplace(kernel, kind, &operation);
                }
            }
        }
    }
    EXPECT_GT(users.size(), 50U);
    for (const auto& [kernel, user] : users) {
        const PlantedKernel idle(kernel, Plant::DoesNothing);
        Context context(chosenDevice(), {std::filesystem::path(), user.first});
        const SelfTestResult result = testOperation(context, registry(), *user.second);
        EXPECT_TRUE(result.passed ? !context.kernels().proofs().accounts().empty()
                                  : result.detail.find("in a test") != std::string::npos)
            << kernel << " in " << result.operation << ": " << result.detail;
    }
}

TEST(Callbacks, AreNotNeeded) {
    setenv("VOXKILN_TEST_NO_CALLBACKS", "1", 1);
    Context context(chosenDevice());
    EXPECT_NO_THROW(context.memory().allocateBytes(8 << 20));
    unsetenv("VOXKILN_TEST_NO_CALLBACKS");
}

}  // namespace
}  // namespace voxkiln::testing
