#include "core/pipeline/job.h"

#include <algorithm>
#include <cmath>
#include <utility>

#include "core/pipeline/barrier_costs.h"
#include "core/pipeline/job_report.h"
#include "core/pipeline/progress.h"
#include "core/pipeline/sweeps.h"

namespace voxkiln {
namespace {

/// A measurement visits its scope up to three times: to stage it, and in two passes.
constexpr double kVisitsToMeasure = 3;
constexpr std::size_t kMostClipFlags = 4096;

class Job {
public:
    Job(EvaluatorMemory& memory, const JobOrder& order, bool streams = true)
        : memory_(memory),
          node_(order.node),
          box_(order.box),
          control_(order.control),
          preview_(order.preview),
          streams_(streams),
          stages_(memory.stations.front().budget, memory.kept),
          crew_(memory.stations, {control_.stop, stages_, memory.measurements, preview_.has_value(),
                                  [this](double voxels) { advance(voxels); },
                                  [this](const std::string& wait) { tell(wait); }, streams}),
          runner_(crew_.first()) {
        for (Station& station : memory.stations) {
            if (!preview_ || station.clipFlags.size() > kMostClipFlags) {
                station.cache.clear();
                station.clipFlags.clear();
            }
        }
        memory.measurements.startJob();
        if (std::exchange(memory.kept.inputsFor, node_.key) != node_.key) {
            memory.kept.inputs.clear();
        }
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

    Report keep(std::vector<DeviceArray>& arrays) {
        const std::vector<NodeFrame> frames = framesOfBox();
        planBarriers(frames, static_cast<double>(box_.shape().voxels()));
        for (const NodeFrame& of : frames) {
            passBarriers(of);
            stageName_ = "Filtering";
            arrays.push_back(runner_.fetch(of, box_.space, static_cast<double>(box_.space.voxels())));
            stages_.drop(of);
        }
        memory_.stations.front().context.finish();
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
        const std::size_t scans = frames.front().task()->measurement()->scanned() == nullptr ? frames.size()
                                  : isInteger(node_.info.dtype)                              ? inputs.size()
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
                    const Scope over = of.task()->measurement()->scope;
                    frameRows(framed, block, node_,
                              over == Scope::Frame ? std::optional(of.frame.t) : std::nullopt,
                              over == Scope::All ? std::nullopt : std::optional(of.frame.c));
                    sink(framed);
                });
                stages_.drop(of);
            }
        }
        return report(inputs);
    }

    Found inspect(const Inquiry& inquiry) {
        // Progress is told by the finding alone.
        total_ = HUGE_VAL;
        std::optional<NodeFrame> last;
        const auto fetch = [&](const Reading& reading, const Box3& box) {
            const NodeFrame of{inquiry.inputs.at(reading.input).get(), reading.frame};
            if (last && *last != of) {
                stages_.drop(*last);
            }
            last = of;
            passBarriers(of);
            stageName_ = inquiry.activity + " for " + inquiry.stepName;
            return runner_.fetch(of, box);
        };
        const auto reportDone = [&](double share) {
            control_.throwIfCancelled();
            shown_ = std::clamp(share, shown_, 1.0);
            tell(inquiry.activity + " for " + inquiry.stepName);
        };
        const Station& station = memory_.stations.front();
        auto& [input, memo] = memory_.findingMemo;
        if (std::exchange(input, inquiry.inputs.front()->key) != inquiry.inputs.front()->key) {
            memo.reset();
        }
        return inquiry.find(
            {station.context, inquiry.stepName, station.budget.device, fetch, reportDone, memo});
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

    /// A step that makes many channels of one, or works along time, would otherwise compute an input anew for
    /// each frame that reads it.
    void stageSharedInputs(const NodeFrame& of, bool hasNext) {
        if (preview_ && !hasNext) {
            return;
        }
        std::vector<KeptResults::Input>& kept = memory_.kept.inputs;
        const auto ofOtherChannels = [&](const KeptResults::Input& input) {
            return input.channel.value_or(of.frame.c) != of.frame.c;
        };
        const auto firstOwn = std::partition(kept.begin(), kept.end(), ofOtherChannels);
        std::vector<KeptResults::Input> earlier(firstOwn, kept.end());
        kept.erase(firstOwn, kept.end());
        const Plan plan = Plan::make(of, box_.space, runner_.shortcuts(preview_.has_value()));
        for (const Plan::Job& job : plan.jobs) {
            if (!job.isComputed()) {
                continue;
            }
            const auto jobOf = [&](const Plan::Input& input) -> const Plan::Job& {
                return plan.jobs[input.pieces.front().job];
            };
            const NodeFrame& first = jobOf(job.inputs.front()).of;
            const std::int64_t repeats =
                job.of.task()->mixesChannels ? 1 : job.of.node->info.shape.c / first.node->info.shape.c;
            const bool isAlongTime = std::ranges::any_of(job.inputs, [&](const Plan::Input& input) {
                return jobOf(input).of.node == first.node && jobOf(input).of.frame.t != first.frame.t;
            });
            if (first.node->source || (repeats < 2 && !isAlongTime)) {
                continue;
            }
            const bool isReadAgain =
                isAlongTime ? of.frame.t + 1 < node_.info.shape.t : (job.of.frame.c + 1) % repeats != 0;
            for (const Plan::Input& input :
                 std::span(job.inputs).first(isAlongTime ? job.inputs.size() : 1)) {
                const Plan::Job& shared = jobOf(input);
                Store store = stageOnce(shared, earlier);
                if (store.source && !preview_ && isReadAgain &&
                    !memory_.kept.whole.contains(first.node->key)) {
                    kept.push_back({shared.of.key(), shared.box, std::move(store),
                                    isAlongTime ? std::optional(of.frame.c) : std::nullopt});
                }
            }
        }
    }

    Store stageOnce(const Plan::Job& job, const std::vector<KeptResults::Input>& earlier) {
        if (job.isComputed() && !stages_.find(job.of, job.box).source) {
            const auto found = std::ranges::find(earlier, job.of.key(), &KeptResults::Input::key);
            if (found != earlier.end() && found->box.contains(job.box)) {
                stages_.keep(job.of, found->box, found->store);
            } else {
                total_ += static_cast<double>(job.box.voxels());
                stages_.add(job.of, job.box, true, [&](Sink& sink) {
                    runner_.run(runner_.writing(job.of, job.box, sink, {}, preview_.has_value()));
                });
            }
        }
        return stages_.find(job.of, job.box);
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
        Station& station = memory_.stations.front();
        const double quickEnough = station.context.device().kind == DeviceKind::Cpu ? 0x1p22 : 0x1p25;
        estimates_ =
            preview_ == Accuracy::QuickFirst && !fetchesAnyReading(node_) &&
            toMeasure + voxelsOfWholeSteps(frames, station.cache) > std::max(quickEnough, 4 * ownVoxels);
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
                const bool isStaged =
                    step.task()->measurement()->sampled() != nullptr ? !hasCheapSample(step) : streams_;
                if (isStaged && !input.node->source && stages_.find(input, whole).source == nullptr) {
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
        if (scope.front().task()->measurement()->scanned() != nullptr) {
            sink(runner_.measure(scope, box));
            return;
        }
        if (scope.front().task()->measurement()->sampled() != nullptr) {
            sink(measureSample(runner_, memory_.measurements, scope, box, preview_.has_value()));
            return;
        }
        for (const NodeFrame& member : scope) {
            surveyBox(runner_, member, box, preview_.has_value(), sink);
        }
    }

    /// The few numbers that a step needs before it runs.
    Table measure(const std::vector<NodeFrame>& scope, const Box3& box) {
        ColumnTable joined;
        runner_.timedMeasuring(*scope.front().node, box.voxels() * std::ssize(scope), [&] {
            measure(scope, box, [&](const Table& block) { joined.append(block); });
        });
        return joined.asRows();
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

    Report report(const std::vector<NodeFrame>& frames) {
        advance(total_);
        return reportOn(frames, crew_, memory_.measurements, memory_.stations.front().cache);
    }

    EvaluatorMemory& memory_;
    const Node& node_;
    const Box& box_;
    const JobControl& control_;
    std::optional<Accuracy> preview_;
    bool streams_;  ///< false if the voxels are on the device and stay there
    Stages stages_;
    Crew crew_;
    TileRunner& runner_;
    bool estimates_ = false;
    std::string stageName_;
    double total_ = 1;  ///< in voxels visited
    double done_ = 0;
    double shown_ = 0;
};

void requireNothingAwaited(const Node& node) {
    if (const std::shared_ptr<const Inquiry> inquiry = awaitedBy(node)) {
        throw UsageError(inquiry->stepName + " has not found its shifts yet");
    }
}

/// Makes the tables that steps take, whole and in order, and then runs `work` as a job.
template <class Work>
Report afterInputTables(EvaluatorMemory& memory, const JobOrder& order, bool streams, const Work& work) {
    requireNothingAwaited(order.node);
    std::vector<const Node*> tables = nodesBehind(order.node);
    std::erase_if(tables,
                  [&](const Node* node) { return node->kind == ResultKind::Volume || node == &order.node; });
    if (!tables.empty()) {
        memory.measurements.keepRowsOf(tables);
    }
    const JobControl waiting = portionOf(order.control, 0, 0);
    std::vector<std::string> notices;
    for (const Node* table : tables) {
        if (memory.measurements.rowsOf(*table) == nullptr) {
            const Box whole = Box::of(table->info.shape);
            ColumnTable rows;
            Job job(memory,
                    {*table, whole, waiting, order.preview ? std::optional(Accuracy::Exact) : std::nullopt},
                    streams);
            const auto tabulate = [&] {
                return job.tabulate([&](const Table& block) { rows.append(block); });
            };
            std::ranges::move(job.namingFailures(tabulate).notices, std::back_inserter(notices));
            memory.measurements.setRows(*table, std::make_shared<const FramedTable>(std::move(rows)));
        }
    }
    Job job(memory, order, streams);
    Report report = job.namingFailures([&] { return work(job); });
    report.addNotices(notices);
    return report;
}

}  // namespace

Report writeBox(EvaluatorMemory& memory, const JobOrder& order, Sink& sink) {
    return afterInputTables(memory, order, true, [&](Job& job) { return job.write(sink); });
}

Report tabulateBox(EvaluatorMemory& memory, const JobOrder& order, const RowSink& sink) {
    if (order.node.known) {
        requireNothingAwaited(order.node);
        sink(order.node.known->table().asRows());
        return {};
    }
    return afterInputTables(memory, order, true, [&](Job& job) { return job.tabulate(sink); });
}

Found answerInquiry(EvaluatorMemory& memory, const Inquiry& inquiry, const JobControl& control) {
    constexpr std::size_t kMostAnswers = 16;
    if (const auto known = memory.answers.find(inquiry.key); known != memory.answers.end()) {
        return known->second;
    }
    const Node asking{.id = inquiry.stepId,
                      .name = inquiry.stepName,
                      .key = inquiry.key,
                      .channels = {{.inputs = inquiry.inputs}}};
    Found found;
    afterInputTables(memory, {asking, {}, control, {}}, true, [&](Job& job) {
        found = job.inspect(inquiry);
        return Report();
    });
    if (memory.answers.size() >= kMostAnswers) {
        memory.answers.clear();
    }
    return memory.answers[inquiry.key] = found;
}

Report keepBox(EvaluatorMemory& memory, const JobOrder& order, std::vector<DeviceArray>& frames) {
    return afterInputTables(memory, order, false, [&](Job& job) { return job.keep(frames); });
}

}  // namespace voxkiln
