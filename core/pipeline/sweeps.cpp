#include "core/pipeline/sweeps.h"

#include <chrono>

#include "core/base/text.h"
#include "core/ops/sweep.h"
#include "core/pipeline/source_on_device.h"

namespace voxkiln {
namespace {

void requireHostMemory(const NodeFrame& step, const Box3& box, std::uint64_t available) {
    if (const std::uint64_t needed = step.task()->tiled()->hostBytesPerVoxel * box.voxels();
        needed > available) {
        throw DoesNotFit(step.node->name + " needs " + formatBytes(needed) + " of RAM, and " +
                             formatBytes(available) + " are available",
                         Remedy::RaiseMemory, "put a crop step before it");
    }
}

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

/// Computed inputs are put on the host first, so that the sweep has the device to itself.
Sweep sweepOver(TileRunner& runner, const NodeFrame& of, const Box3& box, bool caching, double progress) {
    const TileRunner::Surroundings& with = runner.surroundings();
    Sweep sweep{with.context, of.node->name, of.frame, box, {}, with.budget, with.stages.hostBytes()};
    sweep.makeStore = [&with, of](DType dtype, const Box3& held) {
        return with.stages.makeStore(dtype, held, of.node->name);
    };
    for (const NodeFrame& input : of.inputs()) {
        const Box3 needed = intersection(of.task()->inputBox(sweep.inputs.size(), box),
                                         Box3::of(input.node->info.shape.space));
        sweep.inputs.push_back(needed.empty() ? Store{}
                                              : putOnHost(runner, input, needed, caching, progress));
    }
    sweep.recorded = &of.inputs().front().node->info.recorded;
    sweep.advance = [&runner, &with, progress](double share) {
        with.control.throwIfCancelled();
        ++runner.tally().tiles;
        with.onProgress(share * progress);
    };
    return sweep;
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
    Sweep sweep = sweepOver(runner, step, box, caching, progress);
    sweep.result = sweep.makeStore(step.node->info.dtype, box);
    const auto start = std::chrono::steady_clock::now();
    finishSweep(runner, sweep, [&] {
        sweep.clipFlag = runner.clipFlagFor(step, step.inputs().front().node->info.dtype);
        task.swept()->sweep(sweep);
    });
    TileRunner::Tally& tally = runner.tally();
    ++tally.stepsComputed;
    if (with.timesSteps) {
        tally.stepSeconds[step.node->id] +=
            std::chrono::duration<double>(std::chrono::steady_clock::now() - start).count();
    }
    tally.hasEstimated = tally.hasEstimated ||
                         (runner.shortcuts().estimates && task.isEstimable() && task.computedBox(box) != box);
    with.stages.keep(step, box, sweep.result);
}

}  // namespace

void sweepWhatMust(TileRunner& runner, const TileRequest& request, double& progress, bool afterFailure) {
    const TileRunner::Surroundings& with = runner.surroundings();
    const DeviceInfo& device = with.context.device();
    for (const auto& [step, box] : Plan::make(request.of, request.box, runner.shortcuts()).stepsComputed()) {
        const Task& task = *step.task();
        const Tiled* tiled = task.tiled();
        if (task.swept() == nullptr && tiled->hostBytesPerVoxel == 0) {
            continue;
        }
        const Tiling alone =
            chooseTiling(step, box, {.lastStepAlone = true, .estimates = runner.shortcuts().estimates},
                         device, {with.budget, false});
        const std::uint64_t shared =
            device.sharesHostMemory && alone.fits() ? with.budget - alone.bytesNeeded : 0;
        const std::uint64_t host = with.stages.hostBytes() + shared;
        if (task.swept() == nullptr) {
            alone.requireFit(step, device, with.budget);
            requireHostMemory(step, box, host);
        } else if (afterFailure || tiled == nullptr || alone.waste > kWasteWorthAStage ||
                   tiled->hostBytesPerVoxel * box.voxels() > host) {
            stageBySweep(runner, step, box, request.caching, progress /= 2);
        }
    }
}

void surveyBox(TileRunner& runner, const NodeFrame& of, const Box3& box, bool caching, const RowSink& sink) {
    Sweep sweep = sweepOver(runner, of, box, caching, static_cast<double>(box.voxels()));
    std::int64_t passedOn = 0;
    std::int64_t made = 0;
    // A second attempt makes the same rows from the start.
    sweep.takeRows = [&](Table& block) {
        const std::int64_t repeated = std::min(passedOn - made, std::ssize(block.rows));
        made += std::ssize(block.rows);
        block.rows.erase(block.rows.begin(), block.rows.begin() + repeated);
        sink(block);
        passedOn = std::max(passedOn, made);
        block.rows.clear();
    };
    finishSweep(runner, sweep, [&] {
        made = 0;
        Table rest = std::get<Measurement::Survey>(of.task()->measurement()->how)(sweep);
        sweep.takeRows(rest);
    });
}

}  // namespace voxkiln
