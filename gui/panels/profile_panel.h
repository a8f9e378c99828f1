#pragma once

#include <QFrame>

#include "gui/model/preview/slice_pair.h"

class QLabel;
class QSpinBox;

namespace voxkiln {

class Display;
class Pictures;
class Previewer;
class ChartView;

/// The selected channel's values along the profile line, before and after the steps. Hidden without a line.
class ProfilePanel : public QFrame {
public:
    explicit ProfilePanel(Display& display, const Pictures& pictures, const Previewer& previewer);

private:
    void refresh();
    void plot(Profile profile);
    void pointAt(std::optional<double> distance);
    void refreshCaption();
    void copyValues() const;

    Display& display_;
    const Pictures& pictures_;
    const Previewer& previewer_;
    Profile profile_;
    QLabel* caption_;
    QSpinBox* width_;
    ChartView* plot_;
    QString hint_;
};

}  // namespace voxkiln
