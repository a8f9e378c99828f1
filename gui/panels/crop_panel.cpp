#include "gui/panels/crop_panel.h"

#include <QPushButton>
#include <QSpinBox>

#include "gui/model/document/document.h"
#include "gui/panels/widgets.h"

namespace voxkiln {

CropPanel::CropPanel(Document& document) : document_(document) {
    setProperty("card", true);
    const auto stackSize = [&document] { return document.source()->info().shape.space; };
    QPushButton* whole =
        makeButton("Whole stack", [&document, stackSize] { document.setCrop(Box3::of(stackSize())); });
    QPushButton* reset = makeButton("Reset", [&document] { document.resetCrop(); });
    whole->setToolTip("Preview the whole stack, which is slower");
    reset->setToolTip("The middle of the stack, at a size that previews at once on this device");
    QLabel* heading = makeLabel("Crop", Tone::Heading);
    heading->setToolTip("The part of the stack that is previewed, in voxels. A smaller crop updates faster.");

    auto* grid = new QGridLayout(this);
    grid->setVerticalSpacing(3);
    grid->addLayout(makeRow({heading, nullptr, whole, reset}), 0, 0, 1, 4);
    grid->addWidget(makeLabel("Start"), 2, 0);
    grid->addWidget(makeLabel("Size"), 3, 0);
    const auto addField = [&](const std::string& name, int row, int column) {
        auto* field = new QSpinBox;
        field->setAccessibleName(QString::fromStdString(name));
        field->setToolTip(QString::fromStdString(name + ", in voxels"));
        field->setKeyboardTracking(false);
        connect(field, &QSpinBox::valueChanged, this, &CropPanel::apply);
        grid->addWidget(field, row, column);
        return field;
    };
    for (const Axis axis : kAxes) {
        const int column = axis + 1;
        grid->addWidget(makeLabel(QString::fromStdString(axisName(axis)), Tone::Quiet), 1, column,
                        Qt::AlignCenter);
        grid->setColumnStretch(column, 1);
        starts_[axis] = addField("Crop start " + axisName(axis), 2, column);
        sizes_[axis] = addField("Crop size " + axisName(axis), 3, column);
    }
    connect(&document, &Document::cropChanged, this, &CropPanel::refresh);
}

void CropPanel::apply() {
    Box3 crop;
    for (const Axis axis : kAxes) {
        const std::int64_t length = document_.source()->info().shape.space[axis];
        const std::int64_t start = starts_[axis]->value();
        crop[axis] = {start, start + sizes_[axis]->value()};
        // The number that was typed holds, and the other gives way.
        if (start != document_.crop()[axis].begin) {
            crop[axis].end = std::min(crop[axis].end, length);
        }
    }
    document_.setCrop(crop);
}

void CropPanel::refresh() {
    const auto present = [](QSpinBox* field, std::int64_t lowest, std::int64_t value, std::int64_t highest) {
        const QSignalBlocker notAnEdit(field);
        field->setRange(static_cast<int>(lowest), static_cast<int>(highest));
        field->setValue(static_cast<int>(value));
    };
    for (const Axis axis : kAxes) {
        const std::int64_t length = document_.source()->info().shape.space[axis];
        const Range& range = document_.crop()[axis];
        present(starts_[axis], 0, range.begin, length - 1);
        present(sizes_[axis], 1, range.size(), length);
    }
}

}  // namespace voxkiln
