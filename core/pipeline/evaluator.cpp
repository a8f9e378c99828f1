#include "core/pipeline/evaluator.h"

#include <algorithm>
#include <utility>

#include "core/base/platform.h"
#include "core/device/images.h"
#include "core/device/kernel_runner.h"
#include "core/device/memory_pool.h"
#include "core/device/transfers.h"
#include "core/pipeline/tile_runner.h"
#include "core/volume/memory_source.h"

namespace voxkiln {
namespace {

/// A measurement visits its scope up to three times: to stage it, and in two passes.
constexpr double kVisitsToMeasure = 3;
constexpr std::size_t kMostClipFlags = 4096;

std::uint64_t cacheBytes(const MemoryBudget& budget) {
    if (!(budget.cacheShare >= 0 && budget.cacheShare <= 0.75)) {
        throw UsageError("the preview's cache may take from 0 to 75% of the memory");
    }
    return static_cast<std::uint64_t>(static_cast<double>(budget.device) * budget.cacheShare);
}

/// The pool rounds sizes up, so the cache takes somewhat more than it counts.
std::uint64_t previewTileBytes(const MemoryBudget& budget) {
    return budget.device - cacheBytes(budget) - budget.device / 12;
}

/// The staged input of a step that makes many channels of one.
struct SharedInput {
    std::string key;
    Box3 box;
    Store store;
};

/// What an Evaluator keeps from one job to the next.
struct Memory {
    Context& context;
    MemoryBudget budget;
    StepCache cache{cacheBytes(budget)};
    Measurements measurements;
    ClipFlags clipFlags;
    /// While channels that need it are still to come, because a store is exported a channel a job.
    SharedInput shared;
};

Box scopeBox(const NodeFrame& of, Box whole) {
    const Box own = Box::in(of.frame, whole.space);
    whole.t = of.task()->scope == Scope::Frame ? own.t : whole.t;
    whole.c = of.task()->scope == Scope::All ? whole.c : own.c;
    return whole;
}

/// One call of an Evaluator: it passes the barriers that each frame waits for, and then computes the frame.
class Job {
public:
    Job(Memory& memory, const Node& node, const Box& box, const JobControl& control,
        std::optional<Accuracy> preview)
        : memory_(memory),
          node_(node),
          box_(box),
          control_(control),
          preview_(preview),
          stages_(memory.budget.host),
          runner_({memory.context, preview ? previewTileBytes(memory.budget) : memory.budget.device, control,
                   stages_, memory.measurements, memory.cache, memory.clipFlags,
                   [this](double voxels) { advance(voxels); }, preview.has_value()}) {
        if (box.empty() || !Box::of(node.info.shape).contains(box)) {
            throw UsageError("the box " + formatBox(box.space) +
                             " is empty or passes the edge of the result, which is " +
                             formatSize(node.info.shape.space));
        }
        if (!preview || memory.clipFlags.size() > kMostClipFlags) {
            memory.cache.clear();
            memory.clipFlags.clear();
        }
        memory.measurements.startJob();
        memory.context.memory().setLimit(memory.budget.device);
        memory.context.kernels().setManner(
            {control.stop, preview.has_value(), [this](const std::string& wait) {
                 if (control_.onProgress) {
                     control_.onProgress({wait, shown_});
                 }
             }});
    }

    ~Job() {
        memory_.context.kernels().setManner({});
        memory_.context.memory().setLimit(memory_.context.device().memoryBytes);
    }

    Job(const Job&) = delete;
    Job& operator=(const Job&) = delete;

    Report write(Sink& sink) {
        const std::vector<NodeFrame> frames = framesOfBox();
        planBarriers(frames, static_cast<double>(box_.shape().voxels()));
        for (std::size_t index = 0; index < frames.size(); ++index) {
            const NodeFrame& of = frames[index];
            const auto next = index + 1 < frames.size() ? std::optional(frames[index + 1]) : std::nullopt;
            passBarriers(of);
            stageName_ = "Filtering";
            stageSharedInputs(of, next.has_value());
            runner_.write(of, box_.space, sink, {of.frame.t - box_.t.begin, of.frame.c - box_.c.begin},
                          preview_.has_value());
            stages_.drop(of, next);
        }
        return report(frames);
    }

