// Every operation on constant stacks, on NaN and infinity, and on axes of one voxel.

#include <cmath>
#include <set>

#include "core/volume/memory_source.h"
#include "tests/core/cases/cases.h"
#include "tests/core/support/workshop.h"

namespace voxkiln::testing {
namespace {

using Names = std::set<std::string>;

// Where a reference does not apply, because it has no rule for the stack or is written for the case's size.
const Names kUndefinedWhenConstant{"watershed", "ssim", "scattering"};
/// One voxel that is not finite leaves most results finite.
const Names kContainNonFinite{"median",
                              "slice_median",
                              "percentile",
                              "rank",
                              "remove_outliers",
                              "normalize",
                              "bleach_correction",
                              "richardson_lucy",
                              "wiener",
                              "isotropic",
                              "tv",
                              "histogram",
                              "spots",
                              "split",
                              "object_probability",
                              "watershed",
                              "maxima",
                              "threshold_objects",
                              "nuclei"};
/// A NaN shows in the result.
const Names kSpreadNonFinite{"opening", "closing", "tophat", "beam_propagation", "scattering"};
/// They leave a NaN out.
const Names kSkipNan{"colocalize", "statistics", "reduce", "psnr", "ssim", "measure_regions"};
const Names kReferenceOfOneSize{"tv",
                                "remove_background",
                                "deskew",
                                "flat_field",
                                "bleach_correction",
                                "bead_widths",
                                "rank_downscale",
                                "zoom",
                                "isotropic",
                                "crop",
                                "pad",
                                "pad_to_shape",
                                "flip",
                                "transpose",
                                "shift",
                                "rotate",
                                "geometric_transform",
                                "make_transform",
                                "apply_transform",
                                "resample",
                                "fill_holes",
                                "nuclei",
                                "classify",
                                "split",
                                "filter_objects",
                                "star_distances",
                                "object_probability",
                                "measure",
                                "spots",
                                "psnr",
                                "ssim",
                                "beam_propagation",
                                "scattering"};
/// Each new size costs them seconds.
const Names kPlanTransforms{"richardson_lucy",  "wiener",    "power_spectrum", "fft",
                            "beam_propagation", "scattering"};

double shareFinite(const ref::Array& array) {
    const auto finite =
        std::ranges::count_if(array.values, [](double value) { return std::isfinite(value); });
    return array.values.empty() ? 1 : static_cast<double>(finite) / static_cast<double>(array.values.size());
}

class Extremes : public ::testing::TestWithParam<std::string> {
protected:
    /// The first small case, whose kernels the conformance suite compiles too.
    void SetUp() override {
        const Cases cases = conformanceCases(GetParam());
        const auto found = std::ranges::find_if(cases, &Case::isSmall);
        ASSERT_NE(found, cases.end());
        tried_ = *found;
    }

    /// Checks a crop against it. Nothing if the step refuses the stack, which it may only with these words.
    std::optional<ref::Array> resultFor(const Volume& input, const std::string& refusal) const {
        std::vector<std::string> steps = tried_.before;
        steps.push_back(GetParam() + " " + tried_.settings);
        try {
            const Graph graph(
                registry(), pipelineOf(steps), std::make_shared<MemorySource>(input),
                [&](const std::string& name) {
                    return std::make_shared<MemorySource>(volumeOf(tried_.files.at(name), Float32));
                },
                finderOn(nativeContext()));
            const Evaluation whole = evaluate(nativeContext(), graph.result());
            if (graph.result().kind != ResultKind::Volume) {
                return numbersOf(whole.table);
            }
            Box corner = Box::of(graph.result().info.shape);
            for (Range& range : corner.space.ranges) {
                range.begin = range.end / 2;
            }
            const Evaluation part =
                Evaluator(nativeContext(), {256 << 20, 256 << 20}).evaluate(graph.result(), corner);
            EXPECT_TRUE(
                agrees(ref::Array::of(part.volume), ref::Array::of(cropOf(whole.volume, corner.space))))
                << "a crop differs from the whole";
            return ref::Array::of(whole.volume);
        } catch (const Error& error) {
            const std::string message = error.what();
            EXPECT_TRUE(message.find(refusal) != std::string::npos ||
                        message.starts_with("no bead stands out") ||
                        message.find("(register) finds no way") != std::string::npos)
                << message;
            return {};
        }
    }

    static ref::Array numbersOf(const ColumnTable& table) {
        // The first two columns name the frame.
        return ref::Array::from(
            {1, static_cast<std::int64_t>(table.rowCount()), std::ssize(table.names()) - 2},
            [&](const Index3& at) { return table.numberAt(at[kY], at[kX] + 2).value_or(std::nan("")); });
    }

    static double largestFinite(const ref::Array& array) {
        return ref::map(array, [](double value) { return std::isfinite(value) ? value : 0; })
            .largestMagnitude();
    }

