#include "gui/model/jobs/exporter.h"

#include <QScopeGuard>
#include <algorithm>

#include "core/base/files.h"
#include "core/base/platform_heap.h"
#include "core/base/read_cache_limit.h"
#include "core/jobs/job_manifest.h"
#include "core/session/device_team.h"
#include "gui/model/jobs/figure_plan.h"
#include "gui/model/preview/previewer.h"

namespace voxkiln {
namespace {

using JobState = ExportJob::State;

/// What previews leave over. They run on the first device, and take their share of RAM.
std::vector<MemoryBudget> exportBudgets(const std::vector<DeviceInfo>& devices,
                                        const ComputeSettings& settings) {
    const double left = 1 - static_cast<double>(previewBudget(devices.front(), settings).device) /
                                static_cast<double>(settings.budgetFor(devices.front()).device);
    const auto reduce = [&](std::uint64_t& bytes) {
        bytes = static_cast<std::uint64_t>(left * static_cast<double>(bytes));
    };
    std::vector<MemoryBudget> budgets = settings.budgetsFor(devices);
    for (std::size_t index = 0; index < devices.size(); ++index) {
        reduce(budgets[index].host);
        if (index == 0 || devices[index].sharesHostMemory) {
            reduce(budgets[index].device);
        }
    }
    return budgets;
}

/// Passes on few enough reports that a job of many small tiles cannot flood the UI thread.
std::function<void(const Progress&)> thinned(std::function<void(const Progress&)> report) {
    constexpr double kLeastStep = 0.001;
    return [report = std::move(report), last = Progress()](const Progress& progress) mutable {
        if (progress.stage != last.stage || std::abs(progress.fraction - last.fraction) >= kLeastStep) {
            last = progress;
            report(progress);
        }
    };
}

}  // namespace

void ExportJob::addOutcome(std::size_t file, const BatchOutcome& outcome) {
    outcomes.emplace_back(file, outcome);
    ++outcomeCounts[outcome.status];
    outcomesWithNotices += outcome.notices.empty() ? 0 : 1;
}

std::int64_t ExportJob::count(BatchOutcome::Status status) const {
    return outcomeCounts.contains(status) ? outcomeCounts.at(status) : 0;
}

Exporter::Exporter(const Document& document, const Devices& devices, const Previewer& previewer)
    : document_(document),
      devices_(devices),
      previewer_(previewer),
      worker_([this](const std::string& message) {
          running().problem = message;
          end(JobState::Failed);
      }) {
    connect(&document, &Document::pipelineChanged, this, &Exporter::obstacleChanged);
    connect(&devices, &Devices::changed, this, &Exporter::obstacleChanged);
    connect(&previewer, &Previewer::changed, this, &Exporter::obstacleChanged);
    connect(&document, &Document::sourceChanged, this, [this] {
        dropQuietJobs();
        emit changed();
    });
}

Exporter::~Exporter() {
    stop_.request_stop();
}

std::string Exporter::exportObstacle() const {
    return previewer_.failureStopsExport() ? previewer_.problem() : obstacleToExport(document_, devices_);
}

int Exporter::queueExport(const ExportChoices& choices) {
    if (const std::string obstacle = exportObstacle(); !obstacle.empty()) {
        throw UsageError(obstacle);
    }
    ExportPlan plan = planExport(document_, choices);
    const std::vector<std::filesystem::path> inputs = document_.inputFiles();
    ExportJob added;
    for (ExportItem& item : plan.items) {
        keepApartFromQueue(item.request);
        checkExport(*item.node, item.request);
        added.destinations.push_back(item.request.path);
    }
    return queue(added, {!plan.graph->result().source, inputs, [plan](const Means& means) {
                             return exportResults(means.evaluator(), plan.items, means.control).notices;
                         }});
}

int Exporter::queueFigure(const FigurePlan& plan) {
    FigurePlan queued = plan;
    keepApartFromQueue(queued.request.file);
    checkRender(queued.request);
    return queue({.destinations = {plan.request.file.path}},
                 {true, plan.request.file.inputs, [queued](const Means& means) {
                      if (means.team == nullptr) {
                          throw UsageError("there is no device to draw on");
                      }
                      return renderPictures(means.team->firstContext(), means.budget, queued.request,
                                            means.control);
                  }});
}

void Exporter::keepApartFromQueue(ExportRequest& request) const {
    for (const auto& [id, work] : work_) {
        if (std::ranges::count(job(id)->destinations, request.path.lexically_normal(),
                               [](const auto& other) { return other.lexically_normal(); }) > 0) {
            throw UsageError("an export to " + quotePath(request.path) +
                             " is in the queue already; choose another name");
        }
        std::ranges::copy(work.inputs, std::back_inserter(request.inputs));
    }
}

Evaluator* Exporter::Means::evaluator() const {
    return team != nullptr ? &team->evaluator() : nullptr;
}

int Exporter::queueBatch(BatchRequest request) {
    if (request.inputs.empty()) {
        throw UsageError("add the stacks to work on");
    }
    request.alsoRead = document_.inputFiles();
    for (const auto& [id, work] : work_) {
        std::ranges::copy(work.inputs, std::back_inserter(request.alsoRead));
    }
    const bool computes = std::ranges::any_of(request.pipeline.steps, &Step::enabled);
    const auto run = [this, request, &registry = document_.registry()](const Means& means) {
        const auto onOutcome = [&](std::size_t index, const BatchOutcome& outcome) {
            means.link.post([this, index, outcome] {
                running().addOutcome(index, outcome);
                emit changed();
            });
        };
        if (runBatch(means.evaluator(), registry, request, means.control, onOutcome) > 0 && request.table) {
            means.link.post([this, table = *request.table] { running().pooledTable = table; });
        }
        return std::vector<std::string>();
    };
    return queue({.destinations = {request.folder}, .batchFiles = request.inputs},
                 {computes, request.inputs, run});
}

int Exporter::queue(ExportJob job, Work work) {
    if (work.needsDevice && !devices_.choice()) {
        throw UsageError("there is no device to run the steps on");
    }
    dropQuietJobs();
    job.id = ++lastId_;
    work_.emplace(job.id, std::move(work));
    jobs_.push_back(std::move(job));
    startNext();
    return lastId_;
}

void Exporter::startNext() {
    const auto next = std::ranges::find(jobs_, JobState::Waiting, &ExportJob::state);
    if (!worker_.busy() && next != jobs_.end()) {
        const Work& work = work_.at(next->id);
        std::vector<DeviceInfo> devices;
        if (work.needsDevice && devices_.choice()) {
            devices = devices_.choice()->all();
            next->deviceNumber = devices.front().number;
        }
        next->state = JobState::Running;
        clock_.start();
        stop_ = {};
        worker_.replace([this, run = work.run, destinations = next->destinations, devices,
                         settings = devices_.settings(),
                         stop = stop_.get_token()](const Worker::Link& link) -> Worker::Delivery {
            const JobControl control{stop, thinned([&](const Progress& progress) {
                                         link.post([this, progress] { noteProgress(progress); });
                                     })};
            const ReadCacheLimit readCaches(settings.readCacheBytes());
            const auto release = qScopeGuard(releaseFreedMemory);
            try {
                std::optional<DeviceTeam> team;
                std::vector<MemoryBudget> budgets(1);
                if (!devices.empty()) {
                    budgets = exportBudgets(devices, settings);
                    team.emplace(devices, settings, budgets);
                }
                std::vector<std::string> notices =
                    run({team ? &*team : nullptr, budgets.front(), control, link});
                return [this, notices = std::move(notices),
                        tiles = team ? team->evaluator().tilesByDevice() : std::vector<std::int64_t>()] {
                    running().notices = notices;
                    running().tilesByDevice = tiles;
                    end(JobState::Done);
                };
            } catch (const Cancelled&) {
                const bool canResume = std::ranges::any_of(
                    destinations, [](const auto& path) { return isWorkFolder(workFolderOf(path)); });
                return [this, canResume] {
                    running().canResume = canResume;
                    end(JobState::Cancelled);
                };
            }
        });
    }
    emit changed();
}

ExportJob& Exporter::running() {
    return *std::ranges::find_if(jobs_, [](const ExportJob& job) { return !job.hasEnded(); });
}

void Exporter::noteProgress(const Progress& progress) {
    constexpr double kSecondsToJudgeBy = 2;
    ExportJob& job = running();
    job.progress = progress;
    const double seconds = static_cast<double>(clock_.elapsed()) / 1000;
    if (seconds >= kSecondsToJudgeBy && progress.fraction > 0) {
        job.secondsLeft = seconds * (1 - progress.fraction) / progress.fraction;
    }
    emit changed();
}

void Exporter::end(JobState state) {
    ExportJob& job = running();
    job.state = state;
    work_.erase(job.id);
    startNext();
}

const ExportJob* Exporter::job(int id) const {
    const auto found = std::ranges::find(jobs_, id, &ExportJob::id);
    return found == jobs_.end() ? nullptr : &*found;
}

void Exporter::cancel(int id) {
    const auto job = std::ranges::find(jobs_, id, &ExportJob::id);
    if (job == jobs_.end() || job->hasEnded()) {
        return;
    }
    if (job->state == JobState::Waiting) {
        job->state = JobState::Cancelled;
        work_.erase(id);
    } else {
        job->state = JobState::Cancelling;
        stop_.request_stop();
    }
    emit changed();
}

void Exporter::cancelAll() {
    for (const ExportJob& job : jobs_) {
        cancel(job.id);
    }
}

void Exporter::dismiss(int id) {
    std::erase_if(jobs_, [id](const ExportJob& job) { return job.id == id && job.hasEnded(); });
    emit changed();
}

std::int64_t Exporter::unfinishedJobs() const {
    return std::ssize(work_);
}

void Exporter::dropQuietJobs() {
    std::erase_if(jobs_, [](const ExportJob& job) {
        return job.hasEnded() && job.problem.empty() && job.notices.empty() && job.outcomes.empty();
    });
}

}  // namespace voxkiln
