#include "gui/dialogs/figure_dialog.h"

#include <QCheckBox>
#include <QComboBox>
#include <QDir>
#include <QLineEdit>
#include <QPushButton>
#include <QSpinBox>

#include "core/base/text.h"
#include "core/jobs/render/figure_layout.h"
#include "gui/dialogs/file_dialogs.h"
#include "gui/dialogs/form_dialog.h"
#include "gui/model/jobs/exporter.h"
#include "gui/model/jobs/figure_plan.h"
#include "gui/model/support/app_terms.h"
#include "gui/panels/widgets.h"

namespace voxkiln {
namespace {

constexpr QSize kSketchRoom(560, 250);

std::vector<FileFormat> formatsOfFigure(bool isMovie) {
    if (isMovie) {
        return {{"MP4", {".mp4"}}, {"GIF", {".gif"}}};
    }
    return {{"PNG image", {".png"}}};
}

class FigureDialog : public FormDialog {
public:
    FigureDialog(QWidget& parent, const FigureModels& models, bool isMovie)
        : FormDialog(parent, isMovie ? "Export Movie" : "Export Figure", "Export"),
          models_(models),
          isMovie_(isMovie),
          formats_(formatsOfFigure(isMovie)),
          proposal_(proposedFile(models.document, isMovie ? "-movie" : "-figure")),
          sketcher_(models.devices) {
        sketch_->setObjectName("sketch");
        sketch_->setAlignment(Qt::AlignCenter);
        sketch_->setMinimumSize(kSketchRoom);
        addWide(sketch_);
        addFileRow();
        addViewRows();
        addSizeRow();
        connect(&sketcher_, &FigureSketcher::sketched, this, &FigureDialog::showSketch);
        connect(&sketcher_, &FigureSketcher::failed, this, [this](const QString& message) {
            sketch_->clear();
            showError(message.toStdString());
        });
        connect(&models.document, &Document::sourceChanged, this, &QDialog::reject);
        connect(&models.previewer, &Previewer::changed, this, [this] {
            if (!models_.previewer.busy() && models_.display.options().playing == Playing::Nothing) {
                redraw();
            }
        });
        redraw();
    }

private:
    QString extension() const {
        return QString::fromStdString(formats_.at(format_->currentIndex()).extensions.front());
    }

    void addFileRow() {
        for (const FileFormat& format : formats_) {
            format_->addItem(QString::fromStdString(format.name));
        }
        format_->setAccessibleName("Format");
        file_->setText(QDir::toNativeSeparators(toText(proposal_)) + extension());
        const auto follow = [this] {
            format_->setCurrentIndex(formatOfName(formats_, file_->text()).value_or(NamedFormat()).index);
        };
        QPushButton* browse = makeButton("&Browse…", [this, follow] {
            chooseDestination(*this, "Export To", formats_, choices().path,
                              [this, follow](const std::filesystem::path& path) {
                                  file_->setText(QDir::toNativeSeparators(toText(path)));
                                  follow();
                              });
        });
        addRow("&File", {file_, format_, browse});
        format_->setVisible(formats_.size() > 1);
        connect(file_, &QLineEdit::textEdited, this, follow);
        connect(format_, &QComboBox::activated, this, [this] {
            const QString name = file_->text();
            file_->setText(name.chopped(formatOfName(formats_, name).value_or(NamedFormat()).ending.size()) +
                           extension());
        });
    }

    void addViewRows() {
        const Shape& shape = picturedNode(*models_.document.shownNode()).info.shape;
        const bool isDeep = shape.space[models_.display.normal()] > 1;
        const bool hasTime = shape.t > 1;
        const auto offer = [&](bool applies, const QString& name, FigureView view) {
            if (applies) {
                view_->addItem(name + (isMovie_ && view != FigureView::Turning ? ", through time" : ""),
                               static_cast<int>(view));
            }
        };
        offer(isDeep && (hasTime || !isMovie_), "Maximum projection", FigureView::Projection);
        offer(hasTime || !isMovie_, "This slice", FigureView::Slice);
        offer(isMovie_ && (isDeep || !hasTime), "The stack turning in 3D", FigureView::Turning);
        region_->setAccessibleName("Region");
        addRow("&Show", {view_, region_}, "The channels, colours and layers are those of the views.");
        if (models_.display.shownChannels().size() > 1) {
            addRow("&Layout", montage_);
        } else {
            montage_->setParent(this);
            montage_->hide();
        }
        scaleBar_->setChecked(true);
        clock_->setChecked(isMovie_ && hasTime);
        addRow("Captions", {scaleBar_, names_, clock_, nullptr});
        clock_->setVisible(hasTime);
        connect(montage_, &QCheckBox::clicked, names_, &QCheckBox::setChecked);
        for (QComboBox* box : {view_, region_}) {
            connect(box, &QComboBox::activated, this, &FigureDialog::redraw);
        }
        for (QCheckBox* box : {montage_, scaleBar_, names_, clock_}) {
            connect(box, &QCheckBox::clicked, this, &FigureDialog::redraw);
        }
    }

