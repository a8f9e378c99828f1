#include "gui/panels/contrast_panel.h"

#include <QComboBox>
#include <QLineEdit>
#include <QRadioButton>
#include <QToolButton>

#include "core/base/text.h"
#include "core/ops/render/colour_map.h"
#include "gui/model/document/document.h"
#include "gui/model/document/layer_opener.h"
#include "gui/model/layers/display.h"
#include "gui/model/support/numbers.h"
#include "gui/panels/channel_list.h"
#include "gui/panels/histogram_view.h"
#include "gui/panels/link_button.h"
#include "gui/panels/number_slider.h"
#include "gui/panels/widgets.h"

namespace voxkiln {

ContrastPanel::ContrastPanel(const Document& document, Display& display, LayerOpener& layerOpener)
    : document_(document),
      display_(display),
      colourMap_(new QComboBox),
      low_(makeEndField(false)),
      high_(makeEndField(true)),
      controls_(new QWidget),
      ofLabels_(
          makeParagraph("This channel holds labels, so each object has a colour of its own.", Tone::Quiet)) {
    setProperty("card", true);
    colourMap_->setAccessibleName("Colour map");
    colourMap_->setToolTip("Colour map of the selected channel");
    colourMap_->setMaxVisibleItems(20);
    for (const auto& [name, label] : ColourMap::choices()) {
        colourMap_->addItem(QString::fromStdString(label), QString::fromStdString(name));
    }
    connect(colourMap_, &QComboBox::activated, this,
            [this, &display] { display.setColourMap(colourMap_->currentData().toString().toStdString()); });

    const auto makeFitButton = [&](const QString& text, const QString& toolTip, AutoContrast follows) {
        auto* button = new QRadioButton(text);
        button->setAccessibleName("Auto contrast: " + text.toLower());
        button->setToolTip(toolTip);
        // Neither is on once the user has set the contrast.
        button->setAutoExclusive(false);
        connect(button, &QRadioButton::clicked, this,
                [&display, follows] { display.setAutoContrast(follows); });
        return button;
    };
    fitStack_ = makeFitButton("Stack", "Fit the contrast once to the whole stack at this time point",
                              AutoContrast::Stack);
    fitPlane_ = makeFitButton("Plane", "Fit the contrast to each slice as it is shown", AutoContrast::Plane);
    gamma_ = new NumberSlider([&display](const std::string& text) {
        display.setGamma(text.empty() ? 1 : parseTypedNumber(text).value_or(0));
    });
    gamma_->setAccessibleName("Gamma");
    gamma_->setToolTip("From 0.1 to 10. Below 1 it brightens dim voxels. Double-click to reset.");
    gamma_->setRange({0.2, 2.5}, 0.05);

    QLabel* heading = makeLabel("Contrast", Tone::Heading);
    heading->setToolTip("How the selected channel is drawn. It never changes a voxel.");
    QToolButton* reset = makeIconButton("reset", "Show all values, with gamma 1", [this] { resetLook(); });
    auto* histogram = new HistogramView(display);
    setFocusProxy(histogram);

    auto* column = new QVBoxLayout(this);
    column->setSpacing(4);
    column->addLayout(makeRow({heading, nullptr, colourMap_, reset}));
    column->addWidget(new ChannelList(document, display));
    column->addWidget(makeLayerRow(layerOpener));
    auto* controls = new QVBoxLayout(controls_);
    controls->setContentsMargins({});
    controls->setSpacing(4);
    controls->addWidget(histogram);
    controls->addLayout(makeRow({low_, nullptr, makeLabel("Auto:"), fitStack_, fitPlane_, nullptr, high_}));
    controls->addLayout(makeRow({makeLabel("Gamma"), gamma_}));
    column->addWidget(controls_);
    column->addWidget(ofLabels_);
    connect(&display, &Display::lookChanged, this, &ContrastPanel::refresh);
}

QWidget* ContrastPanel::makeLayerRow(LayerOpener& layerOpener) {
    const auto selected = [this] { return display_.layerOf(display_.frame().c).value_or(0); };
    QToolButton* close =
        makeLinkButton("Close this layer", {}, [this, selected] { display_.removeLayer(selected()); });
    QToolButton* asLabels = makeLinkButton(
        "Show as labels", "For labels from another program, whose file does not say what it holds",
        [this, selected, &layerOpener] {
            StackReference labels = display_.layers()[selected()].reference;
            labels.options.properties["content"] = "labels";
            display_.removeLayer(selected());
            layerOpener.open({labels});
        });
    auto* row = new QWidget;
    row->setLayout(makeRow({close, nullptr, asLabels}));
    row->hide();
    connect(&display_, &Display::lookChanged, row, [this, row, asLabels] {
        const std::optional<std::size_t> layer = display_.layerOf(display_.frame().c);
        row->setVisible(layer.has_value());
        asLabels->setVisible(layer && isInteger(display_.layers()[*layer].source->info().dtype) &&
                             display_.contentOf(display_.frame().c) == Content::Intensity);
    });
    return row;
}

QLineEdit* ContrastPanel::makeEndField(bool isHigh) {
    auto* field = new QLineEdit;
    field->setAccessibleName(isHigh ? "Max" : "Min");
    field->setToolTip(isHigh ? "The value that is drawn brightest" : "The value that is drawn darkest");
    field->setFixedWidth(fontMetrics().horizontalAdvance("000000000"));
    field->setAlignment(isHigh ? Qt::AlignRight : Qt::AlignLeft);
    connect(field, &QLineEdit::editingFinished, this, [this, field, isHigh] {
        if (field->isModified()) {
            field->setModified(false);
            setEnd(isHigh, field->text().trimmed().toStdString());
        }
    });
    return field;
}

void ContrastPanel::setEnd(bool isHigh, const std::string& text) {
    const ChannelLook look = display_.look(display_.frame().c);
    const std::optional<double> value =
        text.empty() ? (isHigh ? look.range.high : look.range.low) : parseTypedNumber(text);
    if (!value) {
        refresh();
        return;
    }
    // One end pushes the other along, so that the two never cross.
    const double gap = roundNumberBelow((look.range.high - look.range.low) / 100);
    Interval contrast = look.contrast;
    if (isHigh) {
        contrast = {*value > contrast.low ? contrast.low : *value - gap, *value};
    } else {
        contrast = {*value, *value < contrast.high ? contrast.high : *value + gap};
    }
    display_.setContrast(contrast);
}

void ContrastPanel::resetLook() {
    display_.setContrast(display_.look(display_.frame().c).range);
    display_.setGamma(1);
}

void ContrastPanel::refresh() {
    const VolumeInfo& stack = document_.source()->info();
    const ChannelLook look = display_.look(display_.frame().c);
    controls_->setHidden(look.coloursObjects);
    colourMap_->setEnabled(!look.coloursObjects);
    ofLabels_->setVisible(look.coloursObjects);
    const int digits = isInteger(stack.dtype) ? 10 : 5;
    updateField(*low_, formatNumber(look.contrast.low, digits));
    updateField(*high_, formatNumber(look.contrast.high, digits));
    gamma_->setText(formatNumber(look.gamma));
    fitStack_->setChecked(look.autoContrast == AutoContrast::Stack);
    fitPlane_->setChecked(look.autoContrast == AutoContrast::Plane);

    while (colourMap_->count() > std::ssize(ColourMap::choices())) {
        colourMap_->removeItem(colourMap_->count() - 1);
    }
    const QString ofFile = QString::fromStdString(display_.usualColourMap(display_.frame().c));
    const QString inUse = QString::fromStdString(look.colourMap);
    for (const QString& name : {ofFile, inUse}) {
        if (colourMap_->findData(name) < 0) {
            colourMap_->addItem(name == ofFile ? "The file's colour" : name, name);
        }
    }
    colourMap_->setCurrentIndex(colourMap_->findData(inUse));
}

}  // namespace voxkiln
