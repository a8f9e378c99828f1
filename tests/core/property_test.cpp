// Random pipelines, shapes, crops and budgets, each from a seed. VOXKILN_TEST_SEEDS=FIRST:END tries others,
// with more voxel types and windows, which take a kernel each.

#include <cmath>
#include <random>

#include "core/base/platform.h"
#include "core/device/memory_pool.h"
#include "core/volume/memory_source.h"
#include "tests/core/cases/cases.h"
#include "tests/core/support/reference_filters.h"
#include "tests/core/support/reference_geometry.h"
#include "tests/core/support/reference_segment.h"
#include "tests/core/support/workshop.h"

namespace voxkiln::testing {
namespace {

constexpr Range kQuickSeeds{0, 30};

/// The standard's distributions differ between libraries.
class Dice {
public:
    explicit Dice(std::uint64_t seed) : bits_(seed) {}

    std::int64_t from(std::int64_t least, std::int64_t most) {
        return least + static_cast<std::int64_t>(bits_() % static_cast<std::uint64_t>(most - least + 1));
    }
    bool oneIn(std::int64_t count) { return from(1, count) == 1; }
    template <class Item>
    Item among(const std::vector<Item>& items) {
        return items[from(0, std::ssize(items) - 1)];
    }
    Index3 triple(std::int64_t least, std::int64_t most) {
        return {from(least, most), from(least, most), from(least, most)};
    }
    Vector3 quarters(std::int64_t least, std::int64_t most) {
        const Index3 counts = triple(least, most);
        return {static_cast<double>(counts[kZ]) / 4, static_cast<double>(counts[kY]) / 4,
                static_cast<double>(counts[kX]) / 4};
    }
    Range within(std::int64_t length) {
        const std::int64_t begin = oneIn(3) ? 0 : from(0, length - 1);
        return {begin, oneIn(3) ? length : from(begin + 1, length)};
    }
    Box3 boxIn(const Index3& size) { return {{within(size[kZ]), within(size[kY]), within(size[kX])}}; }

private:
    std::mt19937_64 bits_;
};

struct RandomStep {
    std::string text;
    /// From the step's input, and the size of its result. Unset where only consistency is checked.
    std::function<ref::Array(const ref::Array&, const Index3&)> expected;
};

RandomStep randomWindowStep(Dice& dice, bool isWide) {
    const ref::Edge edge = dice.among(kEdges);
    const Index3 window = dice.triple(1, dice.oneIn(4) ? 9 : 4);
    const auto filter = [&](const std::string& name, const Index3& size, ref::Reducer reduce) {
        return RandomStep{
            name + " size=" + listOf(size) + settingsOf(edge),
            [=](const ref::Array& in, const Index3&) { return ref::windowFilter(in, size, edge, reduce); }};
    };
    switch (dice.from(0, isWide ? 6 : 4)) {
        case 0: return filter("minimum", window, ref::minimumOf);
        case 1: return filter("maximum", window, ref::maximumOf);
        case 2: return filter("mean", window, ref::meanOf);
        case 3:
            return filter("median", isWide && dice.oneIn(2) ? Index3{1, 5, 5} : Index3{3, 3, 3},
                          ref::medianOf);
        case 4: {
            const Vector3 sigma = dice.quarters(0, 6);
            return {"gaussian sigma=" + listOf(sigma) + settingsOf(edge),
                    [=](const ref::Array& in, const Index3&) { return ref::gaussian(in, sigma, edge); }};
        }
        case 5:
            return {dice.among<std::string>({"opening", "closing", "tophat"}) + " size=" + listOf(window) +
                    settingsOf(edge)};
        default:
            return {dice.among<std::string>({"bilateral radius=1", "nlm patch_radius=1 search_radius=1",
                                             "gradient_magnitude", "unsharp", "dog"}) +
                    " mode=" + edge.mode};
    }
}

RandomStep randomMappedStep(Dice& dice, const VolumeInfo& input, bool isWide) {
    const Index3& size = input.shape.space;
    const ref::Edge edge = dice.among(kEdges);
    const int order = dice.among<int>({0, 1, 1, 3}) * (isDiscrete(input.content[input.shape.c - 1]) ? 0 : 1);
    const std::string interpolation = order == 0 ? "nearest" : order == 1 ? "linear" : "cubic";
    switch (dice.from(0, isWide ? 7 : 2)) {
        case 0:
            return {
                "zoom factor=" + listOf(dice.quarters(3, 6)) + " interpolation=" + interpolation,
                [=](const ref::Array& in, const Index3& to) { return ref::zoom(in, to, order, order > 0); }};
        case 1: {
            const auto axis = static_cast<Axis>(dice.from(0, 2));
            return {"project method=max axis=" + axisName(axis), [=](const ref::Array& in, const Index3&) {
                        return ref::project(in, axis, ref::maximumOf);
                    }};
        }
        case 2: {
            const Box3 box = dice.boxIn(size);
            return {"crop box=" + formatBox(box), [=](const ref::Array& in, const Index3&) {
                        return ref::Array::from(
                            box.size(), [&](const Index3& at) { return in.at(ref::plus(at, box.begin())); });
                    }};
        }
        case 3: {
            const Index3 width = dice.triple(0, 6);
            return {
                "pad width=" + listOf(width) + settingsOf(edge), [=](const ref::Array& in, const Index3& to) {
                    return ref::Array::from(to, [&](const Index3& at) {
                        return ref::extendedAt(in, ref::plus(at, {-width[kZ], -width[kY], -width[kX]}), edge);
                    });
                }};
        }
        case 4: {
            const Vector3 by = dice.quarters(-30, 30);
            return {"shift offset=" + listOf(by) + " interpolation=" + interpolation + settingsOf(edge),
                    [=](const ref::Array& in, const Index3& to) {
                        const auto back = [&](double z, double y, double x) {
                            return Vector3{z - by[kZ], y - by[kY], x - by[kX]};
                        };
                        return ref::warp(in, to, back, order, edge);
                    }};
        }
        case 5:
            return {"affine matrix=0.9,0.1,0,1,-0.2,1,0.3,-2,0,-0.3,1.1,3 interpolation=" + interpolation +
                    settingsOf(edge)};
        default:
            return {dice.among<std::string>({"flip axes=zx", "transpose order=xzy", "transpose order=zxy",
                                             "bin size=1,2,3", "fftshift", "project method=mean axis=y"})};
    }
}

/// `ids` are the earlier results of the same shape.
RandomStep randomStep(Dice& dice, const VolumeInfo& input, const std::vector<std::string>& ids, bool isWide) {
    const bool isMask = input.dtype == DType::UInt8;
    const std::string scope = " scope=" + dice.among<std::string>({"frame", "channel", "all"});
    switch (dice.from(0, isWide ? 9 : 7)) {
        case 0:
        case 1:
        case 2:
            if (!isMask || isWide) {
                return randomWindowStep(dice, isWide);
            }
            [[fallthrough]];
        case 3:
            if (isMask && dice.oneIn(3)) {
                return {"distance", [](const ref::Array& in, const Index3&) {
                            return ref::distances(in, {1, 1, 1});
                        }};
            }
            if (isMask) {
                const auto connectivity = static_cast<int>(dice.from(1, 3));
                return {
                    "label connectivity=" + std::to_string(connectivity) + (isWide ? "" : " dtype=uint16"),
                    [=](const ref::Array& in, const Index3&) { return ref::components(in, connectivity); }};
            }
            return {"threshold method=otsu" + scope};
        case 4:
        case 5: return randomMappedStep(dice, input, isWide);
        case 6: return {"subtract other=" + dice.among(ids)};
        case 7:
            return {"threshold value=100",
                    [](const ref::Array& in, const Index3&) { return ref::above(in, 100); }};
        case 8:
            return {dice.among<std::string>({"normalize" + scope, "tv iterations=3" + scope, "gaussian_noise",
                                             "integral dtype=float32", "remove_outliers"})};
        default:
            return {"gaussian sigma=1 channels=0 dtype=" +
                    dice.among<std::string>({"same", "uint8", "int16"})};
    }
}

class RandomPipeline {
public:
    RandomPipeline(std::int64_t seed, bool isWide, Context& first, Context& second)
        : dice_(seed), isWide_(isWide), first_(first), second_(second), input_(randomInput()) {}

