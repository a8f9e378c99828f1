#include "gui/dialogs/export_dialog.h"

#include <QComboBox>
#include <QDir>
#include <QFileInfo>
#include <QLineEdit>
#include <QPushButton>
#include <QSpinBox>

#include <QClipboard>
#include <QGuiApplication>
#include "core/base/text.h"
#include "gui/dialogs/file_dialogs.h"
#include "gui/dialogs/further_results.h"
#include "gui/dialogs/output_dialog.h"
#include "gui/model/document/document.h"
#include "gui/model/jobs/export_forecast.h"
#include "gui/model/jobs/exporter.h"
#include "gui/model/jobs/job_text.h"
#include "gui/model/jobs/shell_command.h"
#include "gui/model/support/app_terms.h"
#include "gui/model/support/numbers.h"
#include "gui/panels/widgets.h"

namespace voxkiln {
namespace {

std::string describeExportTime(const ExportForecast& forecast) {
    if (!forecast.seconds) {
        return forecast.isTimingDisk ? "Timing the disk" : "Unknown until the last step has been previewed";
    }
    return describeDuration(*forecast.seconds) + ", with reading and writing";
}

std::string describeExportSize(const ExportForecast& forecast, const ExportChoices& choices) {
    if (forecast.bytes == 0) {
        return "Unknown";
    }
    return formatBytes(forecast.bytes) + (choices.further.empty() ? "" : " in all") +
           (choices.compress ? " before compression" : "") +
           (forecast.volume ? "\n" + describeVolume(*forecast.volume) : "");
}

/// The first and the last of a run of channels or time points.
struct RangeFields {
    QSpinBox* first = nullptr;
    QSpinBox* last = nullptr;
    QLabel* remark = nullptr;

    std::optional<Range> range() const {
        return first != nullptr ? std::optional(Range{first->value(), last->value() + 1}) : std::nullopt;
    }
};

class ExportDialog : public OutputDialog {
public:
    ExportDialog(QWidget& parent, const Document& document, Exporter& exporter,
                 const ExportForecaster& forecaster, WindowMemory& memory, ExportRegion region)
        : OutputDialog(parent, "Export", "Export", memory,
                       document.graph()->result().kind != ResultKind::Volume),
          document_(document),
          exporter_(exporter),
          forecaster_(forecaster),
          proposal_(proposedFile(document, region == ExportRegion::Crop ? "-crop" : "-result")),
          channelNames_(document.graph()->result().info.channelNames) {
        const Node& result = document.graph()->result();
        const Shape& shape = result.info.shape;
        file_->setText(QDir::toNativeSeparators(toText(proposal_)) + extension());
        addRow("&File", {file_, makeButton("&Browse…", [this] { browse(); })});
        addFormatRows(QString::fromStdString("As it is: " + dtypeName(result.info.dtype)));
        region_->addItems({"Whole stack", QString::fromStdString(
                                              "Crop: " + formatBox(document.cropOf(result)) + " (z, y, x)")});
        region_->setCurrentIndex(static_cast<int>(region));
        addRow("&Region", region_, "A crop holds exactly the voxels that the whole result has there.");
        channels_ = addRange("C&hannels", "Last channel", shape.c);
        times_ = addRange("Time &points", "Last time point", shape.t);
        if (!furtherSteps(document).empty()) {
            further_ = new FurtherResults(document);
            addRow("&Also write", further_,
                   "The region and the time points hold for these too. They keep their type and all their "
                   "channels.");
            connect(further_, &FurtherResults::edited, this, [this] { refresh(); });
        }
        addHeading("Estimate");
        addRow("Size", size_);
        addRow("Time", time_);
        warnings_->setObjectName("warnings");
        addWide(warnings_);
        copy_->setToolTip("Copy a command line that makes the same export.");
        addSideButton(copy_);

        connect(file_, &QLineEdit::textEdited, this, [this] { fileChanged(); });
        connect(region_, &QComboBox::activated, this, [this] { refresh(); });
        connect(&forecaster, &ExportForecaster::changed, this, [this] { refresh(); });
        // A stack that was still opening has other channels and another crop.
        connect(&document, &Document::sourceChanged, this, &QDialog::reject);
        refresh();
    }

private:
    RangeFields addRange(const QString& name, const QString& nameOfLast, std::int64_t count) {
        if (count == 1) {
            return {};
        }
        const RangeFields fields{new QSpinBox, new QSpinBox, makeLabel({}, Tone::Quiet)};
        for (QSpinBox* field : {fields.first, fields.last}) {
            field->setRange(0, static_cast<int>(count - 1));
            field->setKeyboardTracking(false);
            field->setMinimumWidth(fontMetrics().averageCharWidth() * 10);
        }
        fields.last->setValue(fields.last->maximum());
        fields.last->setAccessibleName(nameOfLast);
        connect(fields.first, &QSpinBox::valueChanged, this, [this, fields](int value) {
            fields.last->setValue(std::max(value, fields.last->value()));
            refresh();
        });
        connect(fields.last, &QSpinBox::valueChanged, this, [this, fields](int value) {
            fields.first->setValue(std::min(value, fields.first->value()));
            refresh();
        });
        fields.remark->setSizePolicy(QSizePolicy::Expanding, QSizePolicy::Preferred);
        fields.remark->setMinimumWidth(1);
        addRow(name, {fields.first, makeLabel("to"), fields.last, fields.remark},
               "The first and the last to export, counted from 0.");
        return fields;
    }

