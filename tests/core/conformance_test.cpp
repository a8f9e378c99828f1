// Runs over every registered operation, with the kernels for CPUs and those for GPUs.

#include "core/device/kernel_runner.h"
#include "core/device/memory_pool.h"
#include "core/pipeline/pipeline_json.h"
#include "core/volume/memory_source.h"
#include "tests/core/cases/cases.h"
#include "tests/core/support/workshop.h"

namespace voxkiln::testing {
namespace {

using reference::Array;

constexpr double kLinearTolerance = 1e-5;
constexpr double kResultTolerance = 2e-6;
constexpr double kTableTolerance = 1e-12;

/// `expected` has a row of the table in each of its rows.
void expectTable(const ColumnTable& table, const Array& expected, const ConformanceCase& tried) {
    ASSERT_EQ(static_cast<std::int64_t>(table.rowCount()), expected.size[kY]);
    // The first two columns name the frame.
    ASSERT_EQ(std::ssize(table.names()), expected.size[kX] + 2);
    const double tolerance = tried.match == ConformanceCase::kExact ? kTableTolerance : kLinearTolerance;
    for (std::int64_t i = 0; i < product(expected.size); ++i) {
        // Text stands where the reference has no number.
        const double found =
            table.numberAt(i / expected.size[kX], i % expected.size[kX] + 2).value_or(std::nan(""));
        EXPECT_TRUE(agrees({{1, 1, 1}, {found}}, {{1, 1, 1}, {expected.values[i]}},
                           tolerance * std::abs(expected.values[i])))
            << table.names()[i % expected.size[kX] + 2];
    }
}

/// A box at the first corner, one inside and one at the last corner.
std::vector<Box3> cropsOf(const Index3& size) {
    std::vector<Box3> crops(3);
    for (const Axis axis : kAxes) {
        const std::int64_t length = divideRoundingUp(size[axis], 3);
        const std::int64_t middle = (size[axis] - length) / 2;
        crops[0][axis] = {0, length};
        crops[1][axis] = {middle, middle + length};
        crops[2][axis] = {size[axis] - length, size[axis]};
    }
    crops.resize(isSmallRun() ? 1 : 3);
    return crops;
}

/// Under the largest of a falling series of budgets that takes several tiles, or else the smallest that
/// works.
Evaluation evaluateTiled(Context& context, const Node& node, const Evaluation& whole,
                         std::uint64_t bytesForWhole) {
    const std::int64_t wanted = whole.report.tiles * (isSmallRun() ? 2 : 6);
    Evaluation tiled = whole;
    bool anyFitted = false;
    for (std::uint64_t budget = bytesForWhole; tiled.report.tiles < wanted;) {
        try {
            tiled = Evaluator(context, {budget, budget}).evaluate(node, Box::of(node.info.shape));
            anyFitted = true;
            budget /= 2;
        } catch (const OutOfMemory&) {
            if (anyFitted) {
                break;
            }
            // A step may declare more scratch than it turned out to use.
            budget += budget / 2 + 1;
        }
    }
    return tiled;
}

class Conformance : public ::testing::TestWithParam<std::tuple<DeviceKind, std::string>> {
protected:
    void check(const ConformanceCase& tried, const Pipeline& pipeline) {
        const Volume input = randomVolume({.space = tried.size}, tried.input, tried.spacing);
        const Graph graph(
            registry(), pipeline, std::make_shared<MemorySource>(input),
            [&](const std::string& name) {
                return std::make_shared<MemorySource>(volumeOf(tried.files.at(name), DType::Float32));
            },
            finderOn(context_));
        const Node& node = graph.result();
        const Evaluation whole = evaluate(context_, node);
        const std::uint64_t bytesForWhole = context_.memory().peakBytes();
        for (const std::string& notice : whole.report.notices) {
            EXPECT_EQ(notice.find("set aside"), std::string::npos) << notice;
        }
        const Array voxels = Array::of(input);
        if (node.kind != ResultKind::Volume) {
            expectTable(whole.table, tried.expected(voxels), tried);
        } else {
            EXPECT_EQ(whole.volume.info().dtype, tried.result);
            const Array expected = tried.expected(voxels);
            const double tolerance =
                tried.match == kExact ? 0
                : tried.match == kOfResult
                    ? kResultTolerance * expected.largestMagnitude()
                    : kLinearTolerance * tried.magnitude.value_or(voxels.largestMagnitude());
            EXPECT_TRUE(agrees(Array::of(whole.volume), expected, tolerance));
        }

        // In a block of its own, so that its cache leaves the device before the small budgets.
        {
            Evaluator evaluator(context_, MemoryBudget::forDevice(context_.device()));
            for (const Box3& crop : cropsOf(node.info.shape.space)) {
                const Evaluation part =
                    evaluator.preview(node, {.c = {0, node.info.shape.c}, .space = crop}, Accuracy::Exact);
                if (node.kind != ResultKind::Volume) {
                    expectTable(part.table,
                                tried.expectedIn ? tried.expectedIn(voxels, crop)
                                                 : tried.expected(Array::of(cropOf(input, crop))),
                                tried);
                } else {
                    EXPECT_TRUE(hasSameBits(part.volume, cropOf(whole.volume, crop)))
                        << "in " << formatBox(crop);
                }
            }
        }

        const Evaluation tiled = evaluateTiled(context_, node, whole, bytesForWhole);
        casesTiled_ += tiled.report.tiles > whole.report.tiles ? 1 : 0;
        EXPECT_TRUE(tiled.table == whole.table);
        EXPECT_TRUE(hasSameBits(tiled.volume, whole.volume)) << "in " << tiled.report.tiles << " tiles";
    }