    void check() {
        results_ = {input_};
        const std::int64_t count = dice_.from(1, 5);
        while (std::ssize(steps_) < count && !::testing::Test::HasFailure()) {
            addStep();
        }
        SCOPED_TRACE(description());
        const Graph graph = graphOf(input_, steps_);
        for (int round = 0; round < 3; ++round) {
            checkCropUnderABudget(graph.result(), round == 2);
        }
        checkPreviews(graph);
    }

    static inline std::int64_t tiledRuns = 0;
    static inline std::int64_t refusedRuns = 0;

private:
    Volume randomInput() {
        Shape shape{dice_.oneIn(4) ? 3 : 1, dice_.oneIn(4) ? 2 : 1, dice_.triple(2, 24)};
        if (dice_.oneIn(3)) {
            const auto axis = static_cast<Axis>(dice_.from(0, 2));
            shape.space[axis] = dice_.oneIn(2) ? 1 : dice_.from(60, 140);
        }
        const std::vector<DType> wide{UInt8, Int16, UInt16, UInt32, Float32, Float64};
        return randomVolume(shape, dice_.among(isWide_ ? wide : std::vector{UInt16, Float32}));
    }

    std::string description() const {
        const Shape& shape = input_.info().shape;
        return join(steps_, " | ") + " on " + std::to_string(shape.t * shape.c) + " frames of " +
               formatSize(shape.space) + " " + dtypeName(input_.info().dtype);
    }

