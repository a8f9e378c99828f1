#include "gui/dialogs/batch_outcomes.h"

#include <QDialog>
#include <QHeaderView>
#include <QPushButton>
#include <QTreeWidget>

#include "core/base/files.h"
#include "core/base/text.h"
#include "gui/dialogs/file_dialogs.h"
#include "gui/model/jobs/job_text.h"
#include "gui/model/support/app_terms.h"
#include "gui/panels/widgets.h"

namespace voxkiln {
namespace {

std::string inBatchTerms(const Problem& problem) {
    return problem.remedy == Remedy::Overwrite ? problem.worded("tick “Replace other files of the same name”")
                                               : inAppTerms(problem);
}

void describeOutcome(QTreeWidgetItem& item, const BatchOutcome& outcome) {
    constexpr std::array kWords{"Written", "Skipped", "Failed"};
    const bool failed = outcome.status == BatchOutcome::Status::Failed;
    const std::string details =
        failed ? inBatchTerms(outcome.problem)
               : pathToUtf8(outcome.output.filename()) +
                     (outcome.status == BatchOutcome::Status::Skipped ? " was finished earlier. " : "  ") +
                     join(outcome.notices, " ");
    item.setText(1, kWords.at(static_cast<std::size_t>(outcome.status)));
    item.setIcon(1, themedIcon(failed ? "remove" : outcome.notices.empty() ? "check" : "warning"));
    item.setText(2, QString::fromStdString(details).trimmed());
    item.setToolTip(2, plainToolTip(details));
}

}  // namespace

void showBatchOutcomes(QWidget& parent, const Exporter& exporter, int id) {
    auto* dialog = new QDialog(&parent);
    dialog->setAttribute(Qt::WA_DeleteOnClose);
    dialog->setWindowTitle("Batch Files");
    const int character = dialog->fontMetrics().averageCharWidth();
    dialog->resize(character * 130, dialog->fontMetrics().height() * 26);
    QLabel* summary = makeParagraph();
    QLabel* details = makeParagraph("Select a stack to read its details in full.", Tone::Quiet);
    auto* table = new QTreeWidget;
    table->setAccessibleName("Outcomes");
    table->setHeaderLabels({"Stack", "Outcome", "Details"});
    table->setRootIsDecorated(false);
    table->setUniformRowHeights(true);
    table->setColumnWidth(0, character * 36);
    table->setColumnWidth(1, character * 16);
    for (const std::filesystem::path& file : exporter.job(id)->batchFiles) {
        auto* item = new QTreeWidgetItem(table, {toText(file.filename()), "Waiting"});
        item->setToolTip(0, plainToolTip(pathToUtf8(file)));
    }
    QObject::connect(table, &QTreeWidget::currentItemChanged, details,
                     [details](const QTreeWidgetItem* item) {
                         details->setText(item != nullptr ? item->text(2) : QString());
                     });
    auto* column = new QVBoxLayout(dialog);
    column->addWidget(summary);
    column->addWidget(table, 1);
    column->addWidget(details);
    column->addLayout(makeRow({nullptr, makeButton("Close", [dialog] { dialog->accept(); })}));

    // The outcomes come in the order of the files, so those that are shown are the first rows.
    auto refresh = [&exporter, id, summary, table, shown = 0]() mutable {
        const ExportJob* job = exporter.job(id);
        if (job == nullptr) {
            return;
        }
        summary->setText(QString::fromStdString(describeJob(*job)));
        for (; shown < std::ssize(job->outcomes); ++shown) {
            const auto& [file, outcome] = job->outcomes[shown];
            if (shown > 0 && job->outcomes[shown - 1].first == file) {
                const QString name =
                    toText(outcome.input.filename()) + ", series " + QString::number(outcome.series);
                table->insertTopLevelItem(shown, new QTreeWidgetItem({name}));
            }
            describeOutcome(*table->topLevelItem(shown), outcome);
        }
        for (int row = shown; job->hasEnded() && row < table->topLevelItemCount(); ++row) {
            table->topLevelItem(row)->setText(1, "Not done");
        }
    };
    refresh();
    QObject::connect(&exporter, &Exporter::changed, dialog, refresh);
    dialog->show();
}

}  // namespace voxkiln
