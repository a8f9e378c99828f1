#include "gui/view/volume_canvas.h"

#include <QElapsedTimer>
#include <QOffscreenSurface>
#include <QOpenGLContext>
#include <QPainter>
#include <algorithm>
#include <cmath>
#include "gui/model/support/app_terms.h"

namespace voxkiln {

struct VolumeCanvas::Drawn {
    QImage image;
    VolumeRenderer::Shot shot;
    QString problem;
    int textureLimit = 0;  ///< 0 if there is no renderer
    bool inSoftware = false;
    double fullFrameMilliseconds = 0;  ///< 0 if this frame does not tell
};

void VolumeCanvas::requestSurfaceFormat() {
    QSurfaceFormat format;
    format.setRenderableType(QSurfaceFormat::OpenGL);
    format.setVersion(3, 2);
    format.setProfile(QSurfaceFormat::CoreProfile);
    format.setDepthBufferSize(24);
    format.setSamples(0);
    QSurfaceFormat::setDefaultFormat(format);
}

bool VolumeCanvas::isSupported() {
    QOpenGLContext probe;
    return probe.create() && !probe.isOpenGLES() && probe.format().version() >= std::pair(3, 2);
}

VolumeCanvas::VolumeCanvas(QRgb background) : background_(background) {
    constexpr int kMillisecondsOfRest = 200;
    setAttribute(Qt::WA_OpaquePaintEvent);
    rest_.setSingleShot(true);
    rest_.setInterval(kMillisecondsOfRest);
    connect(&rest_, &QTimer::timeout, this, [this] {
        isDragged_ = false;
        isGivingWay_ = false;
        isDue_ = isDue_ || needsRefining_;
        drawIfDue();
    });
    // A shader compiler runs on it, and needs more than some systems' default.
    thread_.setStackSize(8U << 20);
    onThread_.moveToThread(&thread_);
    connect(&thread_, &QThread::finished, &onThread_, [this] { renderer_.reset(); });
}

VolumeCanvas::~VolumeCanvas() {
    thread_.quit();
    thread_.wait();
}

void VolumeCanvas::setScene(const VolumeScene& scene) {
    if (!std::exchange(scene_, scene).looksLike(scene)) {
        requestFrame(rest_.isActive());
    }
}

void VolumeCanvas::setCamera(const Camera& camera) {
    camera_ = camera;
    isGivingWay_ = false;
    requestFrame(true);
    update();
}

void VolumeCanvas::giveWay() {
    if (inSoftware_) {
        isGivingWay_ = true;
        rest_.start();
    }
}

void VolumeCanvas::resizeEvent(QResizeEvent* /*event*/) {
    requestFrame(true);
}

void VolumeCanvas::showEvent(QShowEvent* /*event*/) {
    drawIfDue();
}

void VolumeCanvas::requestFrame(bool isPartOfDrag) {
    if (scene_.channels.empty()) {
        frame_ = {};
        problem_.clear();
        isDue_ = false;
        update();
        return;
    }
    isDue_ = true;
    isDragged_ = isDragged_ || isPartOfDrag;
    rest_.start();
    drawIfDue();
}

void VolumeCanvas::drawIfDue() {
    constexpr double kSmoothMilliseconds = 35;
    constexpr double kCoarsest = 6;
    if (!isDue_ || isDrawing_ || isGivingWay_ || !isVisible() || scene_.channels.empty()) {
        isDue_ = isDue_ && !scene_.channels.empty();
        return;
    }
    if (!surface_) {
        surface_ = std::make_unique<QOffscreenSurface>();
        surface_->create();
        thread_.start();
    }
    // Fewer rays across, fewer down, and fewer samples along each.
    const double wanted = std::cbrt(fullFrameMilliseconds_ / kSmoothMilliseconds);
    const double coarseness = isDragged_ ? std::clamp(wanted, inSoftware_ ? 1.5 : 1, kCoarsest) : 1;
    needsRefining_ = coarseness > 1;
    isDue_ = false;
    isDrawing_ = true;
    const VolumeRenderer::Shot shot{camera_, size(), devicePixelRatioF()};
    QMetaObject::invokeMethod(&onThread_, [this, scene = scene_, shot, coarseness] {
        QMetaObject::invokeMethod(this, [this, drawn = draw(scene, shot, coarseness)] { present(drawn); });
    });
}

VolumeCanvas::Drawn VolumeCanvas::draw(const VolumeScene& scene, VolumeRenderer::Shot shot,
                                       double coarseness) {
    // Without a graphics card, a ray for every pixel of a large window would take many seconds.
    constexpr double kMostRaysInSoftware = 400'000;
    Drawn drawn;
    try {
        const bool isFirst = !renderer_;
        if (isFirst) {
            renderer_ = std::make_unique<VolumeRenderer>(*surface_, background_);
        }
        drawn.textureLimit = renderer_->textureLimit();
        drawn.inSoftware = renderer_->isInSoftware();
        if (drawn.inSoftware) {
            shot.raysPerPixel = std::min(
                shot.raysPerPixel, std::sqrt(kMostRaysInSoftware / shot.size.width() / shot.size.height()));
        }
        shot.raysPerPixel /= coarseness;
        shot.rayStride = coarseness;
        renderer_->load(scene);
        QElapsedTimer clock;
        clock.start();
        drawn.image = renderer_->draw(shot);
        drawn.shot = shot;
        drawn.fullFrameMilliseconds = coarseness == 1 && !isFirst ? static_cast<double>(clock.elapsed()) : 0;
    } catch (const std::bad_alloc&) {
        drawn.problem = "there is not enough RAM";
    } catch (const std::exception& error) {
        drawn.problem = QString::fromStdString(inAppTerms(error));
    }
    return drawn;
}

void VolumeCanvas::present(const Drawn& drawn) {
    isDrawing_ = false;
    inSoftware_ = drawn.inSoftware;
    if (drawn.fullFrameMilliseconds > 0) {
        fullFrameMilliseconds_ = drawn.fullFrameMilliseconds;
    }
    if (!scene_.channels.empty()) {
        frame_ = drawn.image;
        shotOfFrame_ = drawn.shot;
        problem_ = drawn.problem;
    }
    if (drawn.textureLimit > 0) {
        emit textureLimitFound(drawn.textureLimit);
    }
    update();
    emit frameShown(frame_.size());
    drawIfDue();
}

void VolumeCanvas::paint(QPainter& painter) const {
    painter.fillRect(rect(), QColor(background_));
    if (frame_.isNull()) {
        return;
    }
    // Until the next frame comes, the last one follows a pan or a zoom.
    QRectF place({}, shotOfFrame_.size * (camera_.pixelsPerUnit / shotOfFrame_.camera.pixelsPerUnit));
    place.moveCenter(QRectF(rect()).center() + camera_.project(shotOfFrame_.camera.centre));
    painter.setRenderHint(QPainter::SmoothPixmapTransform);
    painter.drawImage(place, frame_);
}

void VolumeCanvas::paintEvent(QPaintEvent* /*event*/) {
    QPainter painter(this);
    paint(painter);
}

QImage VolumeCanvas::image() const {
    QImage shown(size() * devicePixelRatioF(), QImage::Format_RGB32);
    shown.setDevicePixelRatio(devicePixelRatioF());
    QPainter painter(&shown);
    paint(painter);
    painter.end();
    return shown;
}

}  // namespace voxkiln
