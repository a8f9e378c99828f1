#include "gui/dialogs/properties_dialog.h"

#include <QCheckBox>
#include <QComboBox>
#include <QLineEdit>
#include <QPushButton>
#include <algorithm>
#include <cmath>

#include <QScopeGuard>
#include <QTabWidget>
#include "core/base/files.h"
#include "core/base/text.h"
#include "core/formats/web.h"
#include "gui/dialogs/axes_form.h"
#include "gui/dialogs/channel_properties.h"
#include "gui/dialogs/form_dialog.h"
#include "gui/model/document/document.h"
#include "gui/model/support/app_terms.h"
#include "gui/model/support/numbers.h"
#include "gui/panels/widgets.h"

namespace voxkiln {
namespace {

class PropertiesDialog : public FormDialog {
public:
    PropertiesDialog(QWidget& parent, Document& document)
        : FormDialog(parent, "Stack Properties"),
          document_(document),
          stack_(document.source()->info()),
          draft_(stack_, document.openOptions().properties) {
        const Source& source = *document.source();
        auto* path = new QLineEdit(QString::fromStdString(pathToUtf8(withoutSecrets(document.path()))));
        path->setReadOnly(true);
        path->setFocusPolicy(Qt::ClickFocus);
        addRow("File", path);
        addRow("Holds", makeParagraph(QString::fromStdString(describeVolume(stack_))));
        addSeries(source.origin().seriesNames);
        addSpaceAndTime();
        addChannels();
        endTabs();
        if (const std::vector<std::string> notices = source.notices(); !notices.empty()) {
            addWide(makeParagraph(asSentence(join(notices, "\n")), Tone::Warning));
        }
        addWide(makeParagraph(
            "Corrections hold for the views, the steps and exports. The file is not changed.", Tone::Quiet));

        QPushButton* reset = makeButton("As in the file", [this] {
            document_.correct({});
            reject();
        });
        reset->setToolTip("Drop all corrections.");
        reset->setEnabled(hasCorrections(document.openOptions()));
        addSideButton(reset);
        connect(&document, &Document::sourceChanged, this, &QDialog::reject);
    }

private:
    using AxisFields = std::array<QLineEdit*, 3>;

    void addSeries(const std::vector<std::string>& names) {
        if (names.size() < 2) {
            return;
        }
        series_ = makeChoices();
        for (const std::string& name : names) {
            series_->addItem(QString("%1: ").arg(series_->count()) + QString::fromStdString(name));
        }
        series_->setCurrentIndex(document_.openOptions().series);
        addRow("&Series", series_, "The file holds several stacks. Each opens with its own properties.");
        connect(series_, &QComboBox::currentIndexChanged, this,
                [this] { tabs().setEnabled(!seriesChanged()); });
    }

    void addSpaceAndTime() {
        startTab("Space and &time");
        if (!namedPlaneAxes(*document_.source()).empty()) {
            axes_ = new AxesForm(document_.source(), document_.openOptions());
            connect(axes_, &AxesForm::edited, this, [this] {
                channels_->setEnabled(keeps('C'));
                channelsChange_->setHidden(keeps('C'));
            });
            addRow("&Axes", axes_);
        }
        sizes_ = addAxisFields("&Voxel size (µm)", "%1 (µm)", "Leave a size empty if it is unknown.");
        for (const Axis axis : kAxes) {
            sizes_[axis]->setText(
                stack_.spacing[axis] ? QString::fromStdString(formatNumber(*stack_.spacing[axis], 6)) : "");
            if (stack_.isPlacedWithoutUnit) {
                sizes_[axis]->setPlaceholderText(
                    QString::fromStdString(formatNumber(stack_.placement.steps()[axis], 6) + ", in no unit"));
            }
        }
        for (const Property& property : stackProperties()) {
            if (property.name == "origin") {
                addOrigin(property);
            } else if (property.name == "recorded") {
                addRecordedRegion(property);
            } else if (!property.isPerChannel) {
                addRow(QString::fromStdString(property.label), makeField(property), property.help.c_str());
            }
        }
    }

    void addChannels() {
        startTab(stack_.shape.c > 1 ? "&Channels and optics" : "&Content and optics");
        channels_ =
            new ChannelProperties(stack_, [this](const Property& property) { return makeField(property); });
        addWide(channels_);
        addWide(channelsChange_);
        channelsChange_->hide();
    }

    /// `fieldName` has a place for the axis.
    AxisFields addAxisFields(const QString& name, const QString& fieldName, const QString& help) {
        auto* part = new QWidget;
        QHBoxLayout* row = makeRow({});
        part->setLayout(row);
        AxisFields fields{};
        for (const Axis axis : kAxes) {
            const QString letter = QString::fromStdString(axisName(axis));
            fields[axis] = new QLineEdit;
            fields[axis]->setAccessibleName(fieldName.arg(letter));
            fields[axis]->setPlaceholderText("unknown");
            row->addWidget(makeLabel(letter, Tone::Quiet));
            row->addWidget(fields[axis]);
        }
        part->setFocusProxy(fields.front());
        addRow(name, part, help);
        return fields;
    }

