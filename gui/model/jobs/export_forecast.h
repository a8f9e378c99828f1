#pragma once

#include <QObject>

#include "core/jobs/export_time.h"
#include "gui/model/jobs/export_plan.h"
#include "gui/model/layers/display.h"
#include "gui/model/preview/previewer.h"
#include "gui/model/support/worker.h"

namespace voxkiln {

/// What an export would come to.
struct ExportForecast {
    std::optional<VolumeInfo> volume;  ///< the last result; unset for a table
    std::uint64_t bytes = 0;           ///< of all results but tables
    std::optional<double> seconds;     ///< unset until the steps have been previewed, and the disk timed
    bool isTimingDisk = false;
    std::vector<std::string> warnings;
    std::string obstacle;  ///< why it cannot be done; empty if it can
};

/// Judges an export by what has been on the screen.
class ExportForecaster : public QObject {
    Q_OBJECT

public:
    ExportForecaster(const Document& document, const Display& display, const Devices& devices,
                     const Previewer& previewer);

    ExportForecast forecast(const ExportChoices& choices) const;

signals:
    void changed() const;

private:
    /// Null unless it is up to date and shows the last step.
    const Preview* previewOfResult() const;
    /// The values that have been on screen, in those of the result's `channels` that have.
    std::optional<Interval> valuesSeen(const Range& channels) const;
    /// Nothing while they are being measured. changed() follows.
    std::optional<FileSpeeds> speedsFor(const ExportPlan& plan) const;
    void forecastTime(const ExportPlan& plan, ExportForecast& forecast) const;
    void forecastItem(const ExportItem& item, ExportForecast& forecast) const;

    const Document& document_;
    const Display& display_;
    const Devices& devices_;
    const Previewer& previewer_;
    mutable std::string speedsOf_;  ///< the stack, the folder and the format
    mutable std::optional<FileSpeeds> speeds_;
    mutable Worker worker_{[](const std::string&) {}};
};

}  // namespace voxkiln
