#pragma once

#include "gui/view/slice_images.h"
#include "gui/view/viewport.h"

namespace voxkiln {

/// One plane of the stack with its voxels unblended, and the preview in place inside the crop. How it paints
/// is in slice_view_paint.cpp, and how it answers the mouse and the keys in slice_view_input.cpp.
class SliceView : public Viewport {
    Q_OBJECT

public:
    SliceView(const ViewModels& models, Axis normal);

    /// What is written over the picture: the plane's name first.
    QStringList notices() const;
    QImage screenshot() override;

signals:
    /// The position and values under the pointer; empty when it is outside the stack.
    void readOutChanged(const QString& text);

private:
    /// What a drag moves, if it is neither the crop nor the camera.
    enum class Held { Nothing, Split, Crosshair, ProfileStart, ProfileEnd, ProfileLine, Tool };

    QSizeF sceneSize() const override;
    bool leads() const override;
    Camera homeCamera() const override;
    void cameraChanged() override;
    std::optional<Grip> gripAt(const QPointF& position) const override;
    void cropDragBegins() override;
    void dragScene(const QPointF& pixels) override { pan(pixels); }
    void clickAt(const QPointF& position) override;

    void paintEvent(QPaintEvent* event) override;
    void mousePressEvent(QMouseEvent* event) override;
    void mouseMoveEvent(QMouseEvent* event) override;
    void mouseReleaseEvent(QMouseEvent* event) override;
    void mouseDoubleClickEvent(QMouseEvent* event) override;
    void leaveEvent(QEvent* event) override;
    void wheelEvent(QWheelEvent* event) override;
    void keyPressEvent(QKeyEvent* event) override;

    Display& display() const;
    QString planeName() const;
    Axis rowAxis() const { return rowAxisOf(normal_); }
    Axis columnAxis() const { return columnAxisOf(normal_); }
    QRectF rectangleOf(const Box3& box) const;
    QPointF crosshairPosition() const;
    /// The slice that is drawn, which lags behind the slider while a plane is being read.
    std::int64_t shownSlice() const;
    bool isSliceInCrop() const;
    /// The part of the crop that shows the result.
    QRectF afterRectangle() const;
    /// The divider between before and after, if there is one.
    std::optional<QLineF> splitLine() const;
    std::optional<QLineF> profileLine() const;

    /// Takes the newest picture and preview.
    void refresh();
    void followOptions();
    void keepCrosshairInSight();
    /// In a large stack the crop is a speck, in which no filter could be judged.
    void revealFirstPreview();

    void paint(QPainter& painter, bool isScreenshot);
    void drawResult(QPainter& painter);
    void drawLayers(QPainter& painter, int copy);
    void drawLayerNames(QPainter& painter) const;
    void drawCrop(QPainter& painter, bool withHandles) const;
    void drawCrosshair(QPainter& painter) const;
    void drawProfile(QPainter& painter) const;
    void drawComparison(QPainter& painter, bool withHandle) const;
    QString afterText() const;

    bool usesTool() const { return models().tools.worksIn(normal_); }
    Held heldAt(const QPointF& position) const;
    void dragHeld(const QPointF& position);
    /// The voxel nearest to `position` in the stack.
    Vector3 voxelAt(const QPointF& position) const;
    void step(Axis axis, std::int64_t voxels);
    QString readOut() const;

    const Axis normal_;
    SlicePair pair_;
    SliceImages images_;
    bool showsStandIn_ = false;
    ViewOptions options_;  ///< those that have been acted on
    std::optional<QPointF> pointer_;
    bool hasPreviewed_ = false;
    Held held_ = Held::Nothing;
    Vector3 heldVoxel_{};
    int wheelRemainder_ = 0;
};

}  // namespace voxkiln