    /// Each step is compared on the input that it really had, so that rounding does not add up.
    void addStep() {
        const Volume before = results_.back();
        std::vector<std::string> ids;
        for (std::size_t index = 0; index < results_.size(); ++index) {
            if (results_[index].info().shape == before.info().shape) {
                ids.push_back(index == 0 ? "source" : "step" + std::to_string(index));
            }
        }
        const RandomStep step = randomStep(dice_, before.info(), ids, isWide_);
        steps_.push_back(step.text);
        SCOPED_TRACE(description());
        try {
            results_.push_back(evaluate(first_, graphOf(input_, steps_).result()).volume);
        } catch (const UsageError&) {
            steps_.pop_back();  // such as a block that is larger than the stack
            return;
        }
        const Volume& after = results_.back();
        const Frame last{before.info().shape.t - 1, before.info().shape.c - 1};
        const ref::Array voxels = ref::Array::of(before, last);
        if (step.text.starts_with("bin ") && isDiscrete(before.info().content[last.c])) {
            return;  // it picks voxels, and the reference adds them up
        }
        // A distance may be infinite, which no tolerance is a share of.
        if (const double magnitude = voxels.largestMagnitude(); step.expected && std::isfinite(magnitude)) {
            const ref::Array expected = step.expected(voxels, after.info().shape.space);
            const double tolerance = 1e-5 * std::max(magnitude, step.text == "distance" ? 200.0 : 17.0);
            EXPECT_TRUE(
                agrees(ref::Array::of(after, last), expected, isInteger(after.info().dtype) ? 0 : tolerance));
        }
    }

    Box randomBox(const Shape& shape) {
        return dice_.oneIn(3) ? Box::of(shape)
                              : Box{dice_.within(shape.t), dice_.within(shape.c), dice_.boxIn(shape.space)};
    }

