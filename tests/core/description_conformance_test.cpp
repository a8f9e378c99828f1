// Where each operation's result lies, and what its values mean. A new operation must be entered here.

#include <set>

#include "core/base/text.h"
#include "core/ops/engine/grids.h"
#include "core/volume/memory_source.h"
#include "tests/core/support/workshop.h"

namespace voxkiln::testing {
namespace {

/// What becomes of labels.
enum class Makes { Labels, Intensities, Mask, Complex, Rows };

enum class Lies {
    OnTheInput,
    WithTheSpecimen,  ///< the grid changes, and the specimen stays where it was
    Apart,            ///< such as a PSF, which shows no specimen
};

struct Expectation {
    Makes makes;
    Lies lies = Lies::OnTheInput;
    std::optional<std::string> settings;  ///< in place of those of its known answer
};

std::map<std::string, Expectation> expectations() {
    using enum Makes;
    using enum Lies;
    std::map<std::string, Expectation> all{
        {"zoom", {Labels, WithTheSpecimen, "factor=2,3,2"}},
        {"isotropic", {Labels, WithTheSpecimen, ""}},
        {"bin", {Labels, WithTheSpecimen, "size=2,2,3"}},
        {"rank_downscale", {Labels, WithTheSpecimen, "size=2,2,3"}},
        {"crop", {Labels, WithTheSpecimen, "box=1:9,2:20,30:200"}},
        {"pad", {Labels, WithTheSpecimen}},
        {"pad_to_shape", {Labels, WithTheSpecimen}},
        {"resample", {Labels, WithTheSpecimen}},
        {"transpose", {Labels, Apart}},
        {"deskew", {Labels, Apart}},
        {"project", {Labels, Apart, "method=max"}},
        {"select_channels", {Labels, OnTheInput, "keep=0,0"}},
        {"convert", {Labels, OnTheInput, "dtype=int32"}},
        {"drift", {Labels, OnTheInput, ""}},
        {"align_channels", {Labels, OnTheInput, ""}},
        {"register", {Labels, OnTheInput, "to=source"}},
        {"stitch", {Labels}},
        {"threshold", {Mask}},
        {"hysteresis", {Mask}},
        {"fft", {Complex, Apart}},
    };
    const auto enter = [&](const Expectation& expected, const std::string& names) {
        for (const std::string& name : split(names, ' ')) {
            all.emplace(name, expected);
        }
    };
    enter({Labels},
          "median slice_median time_median minimum maximum opening closing percentile rank flip shift rotate "
          "affine map_coordinates geometric_transform apply_transform merge_channels remove_outliers "
          "fftshift label split filter_objects select_objects draw_points watershed");
    enter({Intensities},
          "gaussian mean nlm bilateral tv richardson_lucy wiener flat_field bleach_correction dog "
          "remove_background "
          "gaussian_laplace gradient_magnitude unsharp tophat convolve convolve_separable convolve_low_rank "
          "convolve_varying time_gaussian time_mean subtract expression normalize integral custom complex "
          "paint_objects distance object_probability beam_propagation gaussian_noise poisson_noise");
    enter({Labels}, "nuclei maxima fill_holes threshold_objects correct_objects classify");
    enter({Labels}, "expand_labels outlines skeleton");
    enter({Intensities}, "rolling_ball ridges");
    enter({Rows}, "compare_labels colocalize measure_regions");
    enter({Intensities, Apart}, "psf bead_psf power_spectrum perlin star_distances");
    enter({Rows},
          "measure spots statistics histogram reduce psnr ssim bead_widths scattering make_transform camera");
    return all;
}

class PlaceAndContent : public ::testing::TestWithParam<std::string> {
protected:
    /// Two time points of a turned stack, with one block whose voxels are 700 and 1000.
    static Volume specimen(Content content) {
        const Box3 block = Box3::at({2, 6, 138}, {4, 8, 12});
        const Volume voxels =
            volumeOf({.t = 2, .space = known::kSize}, DType::UInt16, [&](Frame, const Index3& at) {
                return !block.contains(Box3::at(at, {1, 1, 1})) ? 0 : at[kX] < 144 ? 700 : 1000;
            });
        VolumeInfo info = VolumeInfo::of(voxels.info().shape, DType::UInt16, {0.4, 0.2, 0.2});
        info.world = World::at({5, -70, 900}, {{{1, 0, 0}, {0, 0, -1}, {0, 1, 0}}});
        info.timing.interval = 2.5;
        info.content = content;
        Volume placed(info);
        std::ranges::copy(voxels.bytes(), placed.bytes().begin());
        return placed;
    }

