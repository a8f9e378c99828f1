#pragma once

#include <QWidget>

#include "gui/model/tools/tools.h"

class QCheckBox;
class QLabel;
class QSpinBox;
class QToolButton;

namespace voxkiln {

QSpinBox* makeBrushWidthBox(Tools& tools);
/// It stays down while its tool is in use.
QToolButton* makeToolButton(const QString& name, const QString& help, const std::function<void()>& onClick);

/// The tools that apply to what is shown. It is hidden while none does.
class ToolRow : public QWidget {
public:
    explicit ToolRow(Tools& tools);

private:
    void refresh();

    Tools& tools_;
    QLabel* heading_;
    std::map<Tool, QToolButton*> buttons_;
    QSpinBox* brushWidth_;
    QCheckBox* throughPlanes_;
};

}  // namespace voxkiln