    void addSizeRow() {
        constexpr int kUsualMovie = 1080;
        constexpr int kUsualFigure = 2000;
        size_->setRange(64, kLongestPictureSide);
        size_->setValue(isMovie_ ? kUsualMovie : kUsualFigure);
        size_->setSuffix(" pixels");
        size_->setSingleStep(100);
        size_->setKeyboardTracking(false);
        addRow("Longer si&de", {size_, remark_, nullptr});
        speed_->setRange(1, static_cast<int>(kFramesPerSecondLimits.high));
        speed_->setValue(models_.display.options().framesPerSecond);
        speed_->setSuffix(" frames a second");
        if (isMovie_) {
            addRow("S&peed", {speed_, nullptr});
        } else {
            speed_->setParent(this);
            speed_->hide();
        }
        for (QSpinBox* box : {size_, speed_}) {
            connect(box, &QSpinBox::valueChanged, this, &FigureDialog::describe);
        }
    }

    FigureChoices choices() const {
        const QString typed = toText(typedPath(file_->text(), proposal_.parent_path()));
        const std::filesystem::path path =
            toPath(lacksExtension(formats_, typed) ? typed + extension() : typed);
        const auto view = static_cast<FigureView>(view_->currentData().toInt());
        return {.path = path,
                .mayReplace = path == agreedToReplace_,
                .isMovie = isMovie_,
                .view = view,
                .region = static_cast<ExportRegion>(region_->currentIndex()),
                .size = size_->value(),
                .framesPerSecond = static_cast<double>(speed_->value()),
                .montage = montage_->isChecked(),
                .scaleBar = scaleBar_->isChecked(),
                .clock = clock_->isChecked(),
                .names = names_->isChecked()};
    }

    FigurePlan plan() const {
        return planFigure(models_.document, models_.display, models_.previewer, choices());
    }

    /// Returns the size of the picture. It is empty if that cannot be made.
    QSize describe() {
        constexpr double kPixelsOfAMillimetre = 300 / 25.4;
        try {
            const FigurePlan planned = plan();
            const FigureLayout layout(planned.request.design);
            const auto frames = static_cast<double>(planned.request.design.frames());
            remark_->setText(
                QString("%1 × %2, ").arg(layout.width).arg(layout.height) +
                (isMovie_ ? QString("%1 frames in %2 s").arg(frames).arg(frames / speed_->value(), 0, 'f', 1)
                          : QString("%1 mm wide at 300 dpi")
                                .arg(std::lround(static_cast<double>(layout.width) / kPixelsOfAMillimetre))));
            showError({});
            return {static_cast<int>(layout.width), static_cast<int>(layout.height)};
        } catch (const Error& error) {
            showError(inAppTerms(error));
            return {};
        }
    }

    void redraw() {
        const QSize size = describe().scaled(kSketchRoom * devicePixelRatioF(), Qt::KeepAspectRatio);
        sketch_->setText(size.isEmpty() ? "" : "Drawing…");
        if (!size.isEmpty()) {
            const FigurePlan planned = plan();
            const std::int64_t last = planned.request.design.times.size() - 1;
            sketcher_.sketch(planned, std::min(models_.display.frame().t, last),
                             std::max(size.width(), size.height()));
        }
    }

    void showSketch(const std::vector<std::uint32_t>& pixels, int width) {
        QImage image(width, static_cast<int>(std::ssize(pixels) / width), QImage::Format_RGB32);
        std::ranges::copy(pixels, reinterpret_cast<std::uint32_t*>(image.bits()));
        image.setDevicePixelRatio(devicePixelRatioF());
        sketch_->setPixmap(QPixmap::fromImage(image));
    }

    bool apply() override {
        const FigureChoices chosen = choices();
        if (!formatOfName(formats_, toText(chosen.path))) {
            throw UsageError(isMovie_ ? "end the name in .mp4 or .gif" : "end the name in .png");
        }
        if (!chosen.mayReplace && QFile::exists(toText(chosen.path))) {
            confirmReplacing(*this, chosen.path, [this, chosen] {
                agreedToReplace_ = chosen.path;
                accept();
            });
            return false;
        }
        models_.exporter.queueFigure(plan());
        return true;
    }

    FigureModels models_;
    bool isMovie_;
    std::vector<FileFormat> formats_;
    std::filesystem::path proposal_;
    std::filesystem::path agreedToReplace_;
    QLabel* sketch_ = makeLabel({}, Tone::Quiet);
    QLineEdit* file_ = new QLineEdit;
    QComboBox* format_ = new QComboBox;
    QComboBox* view_ = makeChoices();
    QComboBox* region_ = makeChoices({"Whole stack", "Only the crop"});
    QCheckBox* montage_ = new QCheckBox("&Montage: each channel alone, and then all together");
    QCheckBox* scaleBar_ = new QCheckBox("Scale bar");
    QCheckBox* names_ = new QCheckBox("Channel names");
    QCheckBox* clock_ = new QCheckBox("Clock");
    QSpinBox* size_ = new QSpinBox;
    QSpinBox* speed_ = new QSpinBox;
    QLabel* remark_ = makeLabel({}, Tone::Quiet);
    FigureSketcher sketcher_;
};

}  // namespace

void showFigureExport(QWidget& parent, const FigureModels& models, bool isMovie) {
    (new FigureDialog(parent, models, isMovie))->open();
}

}  // namespace voxkiln
