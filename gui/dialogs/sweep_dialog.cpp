#include "gui/dialogs/sweep_dialog.h"

#include <QFormLayout>
#include <QLineEdit>
#include <QPushButton>
#include <QSlider>

#include "gui/dialogs/file_dialogs.h"
#include "gui/model/support/app_terms.h"
#include "gui/panels/contact_sheet.h"
#include "gui/panels/sweep_axis_row.h"
#include "gui/panels/widgets.h"

namespace voxkiln {
namespace {

std::pair<std::string, Tone> sweepStatus(const ParameterSweep& sweep) {
    const std::vector<SweepTile>& tiles = sweep.tiles();
    const std::string count = std::to_string(sweep.finishedTiles()) + " of " + std::to_string(tiles.size());
    if (!sweep.problem().empty()) {
        return {"Could not sweep: " + sweep.problem(), Tone::Error};
    }
    if (sweep.busy() || sweep.finishedTiles() < tiles.size()) {
        return {(sweep.busy() ? "Computing: " : "Stopped: ") + count + " tiles are done.", Tone::Quiet};
    }
    for (const SweepTile& tile : tiles) {
        if (!tile.whyNoLikeness.empty()) {
            return {"Could not compare: " + tile.whyNoLikeness, Tone::Error};
        }
        if (tile.likeness && !tile.likeness->ssim) {
            return {"SSIM needs a crop of 1, or at least 7, voxels along each axis.", Tone::Warning};
        }
    }
    return {"Click a tile to use its values. Double-click to use them and close.", Tone::Quiet};
}

}  // namespace

SweepDialog::SweepDialog(QWidget& parent, const StepModels& models, std::size_t step)
    : QDialog(parent.window()),
      models_(models),
      sweep_(models.sweep),
      first_(new SweepAxisRow(models, "First setting", false, [this] { restart(); })),
      second_(new SweepAxisRow(models, "Second setting", true, [this] { restart(); })),
      reference_(new QLineEdit),
      sheet_(new ContactSheet(models.document, models.display, sweep_)),
      status_(makeParagraph()),
      stop_(makeButton({}, [this] { sweep_.busy() ? sweep_.cancel() : restart(); })) {
    setWindowTitle("Parameter Sweep");
    setAttribute(Qt::WA_DeleteOnClose);
    stop_->setObjectName("stop");
    auto* column = new QVBoxLayout(this);
    auto* form = new QFormLayout;
    column->addLayout(form);
    form->addRow("Vary", first_);
    form->addRow("and", second_);
    form->addRow("Compare with", makeReferenceRow());
    column->addWidget(sheet_, 1);
    column->addLayout(makeSliceRow());
    QHBoxLayout* buttons = makeRow({status_, stop_, makeButton("Close", [this] { accept(); })});
    buttons->setStretch(0, 1);
    column->addLayout(buttons);

    connect(sheet_, &ContactSheet::settled, this, &QDialog::accept);
    connect(&sweep_, &ParameterSweep::stateChanged, this, &SweepDialog::refreshStatus);
    connect(&sweep_, &ParameterSweep::tileFinished, this, &SweepDialog::refreshStatus);
    connect(this, &QDialog::finished, this, [this] {
        hasClosed_ = true;
        sweep_.close();
    });
    // Tiles of another stack or crop would mislead.
    connect(&models.document, &Document::cropChanged, this, &QDialog::reject);
    resize(parent.window()->size() * 0.94);
    first_->startAt(step);
    restart();
    sheet_->setFocus();
}

QLayout* SweepDialog::makeReferenceRow() {
    reference_->setAccessibleName("Reference");
    reference_->setPlaceholderText("optional: a stack with the true result, for SSIM and PSNR");
    reference_->setToolTip(
        "It must be as large as the result. The selected channel is compared, inside the crop.");
    reference_->setClearButtonEnabled(true);
    connect(reference_, &QLineEdit::textEdited, this, [this](const QString& text) {
        if (text.isEmpty()) {
            restart();
        }
    });
    connect(reference_, &QLineEdit::editingFinished, this, [this] {
        if (reference_->isModified()) {
            reference_->setModified(false);
            restart();
        }
    });
    return makeRow({reference_, makeButton("File…", [this] {
                        chooseFileToOpen(*this, "Choose a Reference", readableFormats(),
                                         models_.document.path(), [this](const std::filesystem::path& file) {
                                             reference_->setText(toText(file));
                                             restart();
                                         });
                    })});
}

QLayout* SweepDialog::makeSliceRow() {
    const Axis normal = models_.display.normal();
    const Range planes = models_.document.crop()[normal];
    auto* slider = new QSlider(Qt::Horizontal);
    QLabel* name = makeLabel();
    name->setMinimumWidth(fontMetrics().averageCharWidth() * 8);
    slider->setAccessibleName("Plane");
    slider->setToolTip("The plane of the crop that the tiles show");
    slider->setRange(static_cast<int>(planes.begin), static_cast<int>(planes.end - 1));
    slider->setValue(static_cast<int>(models_.display.slice()));
    const auto showSlice = [this, name, normal](int slice) {
        name->setText(QString("%1 = %2").arg(QString::fromStdString(axisName(normal))).arg(slice));
        sheet_->showSlice(slice);
    };
    connect(slider, &QSlider::valueChanged, this, showSlice);
    showSlice(slider->value());
    if (planes.size() == 1) {
        name->hide();
        slider->hide();
    }
    return makeRow({name, slider});
}

void SweepDialog::restart() {
    // A field reports its text when the closing dialog takes the focus from it.
    if (hasClosed_) {
        return;
    }
    badInput_.clear();
    try {
        std::vector<SweepAxis> axes;
        for (const SweepAxisRow* row : {first_, second_}) {
            if (std::optional<SweepAxis> axis = row->axis()) {
                axes.push_back(std::move(*axis));
            }
        }
        const QString reference = reference_->text().trimmed();
        const std::filesystem::path folder = models_.document.path().parent_path();
        sweep_.start(axes, reference.isEmpty() ? std::filesystem::path() : typedPath(reference, folder));
    } catch (const UsageError& error) {
        badInput_ = inAppTerms(error);
        sweep_.clear();
    }
}

void SweepDialog::refreshStatus() {
    const auto [text, tone] =
        badInput_.empty() ? sweepStatus(sweep_) : std::pair{"Could not sweep: " + badInput_, Tone::Error};
    status_->setText(asSentence(text));
    setTone(*status_, tone);
    stop_->setText(sweep_.busy() ? "Stop" : "Run Again");
}

}  // namespace voxkiln
