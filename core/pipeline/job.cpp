#include "core/pipeline/job.h"

#include <algorithm>
#include <utility>

#include "core/pipeline/sweeps.h"

namespace voxkiln {
namespace {

/// A measurement visits its scope up to three times: to stage it, and in two passes.
constexpr double kVisitsToMeasure = 3;
constexpr std::size_t kMostClipFlags = 4096;

Box scopeBox(const NodeFrame& of, Box whole) {
    const Box own = Box::in(of.frame, whole.space);
    whole.t = of.task()->scope == Scope::Frame ? own.t : whole.t;
    whole.c = of.task()->scope == Scope::All ? whole.c : own.c;
    return whole;
}

class Job {
public:
    Job(EvaluatorMemory& memory, const JobOrder& order)
        : memory_(memory),
          node_(order.node),
          box_(order.box),
          control_(order.control),
          preview_(order.preview),
          stages_(memory.stations.front().budget),
          crew_(memory.stations, {control_.stop, stages_, memory.measurements, preview_.has_value(),
                                  [this](double voxels) { advance(voxels); },
                                  [this](const std::string& wait) { tell(wait); }}),
          runner_(crew_.first()) {
        for (Station& station : memory.stations) {
            if (!preview_ || station.clipFlags.size() > kMostClipFlags) {
                station.cache.clear();
                station.clipFlags.clear();
            }
        }
        memory.measurements.startJob();
    }

    template <class Work>
    auto namingFailures(const Work& work) const {
        try {
            return work();
        } catch (const Error&) {
            crew_.rethrowNamed(std::current_exception());
        }
    }

    Report write(Sink& sink) {
        const std::vector<NodeFrame> frames = framesOfBox();
        planBarriers(frames, static_cast<double>(box_.shape().voxels()));
        std::size_t finished = 0;
        for (std::size_t index = 0; index < frames.size(); ++index) {
            const NodeFrame& of = frames[index];
            const auto next = index + 1 < frames.size() ? std::optional(frames[index + 1]) : std::nullopt;
            passBarriers(of);
            stageName_ = "Filtering";
            stageSharedInputs(of, next.has_value());
            const Frame inSink{of.frame.t - box_.t.begin, of.frame.c - box_.c.begin};
            crew_.add(runner_.writing(of, box_.space, sink, inSink, preview_.has_value()), frames.size());
            if (!next) {
                crew_.flush();
            }
            for (; finished <= index && !crew_.holdsAny(); ++finished) {
                stages_.drop(frames[finished], next);
            }
        }
        return report(frames);
    }

    Report tabulate(const RowSink& sink) {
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
        Table framed;
        std::set<std::string> done;
        for (const NodeFrame& of : frames) {
            if (done.insert(Measurements::keyOf(of)).second) {
                const std::vector<NodeFrame> scope = scopeOf(of, box_);
                for (const NodeFrame& member : scope) {
                    for (const NodeFrame& measured : member.measuredInputs()) {
                        passBarriers(measured);
                    }
                }
                measure(scope, box_.space, [&](const Table& block) {
                    control_.throwIfCancelled();
                    setRowsOfFrame(framed, of, block);
                    sink(framed);
                });
                stages_.drop(of);
            }
        }
        return report(inputs);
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
                    !memory_.stations.front().cache.find(step, whole)) {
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
                    runner_.run(runner_.writing(input.of, input.box, sink, {}, preview_.has_value()));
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
        const double quickEnough =
            memory_.stations.front().context.device().kind == DeviceKind::Cpu ? 0x1p22 : 0x1p25;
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
                    stages_.add(input, whole, box_ == Box::of(node_.info.shape), [&](Sink& sink) {
                        runner_.run(runner_.writing(input, whole, sink, {}, false));
                    });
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

    void measure(const std::vector<NodeFrame>& scope, const Box3& box, const RowSink& sink) {
        stageName_ = "Measuring " + scope.front().node->name;
        if (!scope.front().task()->survey) {
            sink(runner_.measure(scope, box));
            return;
        }
        for (const NodeFrame& member : scope) {
            surveyBox(runner_, member, box, preview_.has_value(), sink);
        }
    }

    /// The few numbers that a step needs before it runs.
    Table measure(const std::vector<NodeFrame>& scope, const Box3& box) {
        ColumnTable joined;
        measure(scope, box, [&](const Table& block) { joined.append(block); });
        return joined.asRows();
    }

    static void setRowsOfFrame(Table& table, const NodeFrame& of, const Table& measured) {
        const Scope scope = of.task()->scope;
        const Table::Cell all = "all";
        if (!table.columns.empty() && table.columns.size() != measured.columns.size() + 2) {
            throw UsageError(
                of.node->name +
                " makes different columns for different channels; use the same settings for all");
        }
        table.columns = {"t", "c"};
        table.columns.insert(table.columns.end(), measured.columns.begin(), measured.columns.end());
        table.rows.resize(measured.rows.size());
        for (std::size_t row = 0; row < table.rows.size(); ++row) {
            std::vector<Table::Cell>& cells = table.rows[row];
            cells = {scope == Scope::Frame ? of.frame.t : all, scope == Scope::All ? all : of.frame.c};
            cells.insert(cells.end(), measured.rows[row].begin(), measured.rows[row].end());
        }
    }

    void advance(double voxels) {
        done_ += voxels;
        shown_ = std::clamp(done_ / total_, shown_, 1.0);
        tell(stageName_);
    }

    void tell(const std::string& stage) const {
        if (control_.onProgress) {
            control_.onProgress({stage, shown_});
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

    Report report(const std::vector<NodeFrame>& frames) {
        advance(total_);
        Report report = crew_.report();
        std::set<const Node*> nodes;
        std::set<std::string> measurements;
        for (const NodeFrame& of : frames) {
            for (const NodeFrame& step : upstreamOf(of)) {
                if (nodes.insert(step.node).second && crew_.hasClipped(*step.node)) {
                    report.notices.push_back(clippingNotice(*step.node));
                }
                if (step.task() != nullptr && step.task()->measures() &&
                    measurements.insert(Measurements::keyOf(step)).second) {
                    reportMeasured(step, report);
                }
            }
        }
        return report;
    }

    EvaluatorMemory& memory_;
    const Node& node_;
    const Box& box_;
    const JobControl& control_;
    std::optional<Accuracy> preview_;
    Stages stages_;
    Crew crew_;
    TileRunner& runner_;
    bool estimates_ = false;
    std::string stageName_;
    double total_ = 1;  ///< in voxels visited
    double done_ = 0;
    double shown_ = 0;
};

}  // namespace

Report writeBox(EvaluatorMemory& memory, const JobOrder& order, Sink& sink) {
    Job job(memory, order);
    return job.namingFailures([&] { return job.write(sink); });
}

Report tabulateBox(EvaluatorMemory& memory, const JobOrder& order, const RowSink& sink) {
    Job job(memory, order);
    return job.namingFailures([&] { return job.tabulate(sink); });
}

}  // namespace voxkiln