    Graph bound(const Volume& input) const {
        const KnownAnswer& answer = registry().get(GetParam()).knownAnswer;
        std::vector<std::string> steps = expected_.settings ? std::vector<std::string>() : answer.before;
        steps.push_back(GetParam() + " " + expected_.settings.value_or(answer.settings));
        if (GetParam() != "complex" && GetParam() != "colocalize" &&
            steps.back().find("input=") == std::string::npos) {
            steps.back() += " input=source";
        }
        return graphOf(input, steps);
    }

    static Vector3 centreOf(const Volume& volume) {
        Vector3 centre{};
        double count = 0;
        forEachVoxelOf(Box3::of(volume.info().shape.space), [&](const Index3& at) {
            const double weight = volume.at({}, at) != 0 ? 1 : 0;
            count += weight;
            for (const Axis axis : kAxes) {
                centre[axis] += weight * static_cast<double>(at[axis]);
            }
        });
        return volume.info().toWorld().apply({centre[kZ] / count, centre[kY] / count, centre[kX] / count});
    }

    Expectation expected_ = expectations().at(GetParam());
};

TEST_P(PlaceAndContent, KeepsPlaceAndTime) {
    const Volume input = specimen(Content::Labels);
    const Graph graph = bound(input);
    const VolumeInfo& result = graph.result().info;
    if (result.shape.t == input.info().shape.t) {
        EXPECT_EQ(result.timing, input.info().timing);
    }
    if (expected_.lies == Lies::OnTheInput) {
        EXPECT_EQ(result.toWorld(), input.info().toWorld());
        EXPECT_EQ(result.spacing, input.info().spacing);
    } else if (expected_.lies == Lies::WithTheSpecimen) {
        const Vector3 before = centreOf(input);
        const Vector3 after = centreOf(evaluate(nativeContext(), graph.result()).volume);
        for (const Axis axis : kAxes) {
            EXPECT_NEAR(after[axis], before[axis], 0.06) << "along " << axisName(axis);
            EXPECT_NEAR(result.spacing[axis].value_or(0), result.placement.steps()[axis], 1e-12);
        }
    }
}

TEST_P(PlaceAndContent, SaysWhatItMakesAndNeverBlendsLabels) {
    const Graph graph = bound(specimen(Content::Labels));
    const Node& node = graph.result();
    ASSERT_EQ(node.kind != ResultKind::Volume, expected_.makes == Makes::Rows);
    if (node.kind != ResultKind::Volume) {
        return;
    }
    const std::array contents{Content::Labels, Content::Intensity, Content::Mask, Content::Complex};
    EXPECT_EQ(contentName(node.info.content[0]),
              contentName(contents.at(static_cast<std::size_t>(expected_.makes))));
    const Operation& operation = registry().get(GetParam());
    if (expected_.makes == Makes::Labels && operation.family != "Segment") {
        const std::vector<double> values =
            reference::Array::of(evaluate(nativeContext(), node).volume).values;
        std::set<double> found(values.begin(), values.end());
        std::erase_if(found, [](double value) { return value == 0 || value == 700 || value == 1000; });
        EXPECT_EQ(found, std::set<double>());
        EXPECT_EQ(bound(specimen(Content::Intensity)).result().info.content[0], Content::Intensity);
    }
}

INSTANTIATE_TEST_SUITE_P(Operations, PlaceAndContent, ::testing::ValuesIn(operationNames()),
                         [](const auto& named) { return named.param; });

}  // namespace
}  // namespace voxkiln::testing
