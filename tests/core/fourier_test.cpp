// What the conformance cases leave out: the typed functions, plans, batches and limits.

#include <clocale>
#include <numbers>
#include <random>

#include "core/device/memory_pool.h"
#include "core/device/transfers.h"
#include "core/fft/plans.h"
#include "core/ops/fourier/fftshift.h"
#include "core/ops/fourier/power_spectrum.h"
#include "core/ops/fourier/real_fft.h"
#include "core/ops/measure/integral.h"
#include "tests/core/support/reference_fourier.h"
#include "tests/core/support/workshop.h"

namespace voxkiln::testing {
namespace {

class Fourier : public ::testing::Test {
protected:
    using Array = reference::Array;
    /// The shape that the conformance cases have planned too.
    static constexpr Index3 kBox{6, 10, 12};

    explicit Fourier(Context& context = nativeContext()) : context_(context) {}

    void SetUp() override {
        if (isSmallRun()) {
            GTEST_SKIP() << "plans take too long for a small run";
        }
    }

    DeviceArray upload(const Volume& volume) {
        DeviceArray array = context_.memory().allocate(volume.info().dtype, volume.info().shape.space);
        context_.transfers().upload(array, volume.bytes());
        return array;
    }

    Array download(const DeviceArray& array) {
        Volume volume(VolumeInfo::of({.space = array.size}, array.dtype));
        context_.transfers().download(array, volume.bytes());
        return Array::of(volume);
    }

    ::testing::AssertionResult isNear(const DeviceArray& found, const Array& expected) {
        return agrees(download(found), expected, 2e-6 * expected.largestMagnitude());
    }

    static FftOptions optionsOf(const std::string& axes, FftLibrary library) {
        const auto has = [&](char axis) { return axes.find(axis) != std::string::npos; };
        return {{has('z'), has('y'), has('x')}, library};
    }

    void checkComplex(const Index3& size, const std::string& axes, FftLibrary library) {
        SCOPED_TRACE("complex " + formatSize(size) + " along " + axes);
        const FftOptions options = optionsOf(axes, library);
        const Volume input = randomVolume({.space = size}, DType::Complex64);
        const Array voxels = Array::of(input);
        const Array expected = reference::dft(voxels, axes, false);
        const DeviceArray array = upload(input);
        const DeviceArray spectrum = fft(context_, array, options);
        EXPECT_TRUE(isNear(inverseFft(context_, spectrum, options), voxels));
        EXPECT_TRUE(isNear(spectrum, expected));
        EXPECT_TRUE(agrees(download(array), voxels)) << "the input has changed";
        fftInPlace(context_, array, options);
        EXPECT_TRUE(agrees(download(array), download(spectrum)));
        inverseFftInPlace(context_, array, options);
        EXPECT_TRUE(isNear(array, voxels));
    }

    void checkReal(const Index3& size, const std::string& axes, FftLibrary library) {
        SCOPED_TRACE("real " + formatSize(size) + " along " + axes);
        const FftOptions options = optionsOf(axes, library);
        const Volume input = randomVolume({.space = size}, DType::Int16);
        const Array whole = reference::dft(reference::asComplex(Array::of(input)), axes, false);
        const Array half = Array::from({size[kZ], size[kY], 2 * (size[kX] / 2 + 1)},
                                       [&](const Index3& at) { return whole.at(at); });
        const DeviceArray spectrum = realFft(context_, upload(input), options);
        EXPECT_TRUE(isNear(inverseRealFft(context_, spectrum, size[kX], options), Array::of(input)));
        EXPECT_TRUE(isNear(spectrum, half));
    }