    /// A NaN and an infinity count as alike, since the order of a sum decides between them.
    void expectAsDefined(const ref::Array& found, const Volume& input, bool nanAcceptsAll = false) const {
        const ref::Array voxels = ref::Array::of(input);
        const auto blunt = [](double value) { return std::isfinite(value) ? value : std::nan(""); };
        ref::Array expected = ref::map(tried_.expected(voxels), blunt);
        for (std::size_t i = 0; nanAcceptsAll && i < std::min(expected.values.size(), found.values.size());
             ++i) {
            expected.values[i] = std::isnan(expected.values[i]) ? blunt(found.values[i]) : expected.values[i];
        }
        const double scale =
            std::max(tried_.magnitude.value_or(largestFinite(voxels)), largestFinite(expected));
        EXPECT_TRUE(agrees(ref::map(found, blunt), expected, 1e-5 * scale));
    }

    /// The bits of `thin` are the axes of length 1.
    void tryThinAxes(int thin) const {
        Index3 size = tried_.size;
        for (const Axis axis : kAxes) {
            size[axis] = (thin >> axis & 1) != 0 ? 1 : size[axis];
        }
        SCOPED_TRACE(formatSize(size));
        const Volume input = randomVolume({.space = size}, tried_.input, tried_.spacing);
        const std::optional<ref::Array> found =
            resultFor(input, "(" + (GetParam() == "resample" ? "bin" : GetParam()) + "): ");
        if (found && !isIn(kReferenceOfOneSize)) {
            expectAsDefined(*found, input);
        } else if (found && registry().get(GetParam()).result == ResultKind::Volume &&
                   GetParam() != "star_distances") {
            EXPECT_EQ(shareFinite(*found), 1);
        }
    }

    static bool isIn(const Names& names) { return names.contains(GetParam()); }

    Case tried_;
};

TEST_P(Extremes, Constant) {
    for (const double value : {0, 7}) {
        SCOPED_TRACE("all voxels are " + formatNumber(value));
        const Volume input = volumeOf(
            {.space = tried_.size}, tried_.input, [&](Frame, const Index3&) { return value; },
            tried_.spacing);
        const std::optional<ref::Array> found = resultFor(input, "no bead");
        if (found && !isIn(kUndefinedWhenConstant)) {
            // Where the definition divides 0 by 0, no voxel may.
            expectAsDefined(*found, input, true);
            EXPECT_TRUE(registry().get(GetParam()).result != ResultKind::Volume ||
                        std::ranges::none_of(found->values, [](double voxel) { return std::isnan(voxel); }));
        }
    }
}

TEST_P(Extremes, NotFinite) {
    const DType dtype = tried_.input == Complex64 ? Complex64 : Float32;
    const ref::Array plain = ref::Array::of(randomVolume({.space = tried_.size}, dtype));
    const Index3 middle{tried_.size[kZ] / 2, tried_.size[kY] / 2, tried_.size[kX] / 2};
    for (const double value : {std::nan(""), HUGE_VAL, -HUGE_VAL}) {
        for (const bool everywhere : {false, true}) {
            SCOPED_TRACE(formatNumber(value) + (everywhere ? " everywhere" : " in the middle"));
            const Volume input = volumeOf(
                {.space = tried_.size}, dtype,
                [&](Frame, const Index3& at) { return everywhere || at == middle ? value : plain.at(at); },
                tried_.spacing);
            const std::optional<ref::Array> found = resultFor(input, "no bead");
            if (!found) {
                continue;
            }
            if (isIn(kContainNonFinite)) {
                EXPECT_TRUE(everywhere || shareFinite(*found) >= 0.25) << shareFinite(*found);
            } else if (isIn(kSkipNan)) {
                EXPECT_TRUE(everywhere || !std::isnan(value) ||
                            shareFinite(*found) == shareFinite(tried_.expected(plain)));
            } else if (isIn(kSpreadNonFinite)) {
                EXPECT_TRUE(!std::isnan(value) || shareFinite(*found) < 1);
            } else if (GetParam() == "fft") {
                // Every frequency has it in one part at least. A quarter turn is exact, and may spare the
                // other.
                for (std::size_t part = 0; part < found->values.size(); part += 2) {
                    EXPECT_FALSE(std::isfinite(found->values[part] + found->values[part + 1])) << part;
                }
            } else {
                expectAsDefined(*found, input);
            }
        }
    }
}

TEST_P(Extremes, OneVoxelAxes) {
    for (int thin = isIn(kPlanTransforms) ? 7 : 1; thin <= 7; ++thin) {
        tryThinAxes(thin);
    }
}

TEST_P(Extremes, DISABLED_OneVoxelAxesWithNewPlans) {
    for (int thin = 1; thin < 7 && isIn(kPlanTransforms); ++thin) {
        tryThinAxes(thin);
    }
}

INSTANTIATE_TEST_SUITE_P(Every, Extremes, ::testing::ValuesIn(operationNames()),
                         [](const auto& named) { return named.param; });

}  // namespace
}  // namespace voxkiln::testing