    Evaluation tabulate() {
        const std::vector<NodeFrame> frames = framesOfBox();
        std::vector<NodeFrame> inputs;
        for (const NodeFrame& of : frames) {
            std::ranges::copy(of.measuredInputs(), std::back_inserter(inputs));
        }
        if (frames.empty()) {
            throw UsageError(node_.name + " leaves out the channels that were asked for");
        }
        const std::size_t scans = frames.front().task()->survey ? frames.size()
                                  : isInteger(node_.info.dtype) ? inputs.size()
                                                                : 2 * inputs.size();
        planBarriers(inputs, static_cast<double>(box_.space.voxels()) * static_cast<double>(scans));
        Evaluation result;
        std::set<std::string> done;
        for (const NodeFrame& of : frames) {
            if (done.insert(Measurements::keyOf(of)).second) {
                const std::vector<NodeFrame> scope = scopeOf(of, box_);
                for (const NodeFrame& member : scope) {
                    for (const NodeFrame& measured : member.measuredInputs()) {
                        passBarriers(measured);
                    }
                }
                appendRows(result.table, of, measure(scope, box_.space));
                stages_.drop(of);
            }
        }
        result.report = report(inputs);
        return result;
    }

private:
    std::vector<NodeFrame> framesOfBox() const {
        std::vector<NodeFrame> frames;
        for (std::int64_t number = 0; number < box_.frameCount(); ++number) {
            const NodeFrame of{&node_, box_.frame(number)};
            if (node_.source || of.task() != nullptr) {
                frames.push_back(of);
            }
        }
        return frames;
    }

    static double voxelsInScope(const NodeFrame& step) {
        return static_cast<double>(
            scopeBox(step, Box::of(step.inputs().front().node->info.shape)).shape().voxels());
    }

    /// Of the estimable steps that are not cached.
    double voxelsOfWholeSteps(const std::vector<NodeFrame>& frames) const {
        std::set<NodeFrame> counted;
        double voxels = 0;
        for (const NodeFrame& of : frames) {
            for (const NodeFrame& step : upstreamOf(of)) {
                const Box3 whole = Box3::of(step.node->info.shape.space);
                if (step.task() != nullptr && step.task()->isEstimable && counted.insert(step).second &&
                    !memory_.cache.find(step, whole)) {
                    voxels += static_cast<double>(whole.voxels());
                }
            }
        }
        return voxels;
    }

    /// A step that makes many channels of one would otherwise compute its input anew for each.
    void stageSharedInputs(const NodeFrame& of, bool hasNext) {
        if (preview_ && !hasNext) {
            return;
        }
        const SharedInput earlier = std::exchange(memory_.shared, {});
        const Plan plan = Plan::make(of, box_.space, runner_.shortcuts(preview_.has_value()));
        for (const Plan::Job& job : plan.jobs) {
            if (!job.isComputed()) {
                continue;
            }
            const Plan::Job& input = plan.jobs[job.inputs.front().pieces.front().job];
            const std::int64_t repeats = job.of.node->info.shape.c / input.of.node->info.shape.c;
            if (repeats < 2 || input.of.node->source) {
                continue;
            }
            if (earlier.key == input.of.key() && earlier.box.contains(input.box) && input.isComputed()) {
                stages_.keep(input.of, earlier.box, earlier.store);
            } else if (input.isComputed()) {
                total_ += static_cast<double>(input.box.voxels());
                stages_.add(input.of, input.box, true, [&](Sink& sink) {
                    runner_.write(input.of, input.box, sink, {}, preview_.has_value());
                });
            }
            if (Store store = stages_.find(input.of, input.box);
                store.source && !preview_ && (job.of.frame.c + 1) % repeats != 0) {
                memory_.shared = {input.of.key(), input.box, std::move(store)};
            }
        }
    }

