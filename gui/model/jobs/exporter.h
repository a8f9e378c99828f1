#pragma once

#include <QElapsedTimer>
#include <QObject>
#include <deque>
#include <optional>

#include "core/jobs/batch.h"
#include "gui/model/devices/devices.h"
#include "gui/model/jobs/export_plan.h"
#include "gui/model/support/worker.h"

namespace voxkiln {

class DeviceTeam;
class Previewer;
struct FigurePlan;

/// An export or a batch, as the user sees it.
struct ExportJob {
    enum class State { Waiting, Running, Cancelling, Done, Failed, Cancelled };

    int id = 0;
    std::vector<std::filesystem::path> destinations;  ///< a file for each result, or a batch's folder
    State state = State::Waiting;
    Progress progress;
    std::optional<double> secondsLeft;
    std::optional<int> deviceNumber;          ///< once it has started, if it needs one
    std::vector<std::int64_t> tilesByDevice;  ///< once it is done: the chosen device, and then the others
    std::string problem;                      ///< why it failed
    bool canResume = false;  ///< it was cancelled, and left what the same export would go on from
    std::vector<std::string> notices;
    std::vector<std::filesystem::path> batchFiles;  ///< empty unless it is a batch
    /// So far, each with its position in batchFiles. A file has one for each series.
    std::vector<std::pair<std::size_t, BatchOutcome>> outcomes;
    std::map<BatchOutcome::Status, std::int64_t> outcomeCounts;
    std::int64_t outcomesWithNotices = 0;
    std::filesystem::path pooledTable;  ///< once a batch has written one

    bool isBatch() const { return !batchFiles.empty(); }
    bool hasEnded() const { return state >= State::Done; }
    void addOutcome(std::size_t file, const BatchOutcome& outcome);
    std::int64_t count(BatchOutcome::Status status) const;
};

/// Runs exports and batches one after another off the UI thread, while tuning goes on. A job has the steps
/// of when it was queued, and the devices of when it starts.
class Exporter : public QObject {
    Q_OBJECT

public:
    Exporter(const Document& document, const Devices& devices, const Previewer& previewer);
    /// Cancels all jobs, and waits for the running one to clean up.
    ~Exporter() override;

    /// Why the result cannot be exported now; empty if it can.
    std::string exportObstacle() const;
    // These throw Error for what can be told before the job starts, and return its id.
    int queueExport(const ExportChoices& choices);
    int queueFigure(const FigurePlan& plan);
    int queueBatch(BatchRequest request);

    /// Oldest first. One that has ended stays until it is dismissed or, if it has nothing to tell, until
    /// another is queued or a stack is opened.
    const std::deque<ExportJob>& jobs() const { return jobs_; }
    /// Null if it is gone.
    const ExportJob* job(int id) const;
    /// A running job may still end as done.
    void cancel(int id);
    void cancelAll();
    /// Does nothing unless the job has ended.
    void dismiss(int id);
    std::int64_t unfinishedJobs() const;
    bool busy() const { return unfinishedJobs() > 0; }

signals:
    void changed();
    void obstacleChanged();

private:
    struct Means {
        DeviceTeam* team = nullptr;  ///< null for a job that needs no device
        MemoryBudget budget;         ///< of its first device
        const JobControl& control;
        const Worker::Link& link;

        Evaluator* evaluator() const;
    };
    struct Work {
        bool needsDevice = false;
        std::vector<std::filesystem::path> inputs;
        /// Returns the notices. It runs on the worker's thread.
        std::function<std::vector<std::string>(const Means&)> run;
    };

    /// Throws if a job in the queue writes there, and protects what those read.
    void keepApartFromQueue(ExportRequest& request) const;
    int queue(ExportJob job, Work work);
    void startNext();
    ExportJob& running();
    void noteProgress(const Progress& progress);
    void end(ExportJob::State state);
    void dropQuietJobs();

    const Document& document_;
    const Devices& devices_;
    const Previewer& previewer_;
    std::deque<ExportJob> jobs_;
    std::map<int, Work> work_;  ///< of the jobs that have not ended
    int lastId_ = 0;
    QElapsedTimer clock_;
    std::stop_source stop_;
    Worker worker_;
};

}  // namespace voxkiln
