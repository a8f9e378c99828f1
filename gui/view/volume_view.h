#pragma once

#include <memory>
#include <vector>

#include "gui/view/viewport.h"

namespace voxkiln {

class VolumeCanvas;
struct Preview;

/// The 3D view: a clear sheet over a VolumeCanvas, on which the crop is drawn and dragged. Keeping the two
/// apart lets the crop move without the volume being rendered again.
class VolumeView : public Viewport {
public:
    /// Covers `canvas`, which owns it.
    VolumeView(const ViewModels& models, VolumeCanvas& canvas);

    /// What is written over the picture, such as that it is reduced.
    QStringList notices() const;
    QImage screenshot() override;

private:
    struct Handle {
        QPointF position;
        Grip grip;
    };

    Camera homeCamera() const override;
    void cameraChanged() override;
    std::optional<Grip> gripAt(const QPointF& position) const override;
    void dragScene(const QPointF& pixels) override;
    /// Selects the spot or the object that is seen there.
    void clickAt(const QPointF& position) override;

    void paintEvent(QPaintEvent* event) override;
    void keyPressEvent(QKeyEvent* event) override;
    void wheelEvent(QWheelEvent* event) override;

    const PictureReader& reader() const;
    /// The preview that is drawn in place of the crop, if there is one.
    const Preview* shownPreview() const;
    void showScene();
    /// In the source's voxels, at any depth.
    Box3 boxInSight() const;
    /// The crop of a large stack is a speck, so clipping to it brings it close.
    void followClipping();
    /// One in the middle that moves the crop, then one on each face that is not seen head-on.
    std::vector<Handle> handles() const;
    void drawBox(QPainter& painter, const Box3& box, const QPen& pen) const;
    void drawScale(QPainter& painter) const;

    VolumeCanvas& canvas_;
    bool drawsObjects_ = false;
    bool isClipped_ = false;
    bool hasZoomedToClip_ = false;
};

}  // namespace voxkiln
