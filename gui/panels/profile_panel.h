#pragma once

#include <QFrame>

#include "gui/model/preview/slice_pair.h"

class QLabel;

namespace voxkiln {

class ProfilePlot;
class Workspace;

/// The selected channel's values along the profile line, before and after the steps. Hidden without a line.
class ProfilePanel : public QFrame {
public:
    explicit ProfilePanel(Workspace& workspace);

private:
    void refresh();
    void copyValues() const;

    Workspace& workspace_;
    Profile profile_;
    QLabel* caption_;
    ProfilePlot* plot_;
};

}  // namespace voxkiln
