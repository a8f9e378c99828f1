#include "gui/view/slice_view.h"

#include <algorithm>
#include <cmath>

namespace voxkiln {

SliceView::SliceView(const ViewModels& models, Axis normal) : Viewport(models), normal_(normal) {
    setAttribute(Qt::WA_OpaquePaintEvent);
    setAccessibleName(planeName() + " view");
    const PictureReader& reader = models.pictures.slices[normal];
    connect(&reader, &PictureReader::pictureChanged, this, &SliceView::refresh);
    connect(&reader, &PictureReader::progressed, this, &SliceView::refresh);
    connect(&models.pictures.stackVolume, &PictureReader::pictureChanged, this, [this, &reader] {
        if (reader.percentRead()) {
            refresh();
        }
    });
    connect(&models.display, &Display::lookChanged, this, &SliceView::refresh);
    connect(&models.display, &Display::optionsChanged, this, &SliceView::followOptions);
    connect(&models.display, &Display::placeChanged, this, [this] {
        if (showsStandIn_) {
            refresh();
        }
        update();
        keepCrosshairInSight();
    });
    connect(&models.display, &Display::layersChanged, this, [this] {
        if (display().options().comparison == Comparison::LayersBeside) {
            refit();
        }
    });
    connect(&models.tableLink, &TableLink::changed, this, qOverload<>(&QWidget::update));
    connect(&models.document, &Document::sourceChanged, this, [this] { hasPreviewed_ = false; });
    connect(&models.previewer, &Previewer::changed, this, [this, &previewer = models.previewer] {
        if (previewer.preview() || pair_.preview()) {
            refresh();
            revealFirstPreview();
        }
    });
}

Display& SliceView::display() const {
    return models().display;
}

QString SliceView::planeName() const {
    return std::array{"XY", "XZ", "YZ"}.at(normal_);
}

void SliceView::refresh() {
    const PictureReader& reader = models().pictures.slices[normal_];
    const Previewer& previewer = models().previewer;
    const SlicePair newest(normal_, reader.picture(), previewer.preview());
    update();
    // While time plays, each frame would otherwise flash up unfiltered.
    if (display().options().playing == Playing::Time && pair_.preview() && !newest.preview() &&
        reader.picture() && (previewer.busy() || reader.busy())) {
        return;
    }
    const auto& volume = models().pictures.stackVolume.picture();
    // A picture of the right slice that lacks only a margin or a channel is better than the stand-in.
    const bool isOfThisPlace = newest.picture() && newest.slice() == display().position()[normal_] &&
                               newest.picture()->request.time == display().frame().t;
    showsStandIn_ =
        reader.percentRead() && !isOfThisPlace && volume && volume->request.time == display().frame().t;
    pair_ = showsStandIn_ ? SlicePair() : newest;
    images_ = showsStandIn_ ? SliceImages::standIn(*volume, normal_, display())
                            : SliceImages(pair_, normal_, display());
    if (pointer_) {
        emit readOutChanged(readOut());
    }
}

void SliceView::followOptions() {
    const ViewOptions& options = display().options();
    const ViewOptions last = std::exchange(options_, options);
    if (last.comparison != options.comparison || last.stretchResult != options.stretchResult ||
        last.showsOverlay != options.showsOverlay || last.playing != options.playing) {
        refresh();
    }
    if (last.comparison != options.comparison || last.filling != options.filling) {
        refit();
    }
    update();
}

void SliceView::keepCrosshairInSight() {
    // The main view sets the zoom, so a side view may have room for only a part of the stack's depth.
    if (leads() || !isVisible() || held_ != Held::Nothing) {
        return;
    }
    const QPointF crosshair = crosshairPosition();
    const double part =
        rowAxis() == kZ ? crosshair.y() / sceneSize().height() : crosshair.x() / sceneSize().width();
    if (part < 0 || part > 1) {
        centreOn({static_cast<double>(display().position()[kZ]), 0, 0}, kZ);
    }
}

void SliceView::revealFirstPreview() {
    constexpr double kSmallestUsefulSide = 120;
    if (!models().previewer.preview() || std::exchange(hasPreviewed_, true) || !leads()) {
        return;
    }
    const QRectF crop = rectangleOf(models().document.crop());
    if (isFitted() && std::max(crop.width(), crop.height()) < kSmallestUsefulSide) {
        zoomToCrop();
    }
}

QSizeF SliceView::sceneSize() const {
    return QSize(width() / display().copies(), height());
}

bool SliceView::leads() const {
    return display().normal() == normal_;
}

Camera SliceView::homeCamera() const {
    Camera facing{.right = {}, .down = {}, .forward = {}};
    facing.right[columnAxis()] = 1;
    facing.down[rowAxis()] = 1;
    facing.forward[normal_] = 1;
    return facing;
}

void SliceView::cameraChanged() {
    const Index3 first = nearestVoxel(indexAt({}));
    const Index3 last = nearestVoxel(indexAt(2 * middle()));
    models().pictures.setVisibleBox(normal_, hull(Box3::at(first, {1, 1, 1}), Box3::at(last, {1, 1, 1})));
    images_.forget();
    update();
}

QRectF SliceView::rectangleOf(const Box3& box) const {
    return {positionOf(pointIn(box, {0, 0, 0})), positionOf(pointIn(box, {1, 1, 1}))};
}

QPointF SliceView::crosshairPosition() const {
    return rectangleOf(Box3::at(display().position(), {1, 1, 1})).center();
}

std::int64_t SliceView::shownSlice() const {
    return pair_.picture() ? pair_.slice() : display().position()[normal_];
}

bool SliceView::isSliceInCrop() const {
    return models().document.crop()[normal_].contains({shownSlice(), shownSlice() + 1});
}

QRectF SliceView::afterRectangle() const {
    QRectF crop = rectangleOf(models().document.crop());
    const ViewOptions& options = display().options();
    if (options.comparison == Comparison::LeftAndRight) {
        crop.setLeft(std::round(std::lerp(crop.left(), crop.right(), options.split)));
    } else if (options.comparison == Comparison::AboveAndBelow) {
        crop.setTop(std::round(std::lerp(crop.top(), crop.bottom(), options.split)));
    }
    return crop;
}

std::optional<QLineF> SliceView::splitLine() const {
    const Comparison comparison = display().options().comparison;
    if (!pair_.preview() ||
        (comparison != Comparison::LeftAndRight && comparison != Comparison::AboveAndBelow)) {
        return {};
    }
    const QRectF after = afterRectangle();
    return QLineF(after.topLeft(),
                  comparison == Comparison::LeftAndRight ? after.bottomLeft() : after.topRight());
}

std::optional<QLineF> SliceView::profileLine() const {
    const std::optional<ProfileLine>& line = display().options().profile;
    return line && leads() ? std::optional(QLineF(positionOf(line->from), positionOf(line->to)))
                           : std::nullopt;
}

}  // namespace voxkiln