    Context& context_;
};

TEST_F(Fourier, TransformsInPlaceAndOutOfPlace) {
    checkComplex(kBox, "zyx", FftLibrary::Auto);
}

TEST_F(Fourier, TransformsRealVoxelsToHalfASpectrumAndBack) {
    checkReal({3, 4, 12}, "yx", FftLibrary::VkFft);
    checkReal({3, 4, 12}, "yx", FftLibrary::ClFft);
    checkReal({3, 2, 5}, "zx", FftLibrary::Auto);
    const DeviceArray array = upload(randomVolume({.space = kBox}, DType::Complex64));
    EXPECT_TRUE(failsWith<UsageError>("x must be among", [&] {
        realFft(context_, array, {{true, true, false}});
    }));
    EXPECT_TRUE(failsWith<UsageError>("not the half spectrum", [&] { inverseRealFft(context_, array, 12); }));
}

TEST_F(Fourier, ShiftsOddLengthsAndBack) {
    const Volume input = randomVolume({.space = {5, 1, 8}}, DType::Complex64);
    const DeviceArray shifted = fftShift(context_, upload(input));
    EXPECT_TRUE(agrees(download(shifted), reference::fftShift(Array::of(input), "zyx", false, true)));
    EXPECT_TRUE(agrees(download(inverseFftShift(context_, shifted)), Array::of(input)));
}

/// The logarithm magnifies the transform's rounding near zero, so the comparison undoes it.
TEST_F(Fourier, APowerSpectrumAlongOneAxisIsAsAccurateAsTheTransform) {
    const Volume input = randomVolume({.space = {19, 23, 37}}, DType::Int8);
    const Array spectrum = reference::fftShift(
        reference::dft(reference::asComplex(Array::of(input)), "y", false), "y", false, true);
    const Array expected = reference::mapComplex(
        spectrum, [](reference::Complex value) { return std::sqrt(1 + std::norm(value)); });
    const Array found = reference::map(Array::of(evaluate(input, {"power_spectrum axes=y"}).volume),
                                       [](double power) { return std::pow(10, power / 2); });
    EXPECT_TRUE(agrees(found, expected, 2e-6 * expected.largestMagnitude()));
}

TEST_F(Fourier, APowerSpectrumStaysFiniteWhereTheSquareWouldNot) {
    const Volume point = volumeOf({.space = kBox}, DType::Float32,
                                  [](Frame, const Index3& at) { return at == Index3{} ? 1e30 : 0; });
    EXPECT_TRUE(isNear(logPowerSpectrum(context_, upload(point)),
                       Array::from(kBox, [](const Index3&) { return 60; })));
}

TEST_F(Fourier, LinesOf1024TakeNoMoreScratchThanIsDeclared) {
    if (context_.device().localMemoryBytes < 48 << 10) {
        GTEST_SKIP() << "the estimate is for 48 KiB of local memory or more";
    }
    const Transform real{.size = {1, 1024, 20}, .axes = {false, true, true}, .real = true};
    const DeviceArray array = upload(randomVolume({.space = real.storedSize()}, DType::Complex64));
    ASSERT_EQ(real.scratchBytes(), 0U);
    const auto plan = planWithVkFft(context_.openDevice(), real);
    EXPECT_EQ(plan->enqueue(context_, array, array), nullptr);
    context_.finish();
}

TEST_F(Fourier, ClFftTakesOverIfVkFftFailsToPlan) {
    FftPlans plans(context_, [](const OpenDevice&, const Transform&) -> std::unique_ptr<FftPlan> {
        throw DeviceError("no plan");
    });
    plans.prefer(FftLibrary::VkFft);
    const Volume input = randomVolume({.space = kBox}, DType::Complex64);
    const DeviceArray array = upload(input);
    Transform transform{kBox, {true, false, true}};
    plans.run(transform, array, array);
    EXPECT_TRUE(isNear(array, reference::dft(Array::of(input), "zx", false)));
    transform.library = FftLibrary::VkFft;
    EXPECT_TRUE(failsWith<DeviceError>("no plan", [&] { plans.run(transform, array, array); }));
    const DeviceArray prime = context_.memory().allocate(DType::Complex64, {1, 1, 17});
    EXPECT_TRUE(failsWith<DeviceError>("no plan", [&] { plans.run({prime.size}, prime, prime); }));
}

TEST_F(Fourier, APreferredLibraryIsTriedFirst) {
    const auto refusing = [](const std::string& name) {
        return [name](const OpenDevice&, const Transform&) -> std::unique_ptr<FftPlan> {
            throw DeviceError(name);
        };
    };
    FftPlans plans(context_, refusing("VkFFT"), refusing("clFFT"));
    plans.prefer(FftLibrary::ClFft);
    const DeviceArray array = context_.memory().allocate(DType::Complex64, kBox);
    EXPECT_TRUE(
        failsWith<DeviceError>("cannot be used: clFFT, and VkFFT", [&] { plans.run({kBox}, array, array); }));
}

TEST_F(Fourier, APlanIsAnnouncedAndMadeOnce) {
    Context fresh(chosenDevice(), {std::filesystem::path()});
    const Graph graph = graphOf(randomVolume({.c = 2, .space = kBox}, DType::Complex64), {"fft"});
    std::vector<std::string> stages;
    Evaluator(fresh, MemoryBudget::forDevice(fresh.device()))
        .evaluate(graph.result(), Box::of(graph.result().info.shape),
                  {.onProgress = [&](const Progress& progress) { stages.push_back(progress.stage); }});
    EXPECT_EQ(std::ranges::count(stages, "Planning a Fourier transform of 6 x 10 x 12"), 1);
    EXPECT_EQ(fresh.attachment<FftPlans>().plansMade(), 1);
}

#ifdef __GLIBC__
TEST_F(Fourier, PlansUnderALocaleWithADecimalComma) {
    const std::string folder =
        ::testing::TempDir() + "voxkiln-locale-" + std::to_string(std::random_device()());
    std::filesystem::create_directory(folder);
    setenv("LOCPATH", folder.c_str(), 1);
    const bool made = std::system(("localedef -i de_DE -f ISO-8859-1 '" + folder + "/de_DE'").c_str()) == 0 &&
                      std::setlocale(LC_ALL, "de_DE") != nullptr;
    unsetenv("LOCPATH");
    std::filesystem::remove_all(folder);
    if (!made) {
        GTEST_SKIP() << "localedef cannot make a German locale";
    }
    const Volume input = randomVolume({.space = kBox}, DType::Complex64);
    const DeviceArray array = upload(input);
    EXPECT_NO_THROW(FftPlans(context_).run({.size = kBox, .library = FftLibrary::VkFft}, array, array));
    EXPECT_STREQ(std::localeconv()->decimal_point, ",");
    std::setlocale(LC_ALL, "C");
    EXPECT_TRUE(isNear(array, reference::dft(Array::of(input), "zyx", false)));
}
#endif

TEST_F(Fourier, ABatchLargerThanMemoryHasTheSameBits) {
    const Volume input = randomVolume({.space = {29, 1 << 15, 8}}, DType::UInt16);
    const Graph graph = graphOf(input, {"fft axes=x"});
    // An export would stream it in slabs even though it fits.
    const Evaluation whole = Evaluator(context_, MemoryBudget::forDevice(context_.device()))
                                 .preview(graph.result(), Box::of(input.info().shape), Accuracy::Exact);
    const std::uint64_t budget = 64 << 20;
    const Evaluation tiled =
        Evaluator(context_, {budget, budget}).evaluate(graph.result(), Box::of(input.info().shape));
    EXPECT_GT(tiled.report.tiles, whole.report.tiles);
    EXPECT_TRUE(hasSameBits(tiled.volume, whole.volume));
    const Box3 rows{{{{0, 29}, {(1 << 15) - 3, 1 << 15}, {0, 8}}}};
    const Array expected = reference::dft(reference::asComplex(Array::of(cropOf(input, rows))), "x", false);
    EXPECT_TRUE(agrees(Array::of(cropOf(whole.volume, rows)), expected, 2e-6 * expected.largestMagnitude()));
}

TEST_F(Fourier, WholeStepsNameTheMemoryThatTheyNeed) {
    for (const std::string step : {"fft", "power_spectrum", "integral"}) {
        const Graph graph = graphOf(randomVolume({.space = {64, 64, 64}}, DType::UInt16), {step});
        EXPECT_TRUE(failsWith<OutOfMemory>("MiB", [&] { evaluate(context_, graph.result(), 1 << 20); }))
            << step;
    }
}

TEST_F(Fourier, RefusesWhatItCannotDo) {
    const Volume input = randomVolume({.space = {2, 17, 4}}, DType::UInt16);
    EXPECT_TRUE(failsWith<UsageError>("y has 17 voxels", [&] { graphOf(input, {"fft library=clfft"}); }));
    EXPECT_TRUE(failsWith<UsageError>("choose a part", [&] {
        graphOf(input, {"fft", "fftshift dtype=float32"});
    }));
    EXPECT_TRUE(failsWith<UsageError>("complex part=magnitude", [&] {
        graphOf(input, {"fft", "integral"});
    }));
}

TEST_F(Fourier, AnIntegralKeepsSmallTermsAfterALargeOne) {
    const Volume input = volumeOf({.space = {30, 30, 30}}, DType::Float32,
                                  [](Frame, const Index3& at) { return at == Index3{} ? 0x1p26 : 1; });
    const Array rounded = reference::map(reference::integral(Array::of(input)), [](double sum) {
        return reference::converted(sum, DType::Float32);
    });
    EXPECT_TRUE(agrees(download(integralImage(context_, upload(input))), rounded));
}

TEST_F(Fourier, AnIntegralCarriesInfinityAndNaNOnward) {
    const double infinity = std::numeric_limits<double>::infinity();
    const Volume input = rowOf(DType::Float32, {1, infinity, 2, -infinity, 3});
    EXPECT_TRUE(
        agrees(download(integralImage(context_, upload(input))), reference::integral(Array::of(input))));
}

/// With the kernels for GPUs, on any device.
class TwoFactors : public Fourier {
protected:
    TwoFactors() : Fourier(contextFor(DeviceKind::Gpu)) {}
    void SetUp() override {}
};

TEST_F(TwoFactors, PrimesAndProductsAlongEveryAxis) {
    checkComplex({17, 34, 43}, "zyx", FftLibrary::Auto);
    checkComplex({2, 141, 5}, "y", FftLibrary::Auto);
}

TEST_F(TwoFactors, FilterAlongZByASpectrumOrItsConjugate) {
    // Few lines or many, one factor or two, and more tasks than work-items.
    for (const Index3& size : {Index3{7, 3, 5}, Index3{12, 9, 17}, Index3{128, 1, 19}, Index3{400, 2, 3}}) {
        SCOPED_TRACE(formatSize(size));
        const Volume input = randomVolume({.space = size}, DType::Complex64);
        const Array voxels = Array::of(input);
        // That of a point at z = 2, which shifts by so much. Its adjoint shifts back.
        Volume turns(input.info());
        for (std::int64_t i = 0; i < product(size); ++i) {
            const std::int64_t z = i / (size[kY] * size[kX]);
            turns.voxels<std::complex<float>>()[i] = std::complex<float>(std::polar(
                1.0, -4 * std::numbers::pi * static_cast<double>(z) / static_cast<double>(size[kZ])));
        }
        const DeviceArray spectrum = upload(turns);
        const DeviceArray field = upload(input);
        FftPlans plans(context_);
        const Transform alongZ{size, {true, false, false}};
        ASSERT_TRUE(plans.tryToFilter(alongZ, field, spectrum, 1));
        EXPECT_TRUE(isNear(field, Array::from(voxels.size, [&](const Index3& at) {
                               return voxels.at({(at[kZ] + size[kZ] - 2) % size[kZ], at[kY], at[kX]});
                           })));
        ASSERT_TRUE(plans.tryToFilter(alongZ, field, spectrum, -1));
        EXPECT_TRUE(isNear(field, voxels));
    }
}

TEST_F(TwoFactors, LargeFactorsAndLongLines) {
    if (isSmallRun()) {
        GTEST_SKIP() << "too large for a small run";
    }
    checkComplex({127, 3, 999}, "zx", FftLibrary::Auto);
    checkComplex({3, 999, 157}, "yx", FftLibrary::Auto);
    // 40 x 47; 4 x 19 and 2 x 61, around a smooth axis; 24 x 38.
    checkComplex({2, 2, 1880}, "x", FftLibrary::Auto);
    checkComplex({76, 14, 122}, "zyx", FftLibrary::Auto);
    checkComplex({912, 1, 9}, "z", FftLibrary::Auto);
}

/// The libraries choose their algorithms by length and axis, and a CPU takes too long to plan them all.
class FourierShapes : public Fourier,
                      public ::testing::WithParamInterface<std::tuple<Index3, std::string>> {};

TEST_P(FourierShapes, MatchTheDefiningSum) {
    if (context_.device().kind != DeviceKind::Gpu) {
        GTEST_SKIP() << "needs a GPU";
    }
    const auto& [size, axes] = GetParam();
    for (const FftLibrary library : {FftLibrary::VkFft, FftLibrary::ClFft}) {
        SCOPED_TRACE(library == FftLibrary::VkFft ? "VkFFT" : "clFFT");
        if (library == FftLibrary::VkFft || isSmoothLength(product(size))) {
            checkComplex(size, axes, library);
            if (axes.ends_with('x')) {
                checkReal(size, axes, library);
            }
        }
    }
}

const std::vector<std::tuple<Index3, std::string>> kFourierShapes{
    {{19, 23, 37}, "zyx"},  {{19, 23, 37}, "zy"},  {{19, 23, 38}, "zx"},  {{19, 23, 37}, "z"},
    {{1, 263, 6}, "zyx"},   {{11, 13, 14}, "zyx"}, {{9, 25, 26}, "zx"},   {{7, 1, 2}, "zyx"},
    {{32, 64, 128}, "zyx"}, {{3, 5, 1}, "zy"},     {{1, 2, 16384}, "yx"}, {{1, 3, 12000}, "x"},
    {{1, 2, 5003}, "x"},    {{2, 4096, 3}, "zy"},  {{1031, 2, 4}, "zyx"}, {{3000, 2, 4}, "zx"},
    {{2, 1031, 5}, "y"},    {{70000, 2, 4}, "yx"}, {{2, 70000, 4}, "zx"}, {{1, 1, 8192}, "x"},
    {{2, 1024, 20}, "zyx"}, {{1024, 3, 6}, "zx"},  {{750, 2, 18}, "zx"}};
INSTANTIATE_TEST_SUITE_P(Sweep, FourierShapes, ::testing::ValuesIn(kFourierShapes));

}  // namespace
}  // namespace voxkiln::testing