    /// Totals the work for the progress bar, and decides whether to estimate.
    void planBarriers(const std::vector<NodeFrame>& frames, double ownVoxels) {
        std::set<std::string> listed;
        std::vector<NodeFrame> missing;
        for (const NodeFrame& of : frames) {
            memory_.measurements.listMissing(of, listed, missing);
        }
        double toMeasure = 0;
        for (const NodeFrame& step : missing) {
            toMeasure += voxelsInScope(step);
        }
        const double quickEnough = memory_.context.device().kind == DeviceKind::Cpu ? 0x1p22 : 0x1p25;
        estimates_ = preview_ == Accuracy::QuickFirst &&
                     toMeasure + voxelsOfWholeSteps(frames) > std::max(quickEnough, 4 * ownVoxels);
        if (estimates_) {
            runner_.startEstimating();
        }
        total_ = ownVoxels + (estimates_ ? 0 : kVisitsToMeasure * toMeasure);
    }

    void passBarriers(const NodeFrame& of) {
        if (estimates_) {
            estimateBarriers(of);
            return;
        }
        std::set<std::string> listed;
        std::vector<NodeFrame> missing;
        memory_.measurements.listMissing(of, listed, missing);
        for (const NodeFrame& step : missing) {
            const double end = done_ + kVisitsToMeasure * voxelsInScope(step);
            const std::vector<NodeFrame> scope = scopeOf(step, Box::of(step.node->info.shape));
            const Box3 whole = Box3::of(step.inputs().front().node->info.shape.space);
            stageName_ = "Preparing " + step.node->name;
            for (const NodeFrame& member : scope) {
                const NodeFrame input = member.inputs().front();
                if (!input.node->source && stages_.find(input, whole).source == nullptr) {
                    // For a crop, writing the whole to disk costs more than computing it once more.
                    stages_.add(input, whole, box_ == Box::of(node_.info.shape),
                                [&](Sink& sink) { runner_.write(input, whole, sink, {}, false); });
                }
            }
            memory_.measurements.set(step, measure(scope, whole));
            advance(std::max(end - done_, 0.0));
        }
    }

    void estimateBarriers(const NodeFrame& of) {
        for (const Plan::Job& job : Plan::make(of, box_.space, {.estimates = true}).jobs) {
            if (job.isComputed() && job.of.task()->measures() && !memory_.measurements.has(job.of)) {
                const Box3 nearby =
                    surroundingsOf(job.inputs.front().box, job.of.inputs().front().node->info.shape.space);
                const double start = done_;
                memory_.measurements.setEstimate(job.of, measure({job.of}, nearby));
                done_ = start;
            }
        }
    }

    Table measure(const std::vector<NodeFrame>& scope, const Box3& box) {
        stageName_ = "Measuring " + scope.front().node->name;
        if (scope.front().task()->survey) {
            Table joined;
            for (const NodeFrame& member : scope) {
                Table part = runner_.survey(member, box, preview_.has_value());
                joined.columns = std::move(part.columns);
                std::ranges::move(part.rows, std::back_inserter(joined.rows));
            }
            return joined;
        }
        std::vector<Scan> scans;
        for (std::size_t index = 0; index < scope.front().measuredInputs().size(); ++index) {
            scans.emplace_back([&, index](const auto& visit) {
                for (const NodeFrame& member : scope) {
                    runner_.scan(member.measuredInputs().at(index), box, visit);
                }
            });
        }
        return scope.front().task()->measure(memory_.context, scans);
    }

    static void appendRows(Table& table, const NodeFrame& of, const Table& measured) {
        const Scope scope = of.task()->scope;
        const Table::Cell all = "all";
        if (!table.columns.empty() && table.columns.size() != measured.columns.size() + 2) {
            throw UsageError(
                of.node->name +
                " makes different columns for different channels; use the same settings for all");
        }
        table.columns = {"t", "c"};
        table.columns.insert(table.columns.end(), measured.columns.begin(), measured.columns.end());
        for (const auto& cells : measured.rows) {
            table.rows.push_back(
                {scope == Scope::Frame ? of.frame.t : all, scope == Scope::All ? all : of.frame.c});
            table.rows.back().insert(table.rows.back().end(), cells.begin(), cells.end());
        }
    }

    void advance(double voxels) {
        done_ += voxels;
        shown_ = std::clamp(done_ / total_, shown_, 1.0);
        if (control_.onProgress) {
            control_.onProgress({stageName_, shown_});
        }
    }

