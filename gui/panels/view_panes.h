#pragma once

#include <QWidget>
#include <array>

#include "core/volume/box.h"

class QSlider;

namespace voxkiln {

class OpacityEditor;
class SliceView;
class VolumeView;
class Workspace;

/// XY with XZ below it and YZ beside it. They share one centre and one zoom, so their crosshairs line up.
class SliceGrid : public QWidget {
public:
    explicit SliceGrid(Workspace& workspace);

    SliceView& view(Axis normal) const { return *views_[normal]; }

private:
    void resizeEvent(QResizeEvent* event) override;
    void arrange();

    Workspace& workspace_;
    std::array<SliceView*, 3> views_{};
};

/// The 3D view, with the choice of what it shows and how. Needs VolumeCanvas::isSupported.
class VolumePane : public QWidget {
public:
    explicit VolumePane(Workspace& workspace);

    VolumeView& view() const { return *view_; }

private:
    void refresh();

    Workspace& workspace_;
    VolumeView* view_;
    QSlider* attenuation_;
    QWidget* attenuationRow_;
    OpacityEditor* opacity_;
};

}  // namespace voxkiln
