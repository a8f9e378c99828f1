#include "core/pipeline/tile_runner.h"

#include <algorithm>
#include <chrono>
#include <future>
#include <utility>

#include "core/base/text.h"
#include "core/device/kernel_runner.h"
#include "core/device/memory_pool.h"
#include "core/device/quirks.h"
#include "core/device/transfers.h"
#include "core/ops/sweep.h"

namespace voxkiln {
namespace {

constexpr int kMostHalvings = 6;
/// A stage costs a transfer each way, and perhaps a file.
constexpr double kWasteWorthAStage = 2;
constexpr std::array<std::int64_t, 2> kSpareMargins{4, 8};

/// The job of `previous` that has read the first planes of `job`, if there is one.
std::optional<std::size_t> overlapping(const Plan::Job& job, const Plan& previous) {
    for (std::size_t index = 0; index < previous.jobs.size() && job.isRead; ++index) {
        const Plan::Job& earlier = previous.jobs[index];
        Box3 firstPlane = job.box;
        firstPlane[kZ].end = firstPlane[kZ].begin + 1;
        if (earlier.of == job.of && earlier.isRead && earlier.box.contains(firstPlane)) {
            return index;
        }
    }
    return {};
}

/// In order, each with the hull of its boxes.
std::vector<std::pair<NodeFrame, Box3>> stepsComputedBy(const Plan& plan) {
    std::vector<std::pair<NodeFrame, Box3>> steps;
    for (const Plan::Job& job : plan.jobs) {
        if (job.isComputed() && !steps.empty() && steps.back().first == job.of) {
            steps.back().second = hull(steps.back().second, job.box);
        } else if (job.isComputed()) {
            steps.emplace_back(job.of, job.box);
        }
    }
    return steps;
}

void requireFit(const Tiling& tiling, const NodeFrame& step, const DeviceInfo& device, std::uint64_t budget) {
    if (!tiling.fits()) {
        const bool isWhole = step.task() != nullptr && step.task()->isEstimable;
        refuseDeviceMemory(step.node->name, tiling.bytesNeeded, budget, device,
                           isWhole ? "put a crop step before it" : "use a smaller window or block=");
    }
}

void requireHostMemory(const NodeFrame& step, const Box3& box, std::uint64_t available) {
    if (const std::uint64_t needed = step.task()->hostBytesPerVoxel * box.voxels(); needed > available) {
        throw OutOfMemory(step.node->name + " needs " + formatBytes(needed) + " of RAM, and " +
                          formatBytes(available) +
                          " are available; raise the memory limit, or put a crop step before it");
    }
}

/// Whether a job needs nothing but room on the device.
bool isPlain(const Plan::Job& job) {
    return !job.isComputed() || (job.of.task()->run && job.of.task()->hostBytesPerVoxel == 0);
}

double secondsSince(std::chrono::steady_clock::time_point start) {
    return std::chrono::duration<double>(std::chrono::steady_clock::now() - start).count();
}

std::ptrdiff_t jobsToDo(const Plan& plan) {
    return std::ranges::count_if(plan.jobs, [](const Plan::Job& job) { return !job.cached; });
}

}  // namespace

struct TileRunner::Request {
    NodeFrame of;
    Box3 box;
    std::function<void(const DeviceArray&, const Box3& tile)> consume;
    bool consumesInBackground = false;
    bool caching = false;
    double progress = static_cast<double>(box.voxels());  ///< to report over all of its tiles
};

/// A plan with the patches of the jobs that are read or cached.
struct TileRunner::Loaded {
    Plan plan;
    std::vector<Patch> patches;
};

void TileRunner::write(const NodeFrame& of, const Box3& box, Sink& sink, Frame sinkFrame, bool caching) {
    Request request = writing(of, box, sink, sinkFrame);
    request.caching = caching;
    stream(request);
}

void TileRunner::scan(const NodeFrame& of, const Box3& box,
                      const std::function<void(const DeviceArray&)>& visit) {
    stream({of, box, [&](const DeviceArray& array, const Box3&) { visit(array); }});
}

TileRunner::Request TileRunner::writing(const NodeFrame& of, const Box3& box, Sink& sink,
                                        Frame sinkFrame) const {
    const auto download = [this, box, &sink, sinkFrame](const DeviceArray& array, const Box3& tile) {
        with_.context.transfers().download(array, [&](const Box3& piece, std::span<const std::byte> voxels) {
            with_.control.throwIfCancelled();
            sink.write(sinkFrame, placedIn(piece, tile.relativeTo(box)), voxels);
        });
    };
    return {of, box, download, true};
}

Plan::Shortcuts TileRunner::shortcuts(bool caching) const {
    return {.stages = &with_.stages, .cache = caching ? &with_.cache : nullptr, .estimates = estimates_};
}

/// Computing it takes half of `progress`.
Store TileRunner::onHost(const NodeFrame& of, const Box3& box, bool caching, double& progress) {
    if (of.node->source) {
        return {of.node->source, of.frame};
    }
    if (Store staged = with_.stages.find(of, box); staged.source) {
        return staged;
    }
    Request request{.of = of, .box = box, .caching = caching, .progress = progress /= 2};
    if (!isServedByCache(request)) {
        sweepWhatMust(request, false);
    }
    Store store = with_.stages.find(of, box);
    if (store.source) {
        with_.onProgress(request.progress);
        return store;
    }
    store = with_.stages.makeStore(of.node->info.dtype, box, of.node->name);
    request.consume = writing(of, box, *store.sink, {}).consume;
    request.consumesInBackground = true;
    stream(request);
    return store;
}

/// Whether the cache leaves so little to do that it is one tile, and nothing must be swept.
bool TileRunner::isServedByCache(const Request& request) const {
    if (!request.caching) {
        return false;
    }
    const Plan plan = Plan::make(request.of, request.box, shortcuts(true));
    return std::ranges::all_of(plan.jobs, isPlain) && fitsAlone(plan, with_.context.device(), {with_.budget});
}

/// Computed inputs are put on the host first, so that the sweep has the device to itself.
Sweep TileRunner::sweepOver(const NodeFrame& of, const Box3& box, bool caching, double progress) {
    Sweep sweep{with_.context, of.node->name, of.frame, box, {}, with_.budget};
    sweep.makeStore = [this, of](DType dtype, const Box3& held) {
        return with_.stages.makeStore(dtype, held, of.node->name);
    };
    for (const NodeFrame& input : of.inputs()) {
        const Box3 needed = intersection(of.task()->inputBox(sweep.inputs.size(), box),
                                         Box3::of(input.node->info.shape.space));
        sweep.inputs.push_back(needed.empty() ? Store{} : onHost(input, needed, caching, progress));
    }
    sweep.advance = [this, progress](double share) {
        with_.control.throwIfCancelled();
        ++tiles_;
        with_.onProgress(share * progress);
    };
    return sweep;
}

Table TileRunner::survey(const NodeFrame& of, const Box3& box, bool caching) {
    Sweep sweep = sweepOver(of, box, caching, static_cast<double>(box.voxels()));
    Table table;
    retrying(sweep, [&](Sweep& over) { table = of.task()->survey(over); });
    return table;
}

/// After a failed allocation, starts again with half the memory.
void TileRunner::retrying(Sweep& sweep, const std::function<void(Sweep&)>& work) {
    for (int halvings = 0;; ++halvings) {
        try {
            work(sweep);
            return;
        } catch (const DoesNotFit&) {
            throw;
        } catch (const OutOfMemory&) {
            if (halvings == kMostHalvings) {
                throw;
            }
            with_.cache.clear();
            with_.context.memory().trim();
            sweep.deviceBytes /= 2;
        }
    }
}

/// Stages the steps that cannot run as a tile, and checks the RAM of those that work on the host.
void TileRunner::sweepWhatMust(Request& request, bool afterFailure) {
    const DeviceInfo& device = with_.context.device();
    for (const auto& [step, box] : stepsComputedBy(Plan::make(request.of, request.box, shortcuts()))) {
        const Task& task = *step.task();
        if (!task.sweep && task.hostBytesPerVoxel == 0) {
            continue;
        }
        const Tiling alone = chooseTiling(step, box, {.lastStepAlone = true, .estimates = estimates_}, device,
                                          {with_.budget, false});
        const std::uint64_t shared =
            device.sharesHostMemory && alone.fits() ? with_.budget - alone.bytesNeeded : 0;
        const std::uint64_t host = with_.stages.hostBytes() + shared;
        if (!task.sweep) {
            requireFit(alone, step, device, with_.budget);
            requireHostMemory(step, box, host);
        } else if (afterFailure || !task.run || alone.waste > kWasteWorthAStage ||
                   task.hostBytesPerVoxel * box.voxels() > host) {
            Sweep sweep = sweepOver(step, box, request.caching, request.progress /= 2);
            sweep.result = sweep.makeStore(step.node->info.dtype, box);
            sweep.clipFlag = clipFlagFor(step, step.inputs().front().node->info.dtype);
            sweep.measured = task.measures() ? &with_.measurements.get(step) : nullptr;
            const auto start = std::chrono::steady_clock::now();
            retrying(sweep, task.sweep);
            ++stepsComputed_;
            if (with_.timesSteps) {
                stepSeconds_[step.node->id] += secondsSince(start);
            }
            hasEstimated_ = hasEstimated_ || (estimates_ && task.isEstimable && task.computedBox(box) != box);
            with_.stages.keep(step, box, sweep.result);
        }
    }
}

/// Halos add up along a chain, until small tiles are nearly all halo. Staging a step in the middle starts
/// anew.
Tiling TileRunner::stageUntilEfficient(Request& request) {
    const DeviceInfo& device = with_.context.device();
    const TileLimits limits{with_.budget, !request.caching};
    if (isServedByCache(request)) {
        return {request.box.size()};
    }
    sweepWhatMust(request, false);
    while (true) {
        const Tiling tiling = chooseTiling(request.of, request.box, shortcuts(), device, limits);
        if (tiling.waste <= kWasteWorthAStage) {
            return tiling;
        }
        const auto steps = stepsComputedBy(Plan::make(request.of, request.box, shortcuts()));
        double unavoidableWaste = 1;
        for (const auto& [step, box] : steps) {
            const Tiling alone =
                chooseTiling(step, box, {.lastStepAlone = true, .estimates = estimates_}, device, limits);
            requireFit(alone, step, device, with_.budget);
            unavoidableWaste = std::max(unavoidableWaste, alone.waste);
        }
        bool staged = false;
        if (steps.size() > 1 && tiling.waste > kWasteWorthAStage * unavoidableWaste) {
            const auto& middle = steps[(steps.size() - 1) / 2];
            staged = with_.stages.add(middle.first, middle.second, true, [&](Sink& sink) {
                Request first = writing(middle.first, middle.second, sink, {});
                first.progress = request.progress /= 2;
                stream(first);
            });
        }
        if (!staged) {
            requireFit(tiling, request.of, device, with_.budget);
            return tiling;
        }
    }
}

void TileRunner::stream(Request request) {
    std::vector<Box3> tiles = stageUntilEfficient(request).tilesOf(request.box);
    for (int halvings = 0;; ++halvings) {
        std::size_t done = 0;
        try {
            pump(request, tiles, done);
            return;
        } catch (const OutOfMemory&) {
            // Another program may hold memory that the device reported as ours.
            if (halvings == kMostHalvings) {
                throw;
            }
            with_.cache.clear();
            with_.context.memory().trim();
            sweepWhatMust(request, true);
            tiles = halved(std::span(tiles).subspan(done));
        }
    }
}

void TileRunner::pump(const Request& request, std::span<const Box3> tiles, std::size_t& done) {
    const std::launch aside =
        takesConcurrentCalls(with_.context.device()) ? std::launch::async : std::launch::deferred;
    // The futures come last: if an exception passes, their destructors wait while `current` still exists.
    Loaded current = load(planFor(request, tiles[0]), {});
    std::future<Loaded> next;
    std::future<void> consuming;
    const auto finishConsuming = [&] {
        if (consuming.valid()) {
            consuming.get();
            ++tiles_;
            with_.onProgress(request.progress * static_cast<double>(tiles[done++].voxels()) /
                             static_cast<double>(request.box.voxels()));
        }
    };
    for (std::size_t index = 0; index < tiles.size(); ++index) {
        with_.control.throwIfCancelled();
        const bool isLast = index + 1 == tiles.size();
        if (!isLast) {
            next = std::async(aside, &TileRunner::load, this, planFor(request, tiles[index + 1]),
                              std::cref(current));
        }
        DeviceArray result = compute(current, tiles[index], request.caching);
        finishConsuming();
        const bool inBackground = request.consumesInBackground && !isLast;
        consuming = std::async(inBackground ? aside : std::launch::deferred,
                               [&request, array = std::move(result), tile = tiles[index]]() mutable {
                                   request.consume(std::exchange(array, {}), tile);
                               });
        if (!inBackground) {
            finishConsuming();
        }
        if (!isLast) {
            Loaded loaded = next.get();
            copyOverlaps(loaded, current);
            current = std::move(loaded);
        }
    }
}

/// With a cache: the widest spare margin that does not make a cached step miss.
Plan TileRunner::planFor(const Request& request, const Box3& tile) const {
    if (!request.caching) {
        return Plan::make(request.of, tile, shortcuts());
    }
    Plan plan = Plan::make(request.of, tile, shortcuts(true));
    for (const std::int64_t spare : kSpareMargins) {
        Plan wider = Plan::make(request.of, tile, shortcuts(true), spare);
        if (jobsToDo(wider) <= jobsToDo(plan) &&
            fitsAlone(wider, with_.context.device(), {with_.budget / 2})) {
            plan = std::move(wider);
        }
    }
    return plan;
}

TileRunner::Loaded TileRunner::load(Plan plan, const Loaded& previous) const {
    std::vector<Patch> patches;
    for (const Plan::Job& job : plan.jobs) {
        Patch& patch = patches.emplace_back(job.cached.value_or(Patch{{}, job.box}));
        if (!job.isRead) {
            continue;
        }
        patch.array = with_.context.memory().allocate(job.of.node->info.dtype, job.box.size());
        Range planes = patch.array.box()[kZ];
        if (const auto earlier = overlapping(job, previous.plan)) {
            planes.begin = intersection(job.box, previous.plan.jobs[*earlier].box)[kZ].size();
        }
        with_.context.transfers().upload(patch.array, planes,
                                         [&](const Box3& piece, std::span<std::byte> out) {
                                             with_.control.throwIfCancelled();
                                             job.stored.read(placedIn(piece, job.box), out);
                                         });
    }
    return {std::move(plan), std::move(patches)};
}

/// Fills the planes that load() left out.
void TileRunner::copyOverlaps(const Loaded& loaded, const Loaded& previous) const {
    for (std::size_t index = 0; index < loaded.patches.size(); ++index) {
        if (const auto earlier = overlapping(loaded.plan.jobs[index], previous.plan)) {
            const Patch& from = previous.patches[*earlier];
            const Patch& to = loaded.patches[index];
            with_.context.kernels().copy(from.array, intersection(from.box, to.box).relativeTo(from.box),
                                         to.array, {});
        }
    }
}

DeviceArray TileRunner::compute(const Loaded& loaded, const Box3& tile, bool caching) {
    const std::vector<Plan::Job>& jobs = loaded.plan.jobs;
    std::vector<Patch> patches = loaded.patches;
    std::vector<bool> estimated(jobs.size());
    for (std::size_t index = 0; index < jobs.size(); ++index) {
        const Plan::Job& job = jobs[index];
        hasEstimated_ = hasEstimated_ || job.isEstimate;
        const bool isStaged = job.isRead && !job.of.node->source;
        estimated[index] =
            job.isEstimate || (isStaged && (hasEstimated_ || with_.measurements.anyEstimate()));
        if (job.isComputed()) {
            Tile work{.box = job.box, .dtype = job.of.node->info.dtype, .frame = job.of.frame};
            for (const Plan::Input& input : job.inputs) {
                work.inputs.push_back(gather(input, patches));
            }
            work.fetch = [this, &job](const Box3& box) { return fetch(job.of.inputs().front(), box); };
            work.memo = &memoOf(job.of);
            work.clipFlag = clipFlagFor(job.of, work.input().dtype);
            if (job.of.task()->measures()) {
                work.measured = &with_.measurements.get(job.of);
                estimated[index] = estimated[index] || with_.measurements.isEstimate(job.of);
            }
            patches[index].array = runStep(job.of, work);
        }
        for (const Plan::Input& input : job.inputs) {
            for (const Plan::Piece& piece : input.pieces) {
                estimated[index] = estimated[index] || estimated[piece.job];
                patches[piece.job].array =
                    jobs[piece.job].lastUse == index ? DeviceArray{} : patches[piece.job].array;
            }
        }
        if (caching && !estimated[index]) {
            with_.cache.keep(job.of, patches[index]);
        }
    }
    const Patch& result = patches.back();
    if (result.box == tile) {
        return result.array;
    }
    DeviceArray exact = with_.context.memory().allocate(result.array.dtype, tile.size());
    with_.context.kernels().copy(result.array, tile.relativeTo(result.box), exact, {});
    return exact;
}

DeviceArray TileRunner::runStep(const NodeFrame& of, const Tile& work) {
    ++stepsComputed_;
    if (!with_.timesSteps) {
        return of.task()->run(with_.context, work);
    }
    with_.context.finish();
    const auto start = std::chrono::steady_clock::now();
    DeviceArray result = of.task()->run(with_.context, work);
    with_.context.finish();
    stepSeconds_[of.node->id] += secondsSince(start);
    return result;
}

DeviceArray TileRunner::fetch(const NodeFrame& of, const Box3& box) {
    DeviceArray whole = with_.context.memory().allocate(of.node->info.dtype, box.size());
    const auto place = [&](const DeviceArray& array, const Box3& tile) {
        with_.context.kernels().copy(array, array.box(), whole, tile.relativeTo(box).begin());
    };
    stream({.of = of, .box = box, .consume = place, .progress = 0});
    return whole;
}

std::any& TileRunner::memoOf(const NodeFrame& of) {
    auto& [frame, memo] = memos_[of.node];
    if (std::exchange(frame, of.frame) != of.frame) {
        memo.reset();
    }
    return memo;
}

Patch TileRunner::gather(const Plan::Input& input, const std::vector<Patch>& patches) const {
    const Patch& first = patches[input.pieces.front().job];
    if (!input.isAssembled()) {
        return first;
    }
    Patch assembled{with_.context.memory().allocate(first.array.dtype, input.box.size()), input.box};
    for (const Plan::Piece& piece : input.pieces) {
        const Patch& from = patches[piece.job];
        with_.context.kernels().copy(from.array, piece.box.relativeTo(from.box), assembled.array,
                                     piece.corner);
    }
    return assembled;
}

DeviceBuffer TileRunner::clipFlagFor(const NodeFrame& of, DType input) const {
    const DType result = of.node->info.dtype;
    const bool mayClip = isInteger(result) ? result != input || of.task()->narrows || of.task()->mayClip
                                           : result != DType::Float64 && input == DType::Float64;
    if (!mayClip) {
        return nullptr;
    }
    DeviceBuffer& flag = with_.clipFlags[of.node->key];
    if (!flag) {
        flag = with_.context.memory().bufferHolding(std::array<std::byte, sizeof(std::int32_t)>{});
    }
    return flag;
}

}  // namespace voxkiln