    void reportMeasured(const NodeFrame& step, Report& report) const {
        const Table& table = memory_.measurements.get(step);
        report.estimated = report.estimated || memory_.measurements.isEstimate(step);
        for (std::size_t column = 0; column < table.columns.size() && !table.rows.empty(); ++column) {
            if (const auto* value = std::get_if<double>(&table.rows.at(0)[column])) {
                report.measured.push_back({step.node->id, scopeBox(step, Box::of(step.node->info.shape)),
                                           table.columns[column], *value});
            }
        }
    }

    bool hasClipped(const Node& node) const {
        std::int32_t clipped = 0;
        if (const auto flag = memory_.clipFlags.find(node.key);
            flag != memory_.clipFlags.end() && flag->second) {
            memory_.context.transfers().read(flag->second, std::as_writable_bytes(std::span(&clipped, 1)));
        }
        return clipped != 0;
    }

    Report report(const std::vector<NodeFrame>& frames) {
        advance(total_);
        Report report{.estimated = runner_.hasEstimated(),
                      .tiles = runner_.tiles(),
                      .stepsComputed = runner_.stepsComputed(),
                      .stepSeconds = runner_.stepSeconds()};
        report.notices = memory_.context.images().takeNotices();
        std::set<const Node*> nodes;
        std::set<std::string> measurements;
        for (const NodeFrame& of : frames) {
            for (const NodeFrame& step : upstreamOf(of)) {
                if (nodes.insert(step.node).second && hasClipped(*step.node)) {
                    report.notices.push_back("In " + step.node->name + ", values outside the range of " +
                                             dtypeName(step.node->info.dtype) + " were clipped.");
                }
                if (step.task() != nullptr && step.task()->measures() &&
                    measurements.insert(Measurements::keyOf(step)).second) {
                    reportMeasured(step, report);
                }
            }
        }
        return report;
    }

    Memory& memory_;
    const Node& node_;
    const Box& box_;
    const JobControl& control_;
    std::optional<Accuracy> preview_;
    Stages stages_;
    TileRunner runner_;
    bool estimates_ = false;
    std::string stageName_;
    double total_ = 1;  ///< in voxels visited
    double done_ = 0;
    double shown_ = 0;
};

Evaluation evaluateInMemory(Memory& memory, const Node& node, const Box& box, const JobControl& control,
                            std::optional<Accuracy> preview) {
    Job job(memory, node, box, control, preview);
    if (node.kind == ResultKind::Table) {
        return job.tabulate();
    }
    const Volume volume(node.info.cropped(box));
    MemorySink sink(volume);
    return {.volume = volume, .report = job.write(sink)};
}

}  // namespace

MemoryBudget MemoryBudget::forDevice(const DeviceInfo& device, std::optional<std::uint64_t> limit) {
    const std::uint64_t cap = limit.value_or(~std::uint64_t{0});
    const MemoryBudget apart{std::min(device.memoryBytes / 5 * 4, cap), std::min(usableMemory() / 2, cap)};
    if (!device.sharesHostMemory) {
        return apart;
    }
    const std::uint64_t forDevice = std::min(apart.device, apart.host / 4 * 3);
    return {forDevice, apart.host - forDevice};
}

struct Evaluator::State {
    Memory memory;
};

Evaluator::Evaluator(Context& context, MemoryBudget budget)
    : state_(std::make_unique<State>(State{{context, budget}})) {}

Evaluator::~Evaluator() {
    Context& context = state_->memory.context;
    state_.reset();
    try {
        context.memory().trim();
    } catch (const Error&) {
        return;  // a lost device holds no memory
    }
}

Report Evaluator::run(const Node& node, const Box& box, Sink& sink, const JobControl& control) {
    if (node.kind != ResultKind::Volume) {
        throw UsageError(node.name + " makes a table, not a volume");
    }
    return Job(state_->memory, node, box, control, {}).write(sink);
}

Evaluation Evaluator::evaluate(const Node& node, const Box& box, const JobControl& control) {
    return evaluateInMemory(state_->memory, node, box, control, {});
}

Evaluation Evaluator::preview(const Node& node, const Box& box, Accuracy accuracy,
                              const JobControl& control) {
    return evaluateInMemory(state_->memory, node, box, control, accuracy);
}

}  // namespace voxkiln
