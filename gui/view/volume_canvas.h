#pragma once

#include <QImage>
#include <QThread>
#include <QTimer>
#include <QWidget>
#include <memory>

#include "gui/view/volume_renderer.h"

namespace voxkiln {

/// Shows what a VolumeRenderer draws on a thread of its own, so that neither a slow frame nor a shader being
/// compiled holds up the window. The newest scene and camera win.
class VolumeCanvas : public QWidget {
    Q_OBJECT

public:
    /// Call before the QApplication is made.
    static void requestSurfaceFormat();
    static bool isSupported();

    explicit VolumeCanvas(QRgb background);
    ~VolumeCanvas() override;

    /// Costs nothing if the scene looks the same as before.
    void setScene(const VolumeScene& scene);
    void setCamera(const Camera& camera);
    /// Whether the picture is in low quality for now, to keep up with a drag, or is about to be replaced.
    bool isCoarse() const { return isDrawing_ || rest_.isActive() || (isDue_ && isVisible()); }
    /// Without a graphics card, waits for a moment of rest before the next frame, which would otherwise take
    /// the processor from the filters in the middle of a drag.
    void giveWay();
    /// Known once the first frame has come.
    bool isInSoftware() const { return inSoftware_; }
    /// The picture as it is shown, in the screen's pixels.
    QImage image() const;
    const QString& problem() const { return problem_; }

signals:
    void textureLimitFound(int voxels);
    /// With the size of the frame in rays.
    void frameShown(const QSize& rays);

private:
    struct Drawn;

    void paintEvent(QPaintEvent* event) override;
    void resizeEvent(QResizeEvent* event) override;
    void showEvent(QShowEvent* event) override;

    void paint(QPainter& painter) const;
    void requestFrame(bool isPartOfDrag);
    void drawIfDue();
    /// Runs on the thread.
    Drawn draw(const VolumeScene& scene, VolumeRenderer::Shot shot, double coarseness);
    void present(const Drawn& drawn);

    const QRgb background_;
    VolumeScene scene_;
    Camera camera_;
    QImage frame_;
    VolumeRenderer::Shot shotOfFrame_;
    QString problem_;
    bool inSoftware_ = false;
    double fullFrameMilliseconds_ = 0;
    bool isDue_ = false;
    bool isDrawing_ = false;
    bool isDragged_ = false;
    bool isGivingWay_ = false;
    bool needsRefining_ = false;
    QTimer rest_;

    std::unique_ptr<QOffscreenSurface> surface_;
    std::unique_ptr<VolumeRenderer> renderer_;  ///< only the thread touches it
    QObject onThread_;
    QThread thread_;
};

}  // namespace voxkiln