    Context& context_ = contextFor(std::get<0>(GetParam()));
    /// A CPU takes minutes to compile all the kernels for GPUs.
    bool onlySmall_ =
        isSmallRun() || std::get<0>(GetParam()) !=
                            (context_.device().kind == DeviceKind::Cpu ? DeviceKind::Cpu : DeviceKind::Gpu);
    std::size_t casesTiled_ = 0;
};

TEST_P(Conformance, MatchesTheReferenceWholeCroppedAndTiled) {
    const std::string& operation = std::get<1>(GetParam());
    std::vector<ConformanceCase> cases = conformanceCases(operation);
    if (onlySmall_) {
        std::erase_if(cases, [](const ConformanceCase& tried) { return !tried.isSmall; });
    }
    ASSERT_FALSE(cases.empty()) << "add cases for " << operation << " to tests/core/cases";
    const std::int64_t untried = context_.kernels().counts().untried;
    for (const ConformanceCase& tried : cases) {
        std::vector<std::string> steps = tried.before;
        steps.push_back(operation + " " + tried.settings);
        SCOPED_TRACE(steps.back() + " on " + formatSize(tried.size) + " " + dtypeName(tried.input));
        const Pipeline pipeline = pipelineOf(steps);
        const Pipeline reloaded = pipelineFromJson(registry(), pipelineToJson(registry(), pipeline));
        EXPECT_TRUE(reloaded == pipeline);
        check(tried, reloaded);
    }
    EXPECT_EQ(context_.kernels().counts().untried, untried) << "give each kernel a trial that launches it";
    if (const Operation& declared = registry().get(operation);
        declared.footprint != Footprint::Whole && declared.result != ResultKind::Transform) {
        EXPECT_GT(casesTiled_, onlySmall_ ? 0 : cases.size() / 2);
    }
}

INSTANTIATE_TEST_SUITE_P(Kernels, Conformance,
                         ::testing::Combine(::testing::Values(DeviceKind::Cpu, DeviceKind::Gpu),
                                            ::testing::ValuesIn(operationNames())),
                         [](const auto& named) {
                             return deviceKindName(std::get<0>(named.param)) + "_" + std::get<1>(named.param);
                         });

}  // namespace
}  // namespace voxkiln::testing