    void browse() {
        chooseDestination(*this, "Export To", formats(), choices().path,
                          [this](const std::filesystem::path& path) {
                              file_->setText(QDir::toNativeSeparators(toText(path)));
                              fileChanged();
                          });
    }

    void fileChanged() {
        chooseFormatOf(toText(typedFile()));
        refresh();
    }

    /// With the chosen format's extension, if it was typed without any.
    std::filesystem::path typedFile() const {
        const QString typed = toText(typedPath(file_->text(), proposal_.parent_path()));
        return toPath(lacksExtension(formats(), typed) ? typed + extension() : typed);
    }

    QString typedFileWithoutExtension() const {
        const QString name = toText(typedFile());
        const auto named = formatOfName(formats(), name);
        return named ? name.chopped(named->ending.size()) : name.left(name.lastIndexOf('.'));
    }

    void formatChosen() override {
        file_->setText(QDir::toNativeSeparators(typedFileWithoutExtension() + extension()));
    }

    void choicesChanged() override { refresh(); }

    ExportChoices choices() const {
        return {.path = typedFile(),
                .mayReplace = agreedToReplace_,
                .compress = compress(),
                .sharded = sharded(),
                .dtype = dtype(),
                .region = static_cast<ExportRegion>(region_->currentIndex()),
                .channels = channels_.range(),
                .times = times_.range(),
                .further = further_ != nullptr ? further_->results() : std::vector<FurtherResult>()};
    }

    void refresh() {
        if (further_ != nullptr) {
            further_->follow(toPath(typedFileWithoutExtension()),
                             extension() == ".csv" ? ".ome.tif" : extension());
        }
        const ExportChoices chosen = choices();
        const ExportForecast forecast = forecaster_.forecast(chosen);
        size_->setText(QString::fromStdString(describeExportSize(forecast, chosen)));
        time_->setText(forecast.obstacle.empty() ? asSentence(describeExportTime(forecast)) : "Unknown");
        if (chosen.channels && !channelNames_.empty()) {
            const QString names = QString::fromStdString(join({channelNames_.begin() + chosen.channels->begin,
                                                               channelNames_.begin() + chosen.channels->end},
                                                              ", "));
            channels_.remark->setText(
                fontMetrics().elidedText(names, Qt::ElideMiddle, fontMetrics().averageCharWidth() * 44));
        }
        setTextOrHide(*warnings_, join(forecast.warnings, "\n"));
        showError(forecast.obstacle);
        goButton().setEnabled(forecast.obstacle.empty());
        copy_->setEnabled(forecast.obstacle.empty());
        copy_->setText("&Copy as command");
    }

    void copyCommand() {
        try {
            QGuiApplication::clipboard()->setText(
                QString::fromStdString(shellCommand(document_, choices(), usualShell())));
            copy_->setText("Copied");
        } catch (const Error& error) {
            showError(inAppTerms(error));
        }
    }

    /// Whether the user has yet to agree to lose what is there. If so, it asks and then tries again.
    bool asksToReplace(const ExportItem& item) {
        const std::filesystem::path& path = item.request.path;
        const auto agree = [this, path] {
            agreedToReplace_.insert(path);
            accept();
        };
        if (item.request.overwrite) {
            return false;
        }
        if (QFile::exists(toText(path))) {
            confirmReplacing(*this, path, agree);
            return true;
        }
        if (discardsUnfinishedExport(*item.node, item.request)) {
            confirm(*this,
                    QString("An export to “%1” with other steps or inputs is unfinished. Replace it, and "
                            "lose what it has done?")
                        .arg(toText(path.filename())),
                    "Replace", agree);
            return true;
        }
        return false;
    }

    bool apply() override {
        const ExportChoices chosen = choices();
        if (const QString typed = toText(typedPath(file_->text(), proposal_.parent_path()));
            QFileInfo(typed).isDir() && !formatOfName(formats(), typed)) {
            throw UsageError("that is a folder; add a name for the file");
        }
        if (exporter_.exportObstacle().empty()) {
            if (const ExportPlan plan = planExport(document_, chosen); std::ranges::any_of(
                    plan.items, [this](const ExportItem& item) { return asksToReplace(item); })) {
                return false;
            }
        }
        exporter_.queueExport(chosen);
        rememberFormat();
        return true;
    }

    const Document& document_;
    Exporter& exporter_;
    const ExportForecaster& forecaster_;
    std::filesystem::path proposal_;
    std::set<std::filesystem::path> agreedToReplace_;
    std::vector<std::string> channelNames_;
    QLineEdit* file_ = new QLineEdit;
    QComboBox* region_ = makeChoices();
    RangeFields channels_;
    RangeFields times_;
    FurtherResults* further_ = nullptr;
    QPushButton* copy_ = makeButton("&Copy as command", [this] { copyCommand(); });
    QLabel* size_ = makeParagraph();
    QLabel* time_ = makeParagraph();
    QLabel* warnings_ = makeParagraph({}, Tone::Warning);
};

}  // namespace

void showExport(QWidget& parent, const Document& document, Exporter& exporter,
                const ExportForecaster& forecaster, WindowMemory& memory, ExportRegion region) {
    (new ExportDialog(parent, document, exporter, forecaster, memory, region))->open();
}

}  // namespace voxkiln
