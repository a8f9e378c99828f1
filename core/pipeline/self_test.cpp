#include "core/pipeline/self_test.h"

#include <cmath>

#include "core/base/text.h"
#include "core/ops/engine/grids.h"
#include "core/pipeline/evaluator.h"
#include "core/volume/memory_source.h"

namespace voxkiln {
namespace {

double valueAt(KnownAnswer::Formula formula, const Index3& index) {
    return formula(static_cast<double>(index[kZ]), static_cast<double>(index[kY]),
                   static_cast<double>(index[kX]));
}

/// Throws an Error that says what is wrong.
void checkKnownAnswer(Context& context, const Registry& registry, const Operation& operation,
                      const std::stop_token& stop) {
    const KnownAnswer& answer = operation.knownAnswer;
    if (answer.input == nullptr || answer.result == nullptr) {
        throw Error("has no known answer");
    }
    Pipeline pipeline;
    for (const auto& steps : {answer.before, {operation.name + " " + answer.settings}, answer.after}) {
        for (const std::string& step : steps) {
            pipeline.steps.push_back(parseStep(registry, step));
        }
    }
    Volume input(
        VolumeInfo::of({.t = answer.timePoints, .space = known::kSize}, DType::UInt16, answer.spacing));
    auto voxel = input.voxels<std::uint16_t>().begin();
    for (std::int64_t t = 0; t < answer.timePoints; ++t) {
        forEachVoxelOf(Box3::of(known::kSize), [&](const Index3& index) {
            *voxel++ = static_cast<std::uint16_t>(valueAt(answer.input, index) +
                                                  known::kRiseInTime * static_cast<double>(t));
        });
    }
    Evaluator evaluator(context, MemoryBudget::forDevice(context.device()));
    const Graph graph(registry, pipeline, std::make_shared<MemorySource>(input), {},
                      evaluator.finder({stop}));
    const Node& node = graph.result();
    const Evaluation result = evaluator.evaluate(node, Box::of(node.info.shape), {stop});
    const bool isTable = node.kind != ResultKind::Volume;
    const Index3 size = isTable ? Index3{1, static_cast<std::int64_t>(result.table.rowCount()),
                                         std::ssize(result.table.names())}
                                : node.info.shape.space;
    forEachVoxelOf(Box3::of(size), [&](const Index3& index) {
        const double found = isTable ? result.table.numberAt(index[kY], index[kX]).value_or(std::nan(""))
                                     : result.volume.at({}, index);
        const double expected = valueAt(answer.result, index);
        if (!std::isnan(expected) && !(std::abs(found - expected) <= answer.tolerance)) {
            throw Error("gave " + formatNumber(found) + " instead of " + formatNumber(expected) + " at " +
                        formatBox(Box3::at(index, {1, 1, 1})));
        }
    });
}

}  // namespace

SelfTestResult testOperation(Context& context, const Registry& registry, const Operation& operation,
                             const std::stop_token& stop) {
    try {
        checkKnownAnswer(context, registry, operation, stop);
        return {operation.name, true};
    } catch (const Cancelled&) {
        throw;
    } catch (const Error& error) {
        return {operation.name, false, error.what()};
    }
}

std::vector<SelfTestResult> runSelfTest(Context& context, const Registry& registry, const JobControl& control,
                                        const std::function<void(const SelfTestResult&)>& onResult) {
    std::vector<SelfTestResult> results;
    for (const Operation& operation : registry.operations()) {
        const SelfTestResult& result =
            results.emplace_back(testOperation(context, registry, operation, control.stop));
        if (control.onProgress) {
            control.onProgress(
                {"Testing " + operation.name,
                 static_cast<double>(results.size()) / static_cast<double>(registry.operations().size())});
        }
        if (onResult) {
            onResult(result);
        }
    }
    return results;
}

}  // namespace voxkiln