    MemoryBudget randomBudget() {
        const std::uint64_t device = static_cast<std::uint64_t>(dice_.from(8, 15)) << dice_.from(10, 15);
        return {device, dice_.oneIn(2) ? device : 0, static_cast<double>(dice_.from(0, 2)) / 4};
    }

    /// A budget may be refused beforehand, but not be found too small halfway.
    void expectBox(const Volume& whole, const Box& box, const MemoryBudget& budget,
                   const std::function<Evaluation()>& compute) {
        SCOPED_TRACE(formatBox(box.space) + " under " + std::to_string(budget.device) + " and " +
                     std::to_string(budget.host) + " bytes");
        try {
            const Evaluation result = compute();
            tiledRuns += result.report.tiles > box.frameCount() ? 1 : 0;
            EXPECT_TRUE(
                hasSameBits(result.volume, static_cast<const Source&>(MemorySource(whole)).read(box)));
        } catch (const OutOfMemory& error) {
            ++refusedRuns;
            EXPECT_NE(std::string(error.what()).find("raise the memory limit"), std::string::npos)
                << error.what();
        }
    }

    void checkCropUnderABudget(const Node& node, bool onTwoDevices) {
        const MemoryBudget budget = randomBudget();
        std::vector<Evaluator::Device> devices{{first_, budget}};
        if (onTwoDevices) {
            devices.push_back({second_, budget});
        }
        const Box box = randomBox(node.info.shape);
        expectBox(results_.back(), box, budget, [&] { return Evaluator(devices).evaluate(node, box); });
        EXPECT_EQ(first_.memory().bytesInUse() + second_.memory().bytesInUse(), 0U);
    }

    /// Of any step and in any order, so that the cache serves some in part.
    void checkPreviews(const Graph& graph) {
        const MemoryBudget budget = dice_.oneIn(2) ? randomBudget() : MemoryBudget{64 << 20, 64 << 20};
        Evaluator evaluator(first_, budget);
        for (int round = 0; round < 5; ++round) {
            const std::int64_t step = dice_.from(0, std::ssize(steps_) - 1);
            SCOPED_TRACE("a preview of step " + std::to_string(step + 1));
            const Box box = randomBox(graph.step(step).info.shape);
            expectBox(results_[step + 1], box, budget,
                      [&] { return evaluator.preview(graph.step(step), box, Accuracy::Exact); });
        }
    }

    Dice dice_;
    bool isWide_;
    Context& first_;
    Context& second_;
    Volume input_;
    std::vector<std::string> steps_;
    std::vector<Volume> results_;  ///< the input, and then each step's
};

TEST(Properties, CropsTilesPreviewsAndTwoDevicesGiveTheWhole) {
    const std::optional<std::string> asked = environmentVariable("VOXKILN_TEST_SEEDS");
    const std::vector<std::string> bounds = split(asked.value_or("0"), ':');
    const Range seeds = asked ? Range{bounds.size() > 1 ? parseInteger(bounds.front()).value_or(0) : 0,
                                      parseInteger(bounds.back()).value_or(0)}
                              : kQuickSeeds;
    ASSERT_GT(seeds.size(), 0) << "VOXKILN_TEST_SEEDS must be COUNT or FIRST:END";
    Context second(chosenDevice(), {std::filesystem::path()});
    for (std::int64_t seed = seeds.begin; seed < seeds.end && !HasFailure(); ++seed) {
        SCOPED_TRACE("seed " + std::to_string(seed));
        EXPECT_NO_THROW(RandomPipeline(seed, asked.has_value(), nativeContext(), second).check());
    }
    RecordProperty("tiled", static_cast<int>(RandomPipeline::tiledRuns));
    RecordProperty("refused", static_cast<int>(RandomPipeline::refusedRuns));
    if (seeds.size() >= kQuickSeeds.size() && !HasFailure()) {
        EXPECT_GT(RandomPipeline::tiledRuns, seeds.size());
        EXPECT_LT(RandomPipeline::refusedRuns, seeds.size());
    }
}

}  // namespace
}  // namespace voxkiln::testing
