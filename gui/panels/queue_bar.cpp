#include "gui/panels/queue_bar.h"

#include <QProgressBar>
#include <QPushButton>

#include "core/base/files.h"
#include "gui/dialogs/batch_outcomes.h"
#include "gui/model/jobs/job_text.h"
#include "gui/panels/bars.h"

namespace voxkiln {

class QueueBar::Row : public QFrame {
public:
    Row(Exporter& exporter, const ExportJob& job)
        : files_(makeButton("Files…",
                            [this, &exporter, id = job.id] { showBatchOutcomes(*window(), exporter, id); })),
          cancel_(makeButton("Cancel", [&exporter, id = job.id] { exporter.cancel(id); })),
          close_(makeButton("Close", [&exporter, id = job.id] { exporter.dismiss(id); })) {
        setObjectName(QString("job %1").arg(job.id));
        progress_->setRange(0, kSteps);
        progress_->setFixedWidth(fontMetrics().averageCharWidth() * 40);
        progress_->setAccessibleName("Progress");
        text_->setToolTip(plainToolTip(pathToUtf8(job.destinations.front())));
        files_->setToolTip("What became of each file");
        layOutBar(*this, {text_, progress_, files_, cancel_, close_});
    }

    void describe(const ExportJob& job) {
        const bool hasFailures = job.count(BatchOutcome::Status::Failed) > 0;
        text_->setText(QString::fromStdString(describeJob(job)));
        setTone(*text_, job.state == ExportJob::State::Failed ? Tone::Error
                        : hasFailures || !job.notices.empty() ? Tone::Warning
                                                              : Tone::Normal);
        progress_->setValue(static_cast<int>(job.progress.fraction * kSteps));
        progress_->setVisible(job.state == ExportJob::State::Running);
        files_->setVisible(job.isBatch());
        cancel_->setEnabled(job.state != ExportJob::State::Cancelling);
        cancel_->setVisible(!job.hasEnded());
        close_->setVisible(job.hasEnded());
    }

private:
    static constexpr int kSteps = 1000;

    QLabel* text_ = makeParagraph();
    QProgressBar* progress_ = new QProgressBar;
    QPushButton* files_;
    QPushButton* cancel_;
    QPushButton* close_;
};

QueueBar::QueueBar(Exporter& exporter) : exporter_(exporter), column_(new QVBoxLayout) {
    setObjectName("queueBar");
    setFrameShape(QFrame::NoFrame);
    setFocusPolicy(Qt::NoFocus);
    setHorizontalScrollBarPolicy(Qt::ScrollBarAlwaysOff);
    setWidgetResizable(true);
    column_->setContentsMargins({});
    column_->setSpacing(0);
    auto* rows = new QWidget;
    rows->setLayout(column_);
    setWidget(rows);
    connect(&exporter, &Exporter::changed, this, &QueueBar::refresh);
    refresh();
}

void QueueBar::resizeEvent(QResizeEvent* event) {
    QScrollArea::resizeEvent(event);
    fitRows();
}

void QueueBar::refresh() {
    for (auto entry = rows_.begin(); entry != rows_.end();) {
        if (exporter_.job(entry->first) != nullptr) {
            ++entry;
            continue;
        }
        // Later, since its own button may have led here.
        entry->second->hide();
        entry->second->deleteLater();
        entry = rows_.erase(entry);
    }
    for (const ExportJob& job : exporter_.jobs()) {
        Row*& row = rows_[job.id];
        if (row == nullptr) {
            row = new Row(exporter_, job);
            column_->addWidget(row);
            row->show();
        }
        row->describe(job);
    }
    setHidden(rows_.empty());
    fitRows();
}

void QueueBar::fitRows() {
    constexpr int kMostLines = 9;
    int needed = 0;
    for (const auto& [id, row] : rows_) {
        needed += row->heightForWidth(viewport()->width());
    }
    const int most = kMostLines * fontMetrics().height();
    setVerticalScrollBarPolicy(needed > most ? Qt::ScrollBarAlwaysOn : Qt::ScrollBarAlwaysOff);
    setFixedHeight(std::min(needed, most));
}

}  // namespace voxkiln
