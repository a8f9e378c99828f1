// The plain functions over device arrays. Their steps are checked against references, and they against the
// steps.

#include "core/device/memory_pool.h"
#include "core/device/transfers.h"
#include "core/ops/arithmetic/custom.h"
#include "core/ops/convolve/separable.h"
#include "core/ops/denoise/outliers.h"
#include "core/ops/denoise/similar.h"
#include "core/ops/denoise/total_variation.h"
#include "core/ops/filter/derivatives.h"
#include "core/ops/filter/extremes.h"
#include "core/ops/filter/morphology.h"
#include "core/ops/generate/noise.h"
#include "core/ops/generate/perlin.h"
#include "core/ops/measure/similarity.h"
#include "core/ops/simulate/beam_propagation.h"
#include "core/ops/simulate/scattering.h"
#include "tests/core/support/workshop.h"

namespace voxkiln::testing {
namespace {

class TypedFunctions : public ::testing::Test {
protected:
    DeviceArray resident(const Volume& volume) {
        DeviceArray array = context_.memory().allocate(volume.info().dtype, volume.info().shape.space);
        context_.transfers().upload(array, volume.bytes());
        return array;
    }

    void expectStep(const std::string& step, const DeviceArray& found) {
        Volume result(VolumeInfo::of({.space = found.size}, found.dtype));
        context_.transfers().download(found, result.bytes());
        EXPECT_TRUE(hasSameBits(result, evaluate(input_, {step}).volume)) << step;
    }

    Context& context_ = nativeContext();
    const Volume input_ = randomVolume({.space = {9, 13, 21}}, DType::UInt16);
    const DeviceArray array_ = resident(input_);
};

TEST_F(TypedFunctions, Filter) {
    const Border wrap{BorderMode::Wrap};
    const Vector3 sigma{0.5, 1, 1.5};
    const Index3 window{3, 4, 5};
    expectStep("dog sigma=0.5,1,1.5 wide_sigma=2 mode=wrap",
               differenceOfGaussians(context_, array_, sigma, {2, 2, 2}, wrap));
    expectStep("gaussian_laplace sigma=0.5,1,1.5 mode=wrap", gaussianLaplace(context_, array_, sigma, wrap));
    expectStep("gradient_magnitude sigma=0.5,1,1.5 mode=wrap",
               gradientMagnitude(context_, array_, sigma, wrap));
    expectStep("unsharp sigma=0.5,1,1.5 amount=2 mode=wrap", unsharpMask(context_, array_, sigma, 2, wrap));
    expectStep("minimum size=3,4,5 mode=wrap", minimum(context_, array_, window, wrap));
    expectStep("maximum size=3,4,5 mode=wrap", maximum(context_, array_, window, wrap));
    expectStep("opening size=3,4,5 mode=wrap", opening(context_, array_, window, wrap));
    expectStep("closing size=3,4,5 mode=wrap", closing(context_, array_, window, wrap));
    expectStep("tophat size=3,4,5 background=bright mode=wrap",
               topHat(context_, array_, window, Background::Bright, wrap));
    expectStep("convolve_separable y=1,2 x=1,0,-3 mode=wrap",
               convolveSeparable(context_, array_, {{{1}, {1, 2}, {1, 0, -3}}}, wrap));
    expectStep(
        "custom halo=1 parameters=2 code='float filter(Window w, __global const float* p) { return p[0] * "
        "at(w, 0, 1, 0) + w.x; }'",
        applyCustom(
            context_, array_,
            {"float filter(Window w, __global const float* p) { return p[0] * at(w, 0, 1, 0) + w.x; }",
             "",
             {2},
             {1, 1, 1}}));
}

TEST_F(TypedFunctions, Denoise) {
    const Border wrap{BorderMode::Wrap};
    expectStep("remove_outliers size=3 difference=900 which=both mode=wrap",
               removeOutliers(context_, array_, {3, 3, 3}, 900, Outliers::Both, wrap));
    expectStep("nlm sigma=20000 patch_radius=0,1,1 search_radius=1,2,2 mode=wrap",
               nonLocalMeans(context_, array_, 20000, {0, 1, 1}, {1, 2, 2}, wrap));
    expectStep("bilateral radius=1 sigma_intensity=9000 sigma_space=2 mode=wrap",
               bilateral(context_, array_, {1, 1, 1}, 9000, {2, 2, 2}, wrap));
    expectStep("tv weight=5000 iterations=4", totalVariation(context_, array_, 5000, 4));
}

TEST_F(TypedFunctions, Generate) {
    const DeviceArray means = resident(evaluate(input_, {"convert dtype=float32"}).volume);
    expectStep("gaussian_noise mean=source sigma=3 seed=7", gaussianNoise(context_, means, 3, {7}));
    expectStep("poisson_noise mean=source seed=7", poissonNoise(context_, means, {7}));
    expectStep("perlin scale=3,4,5 seed=7", perlin(context_, {.scale = {3, 4, 5}, .seed = 7}, array_.box()));
}

/// The planes of the conformance cases, whose plans are at hand.
class TypedLight : public TypedFunctions {
protected:
    const Volume medium_ = randomVolume({.space = {7, 4, 8}}, DType::UInt16, {0.3, 0.4, 0.2});
    const Propagation settings_{.spacing = {0.3, 0.4, 0.2}, .scale = {1e-6, 1e-7}};
    const std::string step_ = " index_scale=1e-6 absorption_scale=1e-7";
};

TEST_F(TypedLight, Propagate) {
    const auto expectLight = [&](const Output& output, const std::string& settings) {
        const DeviceArray found = propagateBeam(context_, resident(medium_), settings_, output);
        Volume result(VolumeInfo::of({.space = found.size}, found.dtype));
        context_.transfers().download(found, result.bytes());
        const Volume whole = evaluate(medium_, {"beam_propagation" + step_ + settings}).volume;
        EXPECT_TRUE(hasSameBits(result, cropOf(whole, output.region.value_or(Box3::of({7, 4, 8})))));
    };
    expectLight({}, "");
    expectLight({Box3::at({2, 1, 3}, {4, 2, 5}), DType::Complex64}, " output=field");
}

TEST_F(TypedLight, ScatterAPlaneWaveWhateverTheBeam) {
    Propagation focused = settings_;
    focused.beam.kind = BeamKind::Gaussian;
    focused.margin = {0, 2, 2};
    const std::vector<Scattering> found = scattering(context_, resident(medium_), focused);
    const Table expected = evaluate(medium_, {"scattering" + step_}).table.asRows();
    ASSERT_EQ(found.size(), 7);
    EXPECT_EQ(found[0].crossSection, 0);
    EXPECT_TRUE(std::isnan(found[0].anisotropy));
    for (std::size_t plane = 1; plane < found.size(); ++plane) {
        EXPECT_GT(found[plane].crossSection, 0);
        EXPECT_EQ(found[plane].crossSection, std::get<double>(expected.rows.at(plane).at(4)));
        EXPECT_EQ(found[plane].anisotropy, std::get<double>(expected.rows.at(plane).at(5)));
    }
}

TEST_F(TypedFunctions, Compare) {
    const DeviceArray opened = opening(context_, array_, {3, 4, 5});
    const auto measured = [&](const std::string& step) {
        return std::get<double>(evaluate(input_, {"opening size=3,4,5", step}).table.at(0, 2));
    };
    EXPECT_EQ(structuralSimilarity(context_, opened, array_), measured("ssim other=source"));
    EXPECT_EQ(peakSignalToNoise(context_, opened, array_), measured("psnr other=source"));
}

}  // namespace
}  // namespace voxkiln::testing
