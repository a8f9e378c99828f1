#include "core/pipeline/sweeps.h"

#include <utility>
#include "core/base/text.h"
#include "core/device/memory_pool.h"
#include "core/ops/noise/sample.h"
#include "core/ops/pieces.h"
#include "core/ops/sweep.h"
#include "core/pipeline/source_on_device.h"

namespace voxkiln {
namespace {

/// Computing it takes half of `progress`.
Store putOnHost(TileRunner& runner, const NodeFrame& of, const Box3& box, bool caching, double& progress) {
    const TileRunner::Surroundings& with = runner.surroundings();
    if (of.node->source && dynamic_cast<const SourceOnDevice*>(of.node->source.get()) == nullptr) {
        return {of.node->source, of.frame};
    }
    if (Store staged = with.stages.find(of, box); staged.source) {
        return staged;
    }
    TileRequest request{.of = of, .box = box, .caching = caching, .progress = progress /= 2};
    runner.prepare(request);
    Store store = with.stages.find(of, box);
    if (store.source) {
        with.onProgress(request.progress);
        return store;
    }
    store = with.stages.makeStore(of.node->info.dtype, box, of.node->name);
    request.consume = runner.writing(of, box, *store.sink, {}, caching).consume;
    runner.stream(request);
    return store;
}

/// Without its inputs. It tells `progress` at most, however often it advances.
Sweep sweepOver(TileRunner& runner, const NodeFrame& of, const Box3& box, double& progress) {
    const TileRunner::Surroundings& with = runner.surroundings();
    Sweep sweep{with.context, of.node->name, of.frame, box, {}, with.budget, with.stages.hostBytes()};
    sweep.makeStore = [&with, of](DType dtype, const Box3& held) {
        return with.stages.makeStore(dtype, held, of.node->name);
    };
    sweep.recorded = &of.inputs().front().node->info.recorded;
    sweep.tables = runner.tablesOf(of);
    sweep.advance = [&runner, &with, &progress, told = std::make_shared<double>()](double share) {
        with.control.throwIfCancelled();
        ++runner.tally().tiles;
        const double before = std::exchange(*told, std::min(*told + share, 1.0));
        with.onProgress((*told - before) * progress);
    };
    return sweep;
}

/// So that the sweep has the device to itself.
std::vector<Store> inputsOnHost(TileRunner& runner, const NodeFrame& of, const Box3& box, bool caching,
                                double& progress) {
    std::vector<Store> stores;
    for (const NodeFrame& input : of.inputs()) {
        const Box3 needed =
            intersection(of.task()->inputBox(stores.size(), box), Box3::of(input.node->info.shape.space));
        stores.push_back(needed.empty() ? Store{} : putOnHost(runner, input, needed, caching, progress));
    }
    return stores;
}

/// Nothing if the inputs do not fit the device together.
std::optional<Sweep> withInputsOnDevice(TileRunner& runner, const NodeFrame& of, Sweep sweep, bool caching) {
    const auto isOnHost = [](const NodeFrame& input) {
        return input.node->source && dynamic_cast<const SourceOnDevice*>(input.node->source.get()) == nullptr;
    };
    if (of.task()->measurement()->streamsInput && !caching && std::ranges::all_of(of.inputs(), isOnHost)) {
        return {};
    }
    for (const Patch& input : runner.inputsAtOnce(of, sweep.box, caching)) {
        sweep.inputs.push_back(Store::onDevice(sweep.context, input.array, input.box));
    }
    sweep.mostPieceVoxels = kMostResidentVoxels;
    sweep.deviceBytes /= 4;
    sweep.makeStore = [&context = sweep.context, onHost = sweep.makeStore, most = sweep.deviceBytes / 4](
                          DType dtype, const Box3& box) {
        const DeviceArray array{{}, dtype, box.size()};
        return array.bytes() <= most ? Store::onDevice(context, array, box) : onHost(dtype, box);
    };
    return sweep.inputs.empty() ? std::nullopt : std::optional(sweep);
}

/// After a failed allocation, starts again with half the memory.
void finishSweep(TileRunner& runner, Sweep& sweep, const std::function<void()>& attempt) {
    int halvings = 0;
    runner.retrying(
        attempt, [&] { return halvings; },
        [&] {
            ++halvings;
            sweep.deviceBytes /= 2;
        });
}

void stageBySweep(TileRunner& runner, const NodeFrame& step, const Box3& box, bool caching, double progress) {
    const TileRunner::Surroundings& with = runner.surroundings();
    const Task& task = *step.task();
    Sweep sweep = sweepOver(runner, step, box, progress);
    sweep.inputs = inputsOnHost(runner, step, box, caching, progress);
    sweep.measured = task.measures() ? &with.measurements.get(step) : nullptr;
    Store result;
    runner.timed(step, box.voxels(), [&] {
        finishSweep(runner, sweep, [&] {
            const DeviceBuffer clipFlag = runner.clipFlagFor(step, step.inputs().front().node->info.dtype);
            result = converted(sweep, task.swept()->sweep(sweep), step.node->info.dtype, clipFlag);
        });
    });
    sweep.advance(1);
    TileRunner::Tally& tally = runner.tally();
    tally.hasEstimated = tally.hasEstimated ||
                         (runner.shortcuts().estimates && task.isEstimable() && task.computedBox(box) != box);
    with.stages.keep(step, box, result);
}

}  // namespace

void sweepWhatMust(TileRunner& runner, const TileRequest& request, double& progress, bool afterFailure) {
    const TileRunner::Surroundings& with = runner.surroundings();
    const Plan::Shortcuts alone{.lastStepAlone = true, .estimates = runner.shortcuts().estimates};
    for (const auto& [step, box] : Plan::make(request.of, request.box, runner.shortcuts()).stepsComputed()) {
        if (step.task()->swept() != nullptr &&
            (afterFailure || step.task()->tiled() == nullptr ||
             chooseTiling(step, box, alone, with.context.device(), {with.budget, false}).waste >
                 kWasteWorthAStage)) {
            stageBySweep(runner, step, box, request.caching, progress /= 2);
        }
    }
}

Table measureSample(TileRunner& runner, Measurements& kept, const std::vector<NodeFrame>& scope,
                    const Box3& box, bool caching) {
    const NodeFrame& first = scope.front();
    std::string key = formatBox(box);
    std::vector<NodeFrame> inputs;
    std::vector<Frame> frames;
    for (const NodeFrame& member : scope) {
        key += inputs.emplace_back(member.inputs().front()).key();
        frames.push_back(inputs.back().frame);
    }
    const auto read = [&](std::size_t index, const Box3& part) {
        runner.surroundings().control.throwIfCancelled();
        double progress = 0;
        return putOnHost(runner, inputs[index], part, caching, progress).read(part);
    };
    const auto sample = kept.sampleOf(key, [&] {
        return takeSample({box, inputs.front().node->info.recorded, frames, read});
    });
    Tile others{.inputs = {{}}, .box = box, .frame = first.frame};
    for (const std::vector<NodeFrame> all = first.inputs();
         const NodeFrame& input : std::span(all).subspan(1)) {
        const Box3 needed = first.task()->inputBox(others.inputs.size(), box);
        others.inputs.push_back({runner.fetch(input, needed), needed});
    }
    return first.task()->measurement()->sampled()->measure(runner.surroundings().context, *sample, others);
}

void surveyBox(TileRunner& runner, const NodeFrame& of, const Box3& box, bool caching, const RowSink& sink) {
    auto progress = static_cast<double>(box.voxels());
    Sweep sweep = sweepOver(runner, of, box, progress);
    std::int64_t passedOn = 0;
    std::int64_t made = 0;
    // A second attempt makes the same rows from the start.
    sweep.takeRows = [&](const Table& block) {
        const std::int64_t repeated = std::min(passedOn - made, std::ssize(block.rows));
        made += std::ssize(block.rows);
        repeated == 0 ? sink(block)
                      : sink({block.columns, {block.rows.begin() + repeated, block.rows.end()}});
        passedOn = std::max(passedOn, made);
    };
    const auto survey = [&](Sweep& over) {
        made = 0;
        over.takeRows(std::get<Measurement::Survey>(of.task()->measurement()->how)(over));
    };
    try {
        if (std::optional<Sweep> resident = withInputsOnDevice(runner, of, sweep, caching)) {
            survey(*resident);
            return;
        }
    } catch (const OutOfMemory&) {
        sweep.context.memory().trim();
    }
    sweep.inputs = inputsOnHost(runner, of, box, caching, progress);
    finishSweep(runner, sweep, [&] { survey(sweep); });
}

}  // namespace voxkiln
