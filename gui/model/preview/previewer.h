#pragma once

#include <QObject>
#include <memory>

#include "gui/model/preview/preview_engine.h"
#include "gui/model/support/worker.h"

namespace voxkiln {

/// Computes the newest preview asked for, off the UI thread.
class Previewer : public QObject {
    Q_OBJECT

public:
    Previewer();

    /// The last preview stays until this one is ready, unless it shows another stack or time point.
    void request(const PreviewRequest& request);
    void clear();

    /// Null if there is none.
    const std::shared_ptr<const Preview>& preview() const { return preview_; }
    /// If so, preview() is an estimate or belongs to an earlier request.
    bool busy() const { return worker_.busy(); }
    /// What the running job last said of itself. Its stage is empty if it has said nothing.
    const Progress& progress() const { return progress_; }
    const std::string& problem() const { return problem_; }
    /// The id of the step that caused the problem, if a step did.
    const std::string& failedStep() const { return failedStep_; }
    /// Whether an export would fail in the same way.
    bool failureStopsExport() const { return !failedStep_.empty() && stopsExport_; }
    /// The values that the step with this id last gave inside the crop, if they are known.
    std::optional<Interval> rangeOf(const std::string& id) const;

signals:
    void changed();
    void progressed();
    /// For a request with an inquiry.
    void answered(const std::string& key, const voxkiln::Found& found);

private:
    Worker::Delivery compute(const PreviewRequest& request, const Worker::Link& link);
    Worker::Delivery computeOrBlame(const PreviewRequest& request, const Worker::Link& link);
    void show(std::shared_ptr<const Preview> preview);
    void fail(const std::string& problem, const std::string& step, bool stopsExport);

    PreviewRequest request_;
    std::shared_ptr<const Preview> preview_;
    Progress progress_;
    std::string problem_;
    std::string failedStep_;
    bool stopsExport_ = false;
    std::map<std::string, Interval> ranges_;
    std::unique_ptr<PreviewEngine> engine_;  ///< only jobs touch it
    Worker worker_;
};

}  // namespace voxkiln
