#include "gui/view/volume_view.h"

#include <QBoxLayout>
#include <QMouseEvent>
#include <algorithm>
#include <cmath>
#include <functional>

#include "core/volume/finest_spacing.h"
#include "gui/model/preview/slice_pair.h"
#include "gui/view/annotations.h"
#include "gui/view/table_marks.h"
#include "gui/view/tool_marks.h"
#include "gui/view/volume_canvas.h"

namespace voxkiln {
namespace {

/// What is left of a convex polygon where a linear function is not negative.
std::vector<Vector3> cutWhereNegative(const std::vector<Vector3>& corners,
                                      const std::function<double(const Vector3&)>& height) {
    std::vector<Vector3> left;
    for (std::size_t index = 0; index < corners.size(); ++index) {
        const Vector3& from = corners[index];
        const Vector3& to = corners[(index + 1) % corners.size()];
        if (height(from) >= 0) {
            left.push_back(from);
        }
        if ((height(from) >= 0) != (height(to) >= 0)) {
            const double part = height(from) / (height(from) - height(to));
            std::ranges::transform(from, to, left.emplace_back().begin(),
                                   [part](double one, double other) { return std::lerp(one, other, part); });
        }
    }
    return left;
}

}  // namespace

VolumeView::VolumeView(const ViewModels& models, VolumeCanvas& canvas) : Viewport(models), canvas_(canvas) {
    setAccessibleName("3D view");
    auto* cover = new QVBoxLayout(&canvas);
    cover->setContentsMargins({});
    cover->addWidget(this);
    Pictures& pictures = models.pictures;
    for (const PictureReader* source : {&pictures.stackVolume, &pictures.closeVolume}) {
        connect(source, &PictureReader::pictureChanged, this, &VolumeView::showScene);
        connect(source, &PictureReader::progressed, this, qOverload<>(&QWidget::update));
    }
    connect(&models.display, &Display::lookChanged, this, &VolumeView::showScene);
    connect(&models.display, &Display::optionsChanged, this, &VolumeView::showScene);
    connect(&models.display, &Display::optionsChanged, this, &VolumeView::followClipping);
    connect(&models.previewer, &Previewer::changed, this, [this, &previewer = models.previewer] {
        if (previewer.preview() && this->models().display.options().playing != Playing::Time) {
            canvas_.giveWay();
        }
        showScene();
    });
    connect(&models.tableLink, &TableLink::changed, this, &VolumeView::showScene);
    connect(&canvas, &VolumeCanvas::textureLimitFound, &pictures, &Pictures::setTextureLimit);
    connect(&canvas, &VolumeCanvas::frameShown, this, qOverload<>(&QWidget::update));
}

const PictureReader& VolumeView::reader() const {
    return models().pictures.volumeInSight();
}

const Preview* VolumeView::shownPreview() const {
    const auto& picture = reader().picture();
    const auto& preview = models().previewer.preview();
    const bool fits = picture && preview && !preview->isUnfiltered &&
                      preview->frame.t == picture->request.time &&
                      !intersection(picture->request.box, preview->crop).empty();
    return fits && models().display.options().volumeShowsResult ? preview.get() : nullptr;
}

void VolumeView::showScene() {
    const Display& display = models().display;
    const ViewOptions& options = display.options();
    const Preview* preview = shownPreview();
    update();
    // While time plays, each frame would otherwise flash up unfiltered.
    if (options.playing == Playing::Time && options.volumeShowsResult && !preview &&
        (models().previewer.busy() || reader().busy())) {
        return;
    }
    VolumeScene scene{.rendering = options.rendering, .attenuation = options.attenuation};
    const auto resultOf = [&](std::int64_t channel) {
        const ChannelPreview& result = preview->channels.at(channel);
        Layer layer{result.volume, result.lookIn(display, channel)};
        layer.look.chosenObjects = result.foreground ? result.foreground : layer.look.chosenObjects;
        return layer;
    };
    const bool findsOnlyObjects =
        preview != nullptr && std::ranges::all_of(preview->channels, [](const auto& each) {
            return each.second.volume.info().content[0] == Content::Labels;
        });
    if (const auto& picture = reader().picture()) {
        for (const auto& [number, voxels] : picture->channels) {
            if (!display.isShown(number) || scene.channels.size() == kMostVolumeChannels) {
                continue;
            }
            scene.channels.push_back({{voxels.volume, display.look(number)}, {}});
            if (preview && preview->channels.contains(number)) {
                scene.channels.back().result = resultOf(number);
            }
            scene.channels.back().staysInCrop = findsOnlyObjects && !scene.channels.back().result;
        }
        if (preview && !scene.channels.empty()) {
            scene.crop = intersection(picture->request.box, preview->crop);
            scene.source = picture->request.source->info().placement;
            // The result has none of the channels that are shown.
            if (const std::int64_t first = channelsToDraw(*preview, display).front();
                !display.isShown(first)) {
                scene.channels.front().result = resultOf(first);
                scene.channels.front().staysInCrop = false;
            }
        }
        for (const auto& [number, voxels] : picture->layers) {
            if (showsLayer(display, *picture, number) && scene.channels.size() < kMostVolumeChannels) {
                scene.channels.push_back({{voxels.volume, display.look(number)}, {}, true});
            }
        }
    }
    if (scene.parts() > kMostVolumeChannels) {
        const auto plain = std::find_if_not(scene.channels.rbegin(), scene.channels.rend(),
                                            std::mem_fn(&VolumeScene::Channel::hasObjects));
        scene.channels.erase(plain == scene.channels.rend() ? scene.channels.end() - 1 : plain.base() - 1);
    }
    if (const TableMark* mark = models().tableLink.selected(); mark != nullptr && scene.hasObjects()) {
        scene.selectedObject = mark->label;
    }
    drawsObjects_ = scene.hasObjects();
    canvas_.setScene(scene);
}

void VolumeView::clickAt(const QPointF& position) {
    const Placement toIndex = stack().placement.inverse();
    Vector3 ahead = camera().unproject(position - middle());
    const Vector3 from = toIndex.apply(ahead);
    for (const Axis axis : kAxes) {
        ahead[axis] += camera().forward[axis];
    }
    const LineOfSight line{stack().placement, from, toIndex.apply(ahead)};
    TableLink& link = models().tableLink;
    if (models().tools.worksIn({})) {
        models().tools.clickThrough(line);
    } else if (const TableMark* mark = markAt(*this, models().display, link, position)) {
        link.goTo(*mark);
    } else if (drawsObjects_) {
        link.selectInLineOfSight(line);
    }
}

Box3 VolumeView::boxInSight() const {
    const Box3 whole = Box3::of(stack().shape.space);
    std::optional<Box3> seen;
    for (const Axis normal : kAxes) {
        for (const double side : {0.0, 1.0}) {
            std::vector<Vector3> face;
            for (const auto& [down, right] : {std::pair(0, 0), {0, 1}, {1, 1}, {1, 0}}) {
                Vector3 parts{side, side, side};
                parts[rowAxisOf(normal)] = down;
                parts[columnAxisOf(normal)] = right;
                face.push_back(pointIn(whole, parts));
            }
            face = cutWhereNegative(face, [this](const Vector3& at) { return positionOf(at).x(); });
            face = cutWhereNegative(face, [this](const Vector3& at) { return positionOf(at).y(); });
            face = cutWhereNegative(face, [this](const Vector3& at) { return width() - positionOf(at).x(); });
            face =
                cutWhereNegative(face, [this](const Vector3& at) { return height() - positionOf(at).y(); });
            for (const Vector3& corner : face) {
                const Box3 voxel = Box3::at(nearestVoxel(corner), {1, 1, 1});
                seen = hull(seen.value_or(voxel), voxel);
            }
        }
    }
    return intersection(seen.value_or(Box3()), whole);
}

void VolumeView::followClipping() {
    const bool clips = models().display.options().clipToCrop;
    if (std::exchange(isClipped_, clips) == clips || !models().document.source()) {
        return;
    }
    const Box3& crop = models().document.crop();
    const bool isSpeck = std::ranges::any_of(
        std::array{kY, kX}, [&](Axis axis) { return 3 * crop[axis].size() < stack().shape.space[axis]; });
    if (clips && isSpeck) {
        zoomToCrop();
    } else if (hasZoomedToClip_) {
        fitStack();
    }
    hasZoomedToClip_ = clips && isSpeck;
}

Camera VolumeView::homeCamera() const {
    // Near enough to the slice view to recognise the picture, and turned enough to show its depth.
    Camera tilted;
    tilted.orbit({-0.4, 0});
    tilted.orbit({0, 0.4});
    return tilted;
}

void VolumeView::cameraChanged() {
    canvas_.setCamera(camera());
    const PictureReader* before = &reader();
    models().pictures.setVisibleVolume(boxInSight());
    if (&reader() != before) {
        showScene();
    }
    update();
}

void VolumeView::dragScene(const QPointF& pixels) {
    constexpr double kRadiansPerPixel = 0.008;
    Camera turned = camera();
    turned.orbit(pixels * kRadiansPerPixel);
    moveCamera(turned);
}

void VolumeView::wheelEvent(QWheelEvent* event) {
    zoomBy(std::pow(kZoomStep, event->angleDelta().y() / double{QWheelEvent::DefaultDeltasPerStep}),
           event->position());
}

void VolumeView::keyPressEvent(QKeyEvent* event) {
    constexpr double kPixels = 12;
    switch (event->key()) {
        case Qt::Key_Left: dragScene({-kPixels, 0}); break;
        case Qt::Key_Right: dragScene({kPixels, 0}); break;
        case Qt::Key_Up: dragScene({0, -kPixels}); break;
        case Qt::Key_Down: dragScene({0, kPixels}); break;
        default: Viewport::keyPressEvent(event);
    }
}

std::vector<VolumeView::Handle> VolumeView::handles() const {
    const Box3& crop = models().document.crop();
    const Vector3 halfway{0.5, 0.5, 0.5};
    std::vector<Handle> all{{positionOf(pointIn(crop, halfway)), {Hold::Both, Hold::Both, Hold::Both}}};
    for (const Axis axis : kAxes) {
        constexpr double kNearlyHeadOn = 0.98;
        if (std::abs(camera().forward[axis]) > kNearlyHeadOn || stack().shape.space[axis] == 1) {
            continue;
        }
        for (const Hold face : {Hold::Low, Hold::High}) {
            Vector3 parts = halfway;
            parts[axis] = face == Hold::High ? 1 : 0;
            Grip grip{};
            grip[axis] = face;
            // In a thin crop it would otherwise hide under the one in the middle.
            QLineF arm(all.front().position, positionOf(pointIn(crop, parts)));
            arm.setLength(std::max(arm.length(), 2.5 * kReach));
            all.push_back({arm.p2(), grip});
        }
    }
    return all;
}

std::optional<Grip> VolumeView::gripAt(const QPointF& position) const {
    if (models().tools.worksIn({})) {
        return {};
    }
    const auto distance = [&](const Handle& handle) { return QLineF(handle.position, position).length(); };
    const Handle nearest = std::ranges::min(handles(), {}, distance);
    return distance(nearest) <= 1.5 * kReach ? std::optional(nearest.grip) : std::nullopt;
}

void VolumeView::drawBox(QPainter& painter, const Box3& box, const QPen& pen) const {
    QPen fainter = pen;
    fainter.setColor(
        QColor(pen.color().red(), pen.color().green(), pen.color().blue(), pen.color().alpha() / 3));
    for (const Axis along : kAxes) {
        for (int edge = 0; edge < 4; ++edge) {
            Vector3 from{};
            bool atTheBack = true;
            for (const int turn : {1, 2}) {
                const int across = (along + turn) % 3;
                const bool high = (edge & turn) != 0;
                from[across] = high ? 1 : 0;
                atTheBack = atTheBack && high == (camera().forward[across] > 0);
            }
            Vector3 to = from;
            to[along] = 1;
            painter.setPen(atTheBack ? fainter : pen);
            painter.drawLine(positionOf(pointIn(box, from)), positionOf(pointIn(box, to)));
        }
    }
}

void VolumeView::paintEvent(QPaintEvent* /*event*/) {
    if (!models().document.source()) {
        return;
    }
    QPainter painter(this);
    painter.setRenderHint(QPainter::Antialiasing);
    drawBox(painter, Box3::of(stack().shape.space), QPen(QColor(255, 255, 255, 70), 1));
    drawBox(painter, models().document.crop(), QPen(QColor(kCropColour), 1.5));
    drawTableMarks(painter, *this, models().display, models().tableLink, {});
    drawToolMarks(painter, *this, models().tools, {}, false);
    for (const Handle& handle : models().tools.worksIn({}) ? std::vector<Handle>() : handles()) {
        drawHandle(painter, handle.position, QColor(kCropColour), handle.grip[kZ] == Hold::Both ? kReach : 4);
    }
    if (models().display.options().scaleBar) {
        drawScale(painter);
    }
    drawNotices(painter, notices());
    drawFocus(painter);
}

void VolumeView::drawScale(QPainter& painter) const {
    drawScaleBar(painter, size(), camera().pixelsPerUnit, finestSpacing(stack()).has_value());
}

QImage VolumeView::screenshot() {
    QImage image = canvas_.image();
    QPainter painter(&image);
    painter.setFont(font());
    painter.setRenderHint(QPainter::Antialiasing);
    // The box tells the filtered part from the rest.
    if (shownPreview() && !models().display.options().clipToCrop) {
        drawBox(painter, shownPreview()->crop, QPen(QColor(kCropColour), 1));
    }
    drawTableMarks(painter, *this, models().display, models().tableLink, {});
    drawToolMarks(painter, *this, models().tools, {}, false);
    drawScale(painter);
    painter.end();
    return image;
}

QStringList VolumeView::notices() const {
    QStringList lines{"3D", statusOf(reader())};
    if (lines.back().isEmpty() && models().pictures.closeVolume.percentRead()) {
        lines.back() = statusOf(models().pictures.closeVolume);
    }
    if (models().tools.worksIn({}) && models().display.options().filling == Filling::Volume) {
        lines << QString::fromStdString(models().tools.hint());
    }
    if (const Preview* preview = shownPreview()) {
        lines.front() += preview->report.estimated ? ", an estimate in the box" : ", filtered in the box";
    }
    if (!canvas_.problem().isEmpty()) {
        lines << "Cannot show this: " + canvas_.problem();
    }
    if (const auto& picture = reader().picture(); picture && picture->isReduced()) {
        lines << QString("Shown reduced to %1 voxels. Zoom in to see more.")
                     .arg(QString::fromStdString(formatSize(picture->info().shape.space)));
        if (const std::int64_t step = picture->request.reduction.planeStep; step > 1) {
            lines << QString("One plane in %1 is shown.").arg(step);
        }
    }
    if (const std::size_t most = kMostVolumeChannels - (drawsObjects_ ? 1 : 0);
        models().display.shownChannels().size() > most) {
        lines << QString(drawsObjects_ ? "Only %1 channels are shown with objects."
                                       : "Only the first %1 channels are shown.")
                     .arg(most);
    }
    if (stack().shape.space[kZ] > 1 && !stack().spacing[kZ]) {
        lines << "Depth is not to scale: set the z step under File > Stack Properties.";
    }
    return lines;
}

}  // namespace voxkiln
