#include "gui/panels/tool_row.h"

#include <QCheckBox>
#include <QSpinBox>
#include <QToolButton>

#include "gui/panels/widgets.h"

namespace voxkiln {

ToolRow::ToolRow(Tools& tools)
    : tools_(tools),
      heading_(makeLabel({}, Tone::Heading)),
      brushWidth_(new QSpinBox),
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
        auto* button = buttons_[tool] = new QToolButton;
        button->setText(name);
        button->setToolTip(help + QString(". Click it again, or press Esc, to put the tool away."));
        button->setCheckable(true);
        button->setProperty("tool", true);
        connect(button, &QToolButton::clicked, this,
                [&tools, own = tool] { tools.choose(tools.tool() == own ? Tool::None : own); });
        row->addWidget(button);
    }
    brushWidth_->setAccessibleName("Brush width");
    brushWidth_->setToolTip("The width of the brush, in pixels of the stack");
    brushWidth_->setRange(1, Tools::kWidestBrush);
    brushWidth_->setSingleStep(2);
    brushWidth_->setSuffix(" px");
    brushWidth_->setKeyboardTracking(false);
    throughPlanes_->setAccessibleName("Through planes");
    row->addStretch(1);
    row->addWidget(brushWidth_);
    row->addWidget(throughPlanes_);
    setLayout(row);
    setFixedHeight(brushWidth_->sizeHint().height());
    connect(brushWidth_, &QSpinBox::valueChanged, &tools, &Tools::setBrushWidth);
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
    brushWidth_->setValue(tools_.brushWidth());
    brushWidth_->setVisible(tools_.hasBrush());
    throughPlanes_->setText(tools_.hasBrush() ? "3D brush" : "All planes");
    throughPlanes_->setToolTip("Without it, only the slice that is shown counts");
    throughPlanes_->setChecked(tools_.reachesThroughPlanes());
    throughPlanes_->setVisible(tools_.hasBrush() || tools_.drawsRegions());
    setVisible(corrects || hasRegions);
}

}  // namespace voxkiln
