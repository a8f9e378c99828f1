#include "gui/dialogs/properties_dialog.h"

#include <QComboBox>
#include <QLineEdit>
#include <QPushButton>

#include "core/base/files.h"
#include "core/base/text.h"
#include "gui/dialogs/form_dialog.h"
#include "gui/model/document/document.h"
#include "gui/model/document/stack_properties.h"
#include "gui/model/support/numbers.h"
#include "gui/panels/widgets.h"

namespace voxkiln {
namespace {

/// In the order of the choices.
constexpr std::string_view kOfferedAxes = "ZTC";

class PropertiesDialog : public FormDialog {
public:
    PropertiesDialog(QWidget& parent, Document& document)
        : FormDialog(parent, "Stack Properties"), document_(document) {
        const Source& source = *document.source();
        auto* path = new QLineEdit(QString::fromStdString(pathToUtf8(document.path())));
        path->setReadOnly(true);
        path->setFocusPolicy(Qt::ClickFocus);
        addRow("File", path);
        addRow("Holds", makeParagraph(QString::fromStdString(describeVolume(source.info()))));
        addSeries(source.origin().seriesNames);
        addAxes(source);
        addVoxelSize(source.info().spacing);
        if (const std::vector<std::string> notices = source.notices(); !notices.empty()) {
            addWide(makeParagraph(asSentence(join(notices, "\n")), Tone::Warning));
        }
        addWide(makeParagraph(
            "Corrections hold for the views, for lengths in µm and in exports. The file is not changed.",
            Tone::Quiet));

        QPushButton* reset = makeButton("As in the file", [this] {
            document_.reopen({.series = document_.openOptions().series});
            reject();
        });
        reset->setToolTip("Drop the corrections to the axes and the voxel size.");
        reset->setEnabled(!document.openOptions().axes.empty() || document.openOptions().spacing);
        addSideButton(reset);
        connect(&document, &Document::sourceChanged, this, &QDialog::reject);
    }

private:
    void addSeries(const std::vector<std::string>& names) {
        if (names.size() < 2) {
            return;
        }
        series_ = makeChoices();
        for (const std::string& name : names) {
            series_->addItem(QString("%1: ").arg(series_->count()) + QString::fromStdString(name));
        }
        series_->setCurrentIndex(document_.openOptions().series);
        addRow("&Series", series_,
               "The file holds several stacks. Each opens with its own axes and voxel size.");
        connect(series_, &QComboBox::currentIndexChanged, this, [this] {
            for (QWidget* field : sizes_) {
                field->setEnabled(!seriesChanged());
            }
            for (const auto& [letter, field] : axes_) {
                field->setEnabled(!seriesChanged());
            }
        });
    }

    void addAxes(const Source& source) {
        for (const auto& [letter, length] : namedPlaneAxes(source)) {
            if (axes_.empty()) {
                addHeading("What each axis is, slowest first");
            }
            axes_[letter] = makeChoices({"Depth (z)", "Time points", "Channels"},
                                        static_cast<int>(kOfferedAxes.find(letter)));
            axes_[letter]->setObjectName(QString("axis ") + letter);
            addRow(QString("Length %1").arg(length), axes_[letter],
                   "Filters work across depth, and never across time points or channels.");
        }
    }

    void addVoxelSize(const Spacing& spacing) {
        addHeading("Voxel size");
        for (const Axis axis : kAxes) {
            sizes_[axis] =
                new QLineEdit(spacing[axis] ? QString::fromStdString(formatNumber(*spacing[axis], 6)) : "");
            sizes_[axis]->setPlaceholderText("unknown");
            addRow(QString::fromStdString("&" + axisName(axis) + " (µm)"), sizes_[axis],
                   "Leave it empty if it is unknown.");
        }
    }

    bool seriesChanged() const {
        return series_ != nullptr && series_->currentIndex() != document_.openOptions().series;
    }

    Spacing typedSpacing() const {
        Spacing spacing = document_.source()->info().spacing;
        for (const Axis axis : kAxes) {
            // The text is rounded, so it is read back only if it was edited.
            if (!sizes_[axis]->isModified()) {
                continue;
            }
            const std::string text = sizes_[axis]->text().trimmed().toStdString();
            spacing[axis] = parseTypedNumber(text);
            if (!text.empty() && spacing[axis].value_or(0) <= 0) {
                throw UsageError("the size along " + axisName(axis) + " must be a number above 0, not " +
                                 quote(text) + ".");
            }
        }
        return spacing;
    }

    bool apply() override {
        if (seriesChanged()) {
            document_.reopen({.series = series_->currentIndex()});
            return true;
        }
        const Source& source = *document_.source();
        OpenOptions options = document_.openOptions();
        std::map<char, char> names;
        for (const auto& [letter, field] : axes_) {
            names[letter] = kOfferedAxes.at(field->currentIndex());
        }
        const std::string axes = renamedAxes(source, names);
        const bool axesChanged = axes != source.origin().axes;
        if (axesChanged) {
            options.axes = axes;
        }
        Spacing spacing = typedSpacing();
        const bool spacingChanged = spacing != source.info().spacing;
        if (names.contains('Z') && names.at('Z') != 'Z' && spacing[kZ] == source.info().spacing[kZ]) {
            spacing[kZ].reset();  // it was the step of an axis that is no longer depth
        }
        if (spacingChanged || options.spacing) {
            options.spacing = spacing;
        }
        if (axesChanged || spacingChanged) {
            document_.reopen(options);
        }
        return true;
    }

    Document& document_;
    QComboBox* series_ = nullptr;
    std::map<char, QComboBox*> axes_;  ///< by their present letters
    std::array<QLineEdit*, 3> sizes_{};
};

}  // namespace

void showStackProperties(QWidget& parent, Document& document) {
    (new PropertiesDialog(parent, document))->open();
}

}  // namespace voxkiln
