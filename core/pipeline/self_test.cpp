#include "core/pipeline/self_test.h"

#include <cmath>

#include "core/base/text.h"
#include "core/pipeline/evaluator.h"
#include "core/volume/memory_source.h"
#include "core/volume/table_cell.h"

namespace voxkiln {
namespace {

template <class Visit>
void forEachIndex(const Index3& size, Visit visit) {
    for (std::int64_t i = 0; i < product(size); ++i) {
        visit(Index3{i / size[kX] / size[kY], i / size[kX] % size[kY], i % size[kX]});
    }
}

double valueAt(KnownAnswer::Formula formula, const Index3& index) {
    return formula(static_cast<double>(index[kZ]), static_cast<double>(index[kY]),
                   static_cast<double>(index[kX]));
}

/// Throws an Error that says what is wrong.
void checkKnownAnswer(Evaluator& evaluator, const Registry& registry, const Operation& operation,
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
    Volume input(VolumeInfo::of({.space = known::kSize}, DType::UInt16, answer.spacing));
    auto voxel = input.voxels<std::uint16_t>().begin();
    forEachIndex(known::kSize, [&](const Index3& index) {
        *voxel++ = static_cast<std::uint16_t>(valueAt(answer.input, index));
    });

    const Graph graph(registry, pipeline, std::make_shared<MemorySource>(input));
    const Node& node = graph.result();
    const Evaluation result = evaluator.evaluate(node, Box::of(node.info.shape), {stop});
    const bool isTable = node.kind == ResultKind::Table;
    const Index3 size = isTable ? Index3{1, std::ssize(result.table.rows), std::ssize(result.table.columns)}
                                : node.info.shape.space;
    forEachIndex(size, [&](const Index3& index) {
        const double found =
            isTable ? cellNumber(result.table.rows.at(index[kY]).at(index[kX])).value_or(std::nan(""))
                    : result.volume.at({}, index);
        const double expected = valueAt(answer.result, index);
        if (!std::isnan(expected) && !(std::abs(found - expected) <= answer.tolerance)) {
            throw Error("gave " + formatNumber(found) + " instead of " + formatNumber(expected) + " at " +
                        formatBox(Box3::at(index, {1, 1, 1})));
        }
    });
}

}  // namespace

std::vector<SelfTestResult> runSelfTest(Context& context, const Registry& registry, const JobControl& control,
                                        const std::function<void(const SelfTestResult&)>& onResult) {
    Evaluator evaluator(context, MemoryBudget::forDevice(context.device()));
    std::vector<SelfTestResult> results;
    for (const Operation& operation : registry.operations()) {
        SelfTestResult& result = results.emplace_back(SelfTestResult{operation.name, true});
        try {
            checkKnownAnswer(evaluator, registry, operation, control.stop);
        } catch (const Cancelled&) {
            throw;
        } catch (const Error& error) {
            result = {operation.name, false, error.what()};
        }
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
