#include "gui/panels/tool_row.h"

#include <QCheckBox>
#include <QSpinBox>
#include <QToolButton>

#include "gui/panels/widgets.h"

namespace voxkiln {

QSpinBox* makeBrushWidthBox(Tools& tools) {
    auto* box = new QSpinBox;
    box->setAccessibleName("Brush width");
    box->setToolTip("The width of the brush, in pixels of the stack");
    box->setRange(1, Tools::kWidestBrush);
    box->setSingleStep(2);
    box->setSuffix(" px");
    box->setKeyboardTracking(false);
    box->setValue(tools.brushWidth());
    QObject::connect(box, &QSpinBox::valueChanged, &tools, &Tools::setBrushWidth);
    QObject::connect(&tools, &Tools::changed, box, [box, &tools] { box->setValue(tools.brushWidth()); });
    return box;
}

QToolButton* makeToolButton(const QString& name, const QString& help, const std::function<void()>& onClick) {
    auto* button = new QToolButton;
    button->setText(name);
    button->setToolTip(help + ". Click it again, or press Esc, to put the tool away.");
    button->setCheckable(true);
    button->setProperty("tool", true);
    QObject::connect(button, &QToolButton::clicked, button, onClick);
    return button;
}

ToolRow::ToolRow(Tools& tools)
    : tools_(tools),
      heading_(makeLabel({}, Tone::Heading)),
      brushWidth_(makeBrushWidthBox(tools)),
      throughPlanes_(new QCheckBox) {
    setObjectName("tools");
    QHBoxLayout* row = makeRow({heading_});
    row->setSpacing(4);
    for (const auto& [tool, name, help] :
         {std::tuple(Tool::Delete, "Delete", "Remove an object that should not count"),
          {Tool::Merge, "Merge", "Join two objects that are one"},
          {Tool::Split, "Split", "Cut an object that is two"},
          {Tool::Paint, "Paint", "Enlarge an object, or add one that was missed"},
          {Tool::Erase, "Erase", "Take voxels away from objects"},
          {Tool::Box, "Box", "Measure the intensity in a rectangle"},
          {Tool::Ellipse, "Ellipse", "Measure the intensity in an ellipse"},
          {Tool::Polygon, "Polygon", "Measure the intensity in any outline"}}) {
        buttons_[tool] = makeToolButton(
            name, help, [&tools, own = tool] { tools.choose(tools.tool() == own ? Tool::None : own); });
        row->addWidget(buttons_[tool]);
    }
    throughPlanes_->setAccessibleName("Through planes");
    row->addStretch(1);
    row->addWidget(brushWidth_);
    row->addWidget(throughPlanes_);
    setLayout(row);
    setFixedHeight(brushWidth_->sizeHint().height());
    connect(throughPlanes_, &QCheckBox::clicked, &tools, &Tools::setReachesThroughPlanes);
    connect(&tools, &Tools::changed, this, &ToolRow::refresh);
    refresh();
}

void ToolRow::refresh() {
    const bool hasRegions = tools_.applies(Tool::Box);
    const bool corrects = !hasRegions && tools_.applies(Tool::Delete);
    heading_->setText(corrects ? "Correct" : "Draw a region");
    for (const auto& [tool, button] : buttons_) {
        button->setVisible(tool < Tool::Box ? corrects : hasRegions);
        button->setChecked(tool == tools_.tool());
    }
    brushWidth_->setVisible(tools_.hasBrush());
    throughPlanes_->setText(tools_.hasBrush() ? "3D brush" : "All planes");
    throughPlanes_->setToolTip("Without it, only the slice that is shown counts");
    throughPlanes_->setChecked(tools_.reachesThroughPlanes());
    throughPlanes_->setVisible(tools_.hasPlanes() && (tools_.hasBrush() || tools_.drawsRegions()));
    setVisible(corrects || hasRegions);
}

}  // namespace voxkiln
