#pragma once

#include <QWidget>
#include <optional>

#include "core/volume/volume.h"
#include "gui/model/document/crop.h"
#include "gui/view/camera.h"
#include "gui/view/view_models.h"

class QSinglePointEvent;

namespace voxkiln {

class PictureReader;

/// What the slice views and the 3D view share: a camera on the stack, panning, zooming and dragging the crop.
class Viewport : public QWidget {
    Q_OBJECT

public:
    static constexpr QRgb kBackground = 0xff121417;
    static constexpr double kZoomStep = 1.25;

    /// Fits the whole stack into the view, and keeps it fitted until the user moves the camera.
    void resetView();
    void zoomToCrop();
    void zoomBy(double factor, const QPointF& fixedPosition);
    /// Gives the finest voxels one of the screen's pixels each.
    void zoomToActualSize();
    /// Takes over another view's centre and zoom, and keeps its own direction.
    void follow(const Viewport& leader);
    /// Where a point, given in the source's voxel indices, appears in the widget.
    QPointF positionOf(const Vector3& index) const;
    QPointF middle() const;
    /// For the source's voxels along x.
    double pixelsPerVoxel() const { return camera_.pixelsPerUnit * stack().placement.steps()[kX]; }
    /// The point of `box` at these parts of its sides, where 0 and 1 are its outer faces.
    static Vector3 pointIn(const Box3& box, const Vector3& parts);
    /// The picture with a scale bar and without what is there to be dragged, in the screen's pixels.
    virtual QImage screenshot() = 0;

signals:
    /// Not emitted by follow.
    void cameraMoved();
    /// The user has clicked or tabbed into the view.
    void activated();

protected:
    static constexpr QRgb kCropColour = 0xffffc53d;
    /// How close to a line or handle the pointer must be to take hold of it.
    static constexpr double kReach = 7;

    explicit Viewport(const ViewModels& models);

    const ViewModels& models() const { return models_; }
    /// Needs an open stack.
    const VolumeInfo& stack() const;
    const Camera& camera() const { return camera_; }
    void moveCamera(const Camera& camera);
    /// Moves the camera along one axis of space, without ending the fit.
    void centreOn(const Vector3& index, Axis axis);
    /// As resetView, but the camera keeps its direction.
    void fitStack();
    /// After sceneSize has changed.
    void refit();
    /// The source's voxel indices, with fractions, of what lies under `position` at the camera's depth.
    Vector3 indexAt(const QPointF& position) const;
    /// Where the pointer is in the scene. A drag stays in the copy of the scene in which it began.
    QPointF positionInScene(const QSinglePointEvent& event);
    void pan(const QPointF& pixels);
    bool isFitted() const { return fitted_; }
    /// Whether Space is held, which makes every drag a pan.
    bool isPanning() const { return isSpaceHeld_; }
    void drawFocus(QPainter& painter) const;
    /// What to tell the user about a picture that is slow to come or has failed; else empty.
    static QString statusOf(const PictureReader& reader);

    /// The part of the widget that one copy of the scene takes. Copies lie side by side.
    virtual QSizeF sceneSize() const { return size(); }
    /// Whether this view sets the zoom, rather than following another.
    virtual bool leads() const { return true; }
    /// The camera's directions after resetView.
    virtual Camera homeCamera() const = 0;
    virtual void cameraChanged() = 0;
    /// What a press at `position` takes hold of.
    virtual std::optional<Grip> gripAt(const QPointF& position) const = 0;
    virtual void cropDragBegins() {}
    /// A drag with the left button that holds nothing.
    virtual void dragScene(const QPointF& pixels) = 0;
    /// A press and release of the left button in one place.
    virtual void clickAt(const QPointF& /*position*/) {}

    void mousePressEvent(QMouseEvent* event) override;
    void mouseMoveEvent(QMouseEvent* event) override;
    void mouseReleaseEvent(QMouseEvent* event) override;
    void keyPressEvent(QKeyEvent* event) override;
    void keyReleaseEvent(QKeyEvent* event) override;
    void focusInEvent(QFocusEvent* event) override;
    void focusOutEvent(QFocusEvent* event) override;
    void resizeEvent(QResizeEvent* event) override;

private:
    struct Drag {
        QPointF start;
        std::optional<Grip> grip;
        bool pans = false;
        bool hasMoved = false;
        Box3 crop;  ///< as it was at the start
    };

    void fill(const Box3& box, double partOfView);
    void announceCamera();
    void dragCrop(const Drag& drag, const QPointF& position);
    void keepCrosshairInCrop();
    /// How far one voxel along `axis` reaches on the screen.
    QPointF screenStep(Axis axis) const;
    Qt::CursorShape cursorFor(const std::optional<Grip>& grip) const;

    ViewModels models_;
    Camera camera_;
    bool fitted_ = true;
    bool isSpaceHeld_ = false;
    std::optional<Drag> drag_;
    QPointF lastPosition_;
    double copyOffset_ = 0;
};

}  // namespace voxkiln
