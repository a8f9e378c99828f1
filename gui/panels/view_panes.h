#pragma once

#include <QWidget>
#include <array>

#include "core/volume/box.h"
#include "gui/view/view_models.h"

class QSlider;

namespace voxkiln {

class OpacityEditor;
class SliceView;
class VolumeView;

/// XY with XZ below it and YZ beside it. They share one centre and one zoom, so their crosshairs line up.
class SliceGrid : public QWidget {
public:
    explicit SliceGrid(const ViewModels& models);

    SliceView& view(Axis normal) const { return *views_[normal]; }

private:
    void resizeEvent(QResizeEvent* event) override;
    void arrange();

    ViewModels models_;
    std::array<SliceView*, 3> views_{};
};

/// The 3D view, with the choice of what it shows and how. Needs VolumeCanvas::isSupported.
class VolumePane : public QWidget {
public:
    explicit VolumePane(const ViewModels& models);

    VolumeView& view() const { return *view_; }

private:
    void refresh();

    ViewModels models_;
    VolumeView* view_;
    QSlider* attenuation_;
    QWidget* attenuationRow_;
    OpacityEditor* opacity_;
};

}  // namespace voxkiln
