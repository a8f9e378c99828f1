// Users' own arithmetic and code, and the functions over device arrays that no step reaches.

#include <algorithm>
#include <cmath>

#include "core/base/files.h"
#include "core/device/memory_pool.h"
#include "core/device/transfers.h"
#include "core/ops/convolve/separable.h"
#include "core/ops/engine/formula_map.h"
#include "core/volume/memory_source.h"
#include "tests/core/support/reference_filters.h"
#include "tests/core/support/workshop.h"

namespace voxkiln::testing {
namespace {

using reference::Array;

Patch residentPatch(const Volume& volume) {
    const DeviceArray array =
        nativeContext().memory().allocate(volume.info().dtype, volume.info().shape.space);
    nativeContext().transfers().upload(array, volume.bytes());
    return {array, array.box()};
}

std::vector<double> sumsOf(const std::vector<std::string>& texts, const Volume& a,
                           Reduction reduction = Reduction::Sum) {
    std::vector<Formula> formulas(texts.size());
    std::ranges::transform(texts, formulas.begin(),
                           [](const std::string& text) { return voxelFormula(text); });
    const Patch patch = residentPatch(a);
    return reduceFormulas(nativeContext(), formulas, reduction, {{patch}, patch.box});
}

TEST(Formulas, FollowPythonsRules) {
    EXPECT_EQ(sumsOf({"-a^2", "2 ** 3 ^ 2 / 512", "10 - a - 1", "-7 % a", "1 + a * 2", "not a < 2 and a == 3",
                      "floor(21 / A / 7)", "round(2.5) + .5e1", "clip(a, 0, 2) * -+1",
                      "a > 5 or isnan(max(nan, 1))", "2 × (a − 1)"},
                     rowOf(DType::UInt16, {3})),
              (std::vector<double>{-9, 1, 6, 2, 7, 1, 1, 7, -2, 1, 4}));
}

TEST(Formulas, ThatAreWrongAreRefusedAndNeverReachTheCompiler) {
    const std::vector<std::pair<std::string, std::string>> faults{{"a +", "at the end"},
                                                                  {"a * 1,5", "decimals take a point"},
                                                                  {"sqr(a)", "did you mean 'sqrt'"},
                                                                  {"min(a)", "2 arguments"},
                                                                  {"(a", "')'"},
                                                                  {"1 < a < 2", "'and' between"},
                                                                  {"a); out[0] = (1", "an operator"},
                                                                  {"a /* b */", "a number or a name"},
                                                                  {"1e99", "float32"},
                                                                  {"p", "unknown name"},
                                                                  {std::string(1000, '('), "nested"},
                                                                  {std::string(5000, 'a'), "4096"}};
    for (const auto& fault : faults) {
        EXPECT_TRUE(failsWith<UsageError>(fault.second, [&] { voxelFormula(fault.first); })) << fault.first;
    }
    EXPECT_TRUE(failsWith<StepError>("c= must name",
                                     [] { graphOf(rowOf(DType::UInt8, {1}), {"expression formula=a+c"}); }));
}

TEST(Formulas, AreReducedSeveralAtATime) {
    const Volume input = randomVolume({.space = {40, 70, 90}}, DType::UInt16);
    const Array facts = reference::statistics(Array::of(input));
    EXPECT_EQ(sumsOf({"a", "1"}, input), (std::vector{facts.values[5], facts.values[0]}));
    EXPECT_EQ(sumsOf({"a", "1"}, input, Reduction::Minimum), (std::vector{facts.values[1], 1.0}));
    EXPECT_EQ(reduceFormulas(nativeContext(), {voxelFormula("a")}, Reduction::Maximum, {}),
              std::vector{-HUGE_VAL});
}

TEST(CustomCode, IsReadAgainWhenItsFileChangesAndShowsTheLogWhenItIsWrong) {
    const TemporaryFile file(std::filesystem::temp_directory_path(), ".cl");
    const auto source = std::make_shared<MemorySource>(rowOf(DType::UInt16, {5, 6}));
    Evaluator evaluator(nativeContext(), MemoryBudget::forDevice(chosenDevice()));
    const auto previewOf = [&](const std::string& value) {
        writeFileAtomically(file.path(), "float filter(Window w, __global const float* p) {\r\nreturn " +
                                             value + "; } // end");
        const Graph graph(
            registry(), {{{.operation = "custom", .settings = {{"file", pathToUtf8(file.path())}}}}}, source);
        return evaluator.preview(graph.result(), Box::of(source->info().shape), Accuracy::Exact)
            .volume.at({}, {0, 0, 0});
    };
    EXPECT_TRUE(failsWith<DeviceError>("mistyped", [&] { previewOf("mistyped"); }));
    EXPECT_EQ(previewOf("at(w, 0, 0, 0) + p[63]"), 5);
    EXPECT_TRUE(std::isnan(previewOf("at(w, 0, 0, 1)")));
}

TEST(SeparableSeries, LeavesTheSingularValuesThatItDrops) {
    // Orthogonal factors, with singular values 6 and 2.
    const Array kernel = reference::combine(reference::outerProduct({{{1}, {1, 1}, {3, 3}}}),
                                            reference::outerProduct({{{1}, {1, -1}, {1, -1}}}), std::plus());
    const std::vector<AxisKernels> series = separableSeries(kernel.values, kernel.size, 5);
    ASSERT_GE(series.size(), 2U);
    EXPECT_TRUE(agrees(reference::outerProduct(series[0]), {kernel.size, {3, 3, 3, 3}}, 1e-7));
    EXPECT_TRUE(agrees(reference::outerProduct(series[1]), {kernel.size, {1, -1, -1, 1}}, 1e-7));
}

TEST(Philox, GivesThePublishedNumbers) {
    EXPECT_EQ(reference::philox({}, {}),
              (std::array<std::uint32_t, 4>{0x6627E8D5, 0xE169C58D, 0xBC57AC4C, 0x9B00DBD8}));
}

}  // namespace
}  // namespace voxkiln::testing