    void addOrigin(const Property& property) {
        originProperty_ = &property;
        origin_ = addAxisFields(
            QString::fromStdString(property.label) + (stack_.isPlacedWithoutUnit ? "" : " (µm)"), "Origin %1",
            "Where the centre of the first voxel lies, on the microscope's stage for example.");
        const std::vector<std::string> parts = split(draft_.text(property).value_or(""), ',');
        for (std::size_t axis = 0; parts.size() == kAxes.size() && axis < parts.size(); ++axis) {
            origin_.at(axis)->setText(QString::fromStdString(parts[axis]));
        }
    }

    void addRecordedRegion(const Property& property) {
        const QString name = QString::fromStdString(property.label);
        if (stack_.recorded.isAll()) {
            addRow(name, makeLabel("All voxels"), "No part of this stack is mere filling.");
            return;
        }
        const long percent = std::clamp(std::lround(100 * recordedShare(stack_)), 1L, 99L);
        auto* all = new QCheckBox("Count all as &data");
        all->setToolTip(plainToolTip(property.help));
        addRow(name, {makeLabel(QString("About %1% of the voxels").arg(percent)), nullptr, all},
               "The others only fill the stack's box, as the gaps in a mosaic do. Steps leave them out of "
               "what they measure.");
        recordedProperty_ = &property;
        countsAll_ = all;
    }

    PropertyField* makeField(const Property& property) {
        auto* field = new PropertyField(property, draft_);
        connect(field, &PropertyField::edited, this, [this] {
            try {
                commitFields();
                showError({});
            } catch (const Error& error) {
                showError(inAppTerms(error));
            }
        });
        return fields_.emplace_back(field);
    }

    /// One field may change what others show, and does so even if a later one is refused.
    void commitFields() {
        const auto refresh = qScopeGuard([this] { std::ranges::for_each(fields_, &PropertyField::refresh); });
        std::ranges::for_each(fields_, &PropertyField::commit);
    }

    bool seriesChanged() const {
        return series_ != nullptr && series_->currentIndex() != document_.openOptions().series;
    }

    bool keeps(char axis) const { return axes_ == nullptr || axes_->keeps(axis); }

    Spacing typedSpacing() const {
        Spacing spacing = stack_.spacing;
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

    /// Empty if all three fields are.
    std::string typedOrigin() const {
        std::vector<std::string> parts;
        bool isKnown = false;
        for (const QLineEdit* field : origin_) {
            const QString text = field->text().trimmed().replace(',', '.');
            parts.push_back(text.isEmpty() ? "0" : text.toStdString());
            isKnown = isKnown || !text.isEmpty();
        }
        return isKnown ? join(parts, ",") : "";
    }

    Properties typedProperties() {
        commitFields();
        PropertyDraft draft = draft_;
        if (std::ranges::any_of(origin_, &QLineEdit::isModified)) {
            draft.set(*originProperty_, {}, typedOrigin());
        }
        if (countsAll_ != nullptr && countsAll_->isChecked()) {
            draft.set(*recordedProperty_, {}, recordedProperty_->choices.front());
        }
        return draft.corrections(keeps('C'));
    }

    bool apply() override {
        if (seriesChanged()) {
            document_.openSeries(series_->currentIndex());
            return true;
        }
        const OpenOptions& present = document_.openOptions();
        OpenOptions options = present;
        if (axes_ != nullptr) {
            axes_->applyTo(options);
        }
        Spacing spacing = typedSpacing();
        const bool spacingChanged = spacing != stack_.spacing;
        if (options.axes != present.axes && !keeps('Z') && spacing[kZ] == stack_.spacing[kZ]) {
            spacing[kZ].reset();  // it was the step of an axis that is no longer depth
        }
        if (spacingChanged || options.spacing) {
            options.spacing = spacing;
        }
        options.properties = typedProperties();
        if (spacingChanged || options.axes != present.axes || options.pages != present.pages ||
            options.properties != present.properties) {
            document_.correct(options);
        }
        return true;
    }

    Document& document_;
    VolumeInfo stack_;
    PropertyDraft draft_;
    QComboBox* series_ = nullptr;
    AxesForm* axes_ = nullptr;
    AxisFields sizes_{};
    const Property* originProperty_ = nullptr;
    AxisFields origin_{};
    const Property* recordedProperty_ = nullptr;
    QCheckBox* countsAll_ = nullptr;
    std::vector<PropertyField*> fields_;
    QWidget* channels_ = nullptr;
    QLabel* channelsChange_ = makeParagraph(
        "The new axes give other channels. Press OK, and come back to describe them.", Tone::Warning);
};

}  // namespace

void showStackProperties(QWidget& parent, Document& document) {
    (new PropertiesDialog(parent, document))->open();
}

}  // namespace voxkiln
