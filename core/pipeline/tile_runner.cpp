#include "core/pipeline/tile_runner.h"

#include <algorithm>
#include <chrono>
#include <deque>
#include <future>
#include <utility>

#include "core/device/kernel_runner.h"
#include "core/device/memory_pool.h"
#include "core/device/quirks.h"
#include "core/device/transfers.h"
#include "core/ops/engine/region.h"
#include "core/ops/sweep.h"
#include "core/pipeline/sweeps.h"

namespace voxkiln {
namespace {

constexpr int kMostHalvings = 6;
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

/// Whether a job needs nothing but room on the device.
bool isPlain(const Plan::Job& job) {
    return !job.isComputed() || job.of.task()->tiled() != nullptr;
}

std::ptrdiff_t jobsToDo(const Plan& plan) {
    return std::ranges::count_if(plan.jobs, [](const Plan::Job& job) { return !job.cached; });
}

class Nesting {
public:
    explicit Nesting(int& depth) : depth_(++depth) {}
    ~Nesting() { --depth_; }
    Nesting(const Nesting&) = delete;
    Nesting& operator=(const Nesting&) = delete;

private:
    int& depth_;
};

}  // namespace

/// A plan with the patches of the jobs that are read or cached.
struct TileRunner::Loaded {
    Plan plan;
    std::vector<Patch> patches;
};

TileRequest TileRunner::writing(const NodeFrame& of, const Box3& box, Sink& sink, Frame sinkFrame,
                                bool caching) const {
    const auto download = [&control = with_.control, box, &sink, sinkFrame](
                              Context& context, const DeviceArray& array, const Box3& tile) {
        context.transfers().download(array, [&](const Box3& piece, std::span<const std::byte> voxels) {
            control.throwIfCancelled();
            sink.write(sinkFrame, placedIn(piece, tile.relativeTo(box)), voxels);
        });
    };
    return {of, box, TileRequest::Use::Download, download, caching};
}

Plan::Shortcuts TileRunner::shortcuts(bool caching) const {
    return {.stages = &with_.stages, .cache = caching ? &with_.cache : nullptr, .estimates = estimates_};
}

void TileRunner::prepare(TileRequest& request) {
    if (request.caching) {
        // The cache may leave so little to do that it is one tile, and nothing must be swept.
        Plan plan = Plan::make(request.of, request.box, shortcuts(true));
        if (std::ranges::all_of(plan.jobs, isPlain) &&
            fitsAlone(plan, with_.context.device(), {with_.budget})) {
            request.tiling = {request.box.size()};
            request.plan = std::move(plan);
            return;
        }
    }
    sweepWhatMust(*this, request, request.progress, request.halvings > 0);
    request.tiling = stageUntilEfficient(request);
}

/// Halos add up along a chain, until small tiles are nearly all halo. Staging a step in the middle starts
/// anew.
Tiling TileRunner::stageUntilEfficient(TileRequest& request) {
    const DeviceInfo& device = with_.context.device();
    const TileLimits limits{with_.budget, with_.streams && !request.caching};
    while (true) {
        const Tiling tiling = chooseTiling(request.of, request.box, shortcuts(), device, limits);
        if (tiling.waste <= kWasteWorthAStage) {
            return tiling;
        }
        const auto steps = Plan::make(request.of, request.box, shortcuts()).stepsComputed();
        double unavoidableWaste = 1;
        for (const auto& [step, box] : steps) {
            const Tiling alone =
                chooseTiling(step, box, {.lastStepAlone = true, .estimates = estimates_}, device, limits);
            alone.requireFit(step, device, with_.budget);
            unavoidableWaste = std::max(unavoidableWaste, alone.waste);
        }
        bool staged = false;
        if (steps.size() > 1 && tiling.waste > kWasteWorthAStage * unavoidableWaste) {
            const auto& middle = steps[(steps.size() - 1) / 2];
            staged = with_.stages.add(middle.first, middle.second, true, [&](Sink& sink) {
                TileRequest first = writing(middle.first, middle.second, sink, {}, false);
                first.progress = request.progress /= 2;
                run(std::move(first));
            });
        }
        if (!staged) {
            tiling.requireFit(request.of, device, with_.budget);
            return tiling;
        }
    }
}

void TileRunner::run(TileRequest request) {
    prepare(request);
    stream(request);
}

void TileRunner::stream(TileRequest& request) {
    // In the middle of a tile, the other devices may be busy with theirs.
    if (request.use == TileRequest::Use::Download && depth_ == 0 && with_.share && with_.share(request)) {
        return;
    }
    TileQueue queue({&request, 1});
    TileFeed feed(queue);
    if (request.use == TileRequest::Use::Sum) {
        pump(feed);
    } else {
        work(feed);
    }
}

void TileRunner::work(TileFeed& feed) {
    const Nesting nesting(depth_);
    retrying([&] { pump(feed); }, [&] { return feed.halvings(); },
             [&] {
                 for (const TileRequest* request : feed.halve()) {
                     double untold = 0;
                     sweepWhatMust(*this, *request, untold, true);
                 }
             });
}

/// A tile may fail when a part of it has been counted, so a failure starts the whole measurement again.
Table TileRunner::measure(const std::vector<NodeFrame>& scope, const Box3& box) {
    int halvings = 0;
    std::vector<Scan> scans;
    for (std::size_t index = 0; index < scope.front().measuredInputs().size(); ++index) {
        scans.emplace_back([&, index](const auto& visit) {
            for (const NodeFrame& member : scope) {
                const NodeFrame measured = member.measuredInputs().at(index);
                run({.of = measured,
                     .box = box,
                     .use = TileRequest::Use::Sum,
                     .consume =
                         [&](Context& context, const DeviceArray& array, const Box3& tile) {
                             visitRecorded(context, {array, tile},
                                           {measured.node->info.recorded, measured.frame}, visit);
                         },
                     .halvings = halvings});
            }
        });
    }
    Table table;
    retrying([&] { table = scope.front().task()->measurement()->scanned()->measure(with_.context, scans); },
             [&] { return halvings; }, [&] { ++halvings; });
    return table;
}

void TileRunner::retrying(const std::function<void()>& attempt, const std::function<int()>& halvings,
                          const std::function<void()>& shrink) {
    while (true) {
        try {
            attempt();
            return;
        } catch (const DoesNotFit&) {
            throw;
        } catch (const OutOfMemory&) {
            if (halvings() >= kMostHalvings) {
                throw;
            }
        }
        with_.cache.clear();
        with_.context.memory().trim();
        shrink();
    }
}

void TileRunner::pump(TileFeed& feed) {
    const Nesting nesting(depth_);
    const std::launch aside =
        takesConcurrentCalls(with_.context.device()) ? std::launch::async : std::launch::deferred;
    std::optional<QueuedTile> tile = feed.next();
    if (!tile) {
        return;
    }
    // The futures come last: if an exception passes, their destructors wait while `current` still exists.
    Loaded current = load(planFor(*tile), {});
    std::future<Loaded> next;
    std::deque<std::future<void>> consuming;
    const auto finishConsuming = [&](std::size_t left) {
        while (consuming.size() > left) {
            consuming.front().get();
            consuming.pop_front();
            ++tally_.tiles;
            const auto [request, box] = feed.finishOldest();
            with_.onProgress(request->progress * static_cast<double>(box.voxels()) /
                             static_cast<double>(request->box.voxels()));
        }
    };
    while (tile) {
        with_.control.throwIfCancelled();
        const std::optional<QueuedTile> following = feed.next();
        if (following) {
            next = std::async(aside, &TileRunner::load, this, planFor(*following), std::cref(current));
        }
        DeviceArray result = compute(current, tile->box, tile->request->caching);
        // Its download begins before the last one ends, so that no thread waits for the slowest.
        const bool inBackground =
            tile->request->use == TileRequest::Use::Download && (following || !consuming.empty());
        consuming.push_back(std::async(inBackground ? aside : std::launch::deferred,
                                       [this, array = std::move(result), done = *tile]() mutable {
                                           done.request->consume(with_.context, std::exchange(array, {}),
                                                                 done.box);
                                       }));
        finishConsuming(inBackground && following ? 1 : 0);
        if (following) {
            Loaded loaded = next.get();
            copyOverlaps(loaded, current);
            current = std::move(loaded);
        }
        tile = following;
    }
}

/// With a cache: the widest spare margin that does not make a cached step miss.
Plan TileRunner::planFor(const QueuedTile& tile) const {
    TileRequest& request = *tile.request;
    if (!request.caching) {
        return Plan::make(request.of, tile.box, shortcuts());
    }
    std::optional<Plan> prepared = std::exchange(request.plan, {});
    Plan plan = prepared ? std::move(*prepared) : Plan::make(request.of, tile.box, shortcuts(true));
    if (!plan.jobs.back().isComputed()) {
        return plan;
    }
    for (const std::int64_t spare : kSpareMargins) {
        Plan wider = Plan::make(request.of, tile.box, shortcuts(true), spare);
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

std::vector<Patch> TileRunner::inputsAtOnce(const NodeFrame& of, const Box3& box, bool caching) {
    Plan plan = Plan::make(of, box, shortcuts(caching));
    // The other half is for the step's own work.
    if (!std::all_of(plan.jobs.begin(), plan.jobs.end() - 1, isPlain) ||
        !fitsAlone(plan, with_.context.device(), {with_.budget / 2})) {
        return {};
    }
    const Nesting nesting(depth_);
    const Loaded loaded = load(std::move(plan), {});
    const std::vector<Patch> patches = runJobs(loaded, loaded.plan.jobs.size() - 1, caching);
    std::vector<Patch> inputs;
    for (const Plan::Input& input : loaded.plan.jobs.back().inputs) {
        inputs.push_back(gather(input, patches));
    }
    return inputs;
}

std::vector<const FramedTable*> TileRunner::tablesOf(const NodeFrame& of) const {
    std::vector<const FramedTable*> tables;
    for (const NodePointer& table : of.node->channels[of.frame.c].tables) {
        tables.push_back(with_.measurements.rowsOf(*table));
    }
    return tables;
}

std::vector<Patch> TileRunner::runJobs(const Loaded& loaded, std::size_t count, bool caching) {
    const std::vector<Plan::Job>& jobs = loaded.plan.jobs;
    std::vector<Patch> patches = loaded.patches;
    std::vector<bool> estimated(jobs.size());
    for (std::size_t index = 0; index < count; ++index) {
        const Plan::Job& job = jobs[index];
        tally_.hasEstimated = tally_.hasEstimated || job.isEstimate;
        const bool isStaged = job.isRead && !job.of.node->source;
        estimated[index] =
            job.isEstimate || (isStaged && (tally_.hasEstimated || with_.measurements.anyEstimate()));
        if (job.isComputed()) {
            Tile work{.box = job.box, .dtype = job.of.node->info.dtype, .frame = job.of.frame};
            for (const Plan::Input& input : job.inputs) {
                work.inputs.push_back(gather(input, patches));
            }
            work.fetch = [this, inputs = job.of.inputs()](std::size_t reading, const Box3& box) {
                return fetch(inputs.at(reading), box);
            };
            work.tables = tablesOf(job.of);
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
    return patches;
}

DeviceArray TileRunner::compute(const Loaded& loaded, const Box3& tile, bool caching) {
    const Patch result = runJobs(loaded, loaded.plan.jobs.size(), caching).back();
    if (result.box == tile) {
        return result.array;
    }
    DeviceArray exact = with_.context.memory().allocate(result.array.dtype, tile.size());
    with_.context.kernels().copy(result.array, tile.relativeTo(result.box), exact, {});
    return exact;
}

void TileRunner::timed(const NodeFrame& step, std::int64_t voxels, const std::function<void()>& work) {
    ++tally_.stepsComputed;
    if (!with_.timesSteps) {
        work();
        return;
    }
    with_.context.finish();
    const auto start = std::chrono::steady_clock::now();
    const double before = with_.context.kernels().counts().compilingSeconds;
    const std::ptrdiff_t toldBefore = std::ssize(with_.context.told());
    work();
    with_.context.finish();
    const std::vector<std::string> told = with_.context.told();
    with_.cache.keepNotices(step, {told.begin() + toldBefore, told.end()});
    const double compiling = with_.context.kernels().counts().compilingSeconds - before;
    const double all = std::chrono::duration<double>(std::chrono::steady_clock::now() - start).count();
    tally_.stepCosts[step.node->id] += {all - compiling, compiling, static_cast<double>(voxels)};
}

void TileRunner::timedMeasuring(const Node& step, std::int64_t voxels, const std::function<void()>& work) {
    if (!with_.timesSteps) {
        work();
        return;
    }
    const auto secondsNotAccountedFor = [this, start = std::chrono::steady_clock::now()] {
        double seconds = std::chrono::duration<double>(std::chrono::steady_clock::now() - start).count();
        for (const auto& [id, cost] : tally_.stepCosts) {
            seconds -= cost.seconds + cost.measuringSeconds;
        }
        return seconds - with_.context.kernels().counts().compilingSeconds;
    };
    const double before = secondsNotAccountedFor();
    work();
    const double own = std::max(secondsNotAccountedFor() - before, 0.0);
    tally_.stepCosts[step.id] += {.measuringSeconds = own, .measuredVoxels = static_cast<double>(voxels)};
}

DeviceArray TileRunner::runStep(const NodeFrame& of, const Tile& work) {
    const Tiled& tiled = *of.task()->tiled();
    const Box3 worked = tiled.worksOnHalo
                            ? intersection(of.task()->inputBox(0, work.box), work.inputs.front().box)
                            : work.box;
    DeviceArray result;
    timed(of, worked.voxels(), [&] { result = tiled.run(with_.context, work); });
    return result;
}

DeviceArray TileRunner::fetch(const NodeFrame& of, const Box3& box, double progress) {
    DeviceArray whole;
    const auto place = [&](Context& context, const DeviceArray& array, const Box3& tile) {
        if (tile == box) {
            whole = array;
            return;
        }
        whole = whole.buffer ? whole : context.memory().allocate(array.dtype, box.size());
        context.kernels().copy(array, array.box(), whole, tile.relativeTo(box).begin());
    };
    run({.of = of, .box = box, .use = TileRequest::Use::Copy, .consume = place, .progress = progress});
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
    if (!of.mayClip(input)) {
        return nullptr;
    }
    DeviceBuffer& flag = with_.clipFlags[of.node->key];
    if (!flag) {
        flag = with_.context.memory().bufferHolding(std::array<std::byte, sizeof(std::int32_t)>{});
    }
    return flag;
}

}  // namespace voxkiln
