#include <algorithm>
#include <cmath>

#include "core/base/text.h"
#include "gui/view/annotations.h"
#include "gui/view/slice_view.h"
#include "gui/view/table_marks.h"
#include "gui/view/tool_marks.h"

namespace voxkiln {

void SliceView::paintEvent(QPaintEvent* /*event*/) {
    QPainter painter(this);
    paint(painter, false);
}

QImage SliceView::screenshot() {
    QImage image(size() * devicePixelRatioF(), QImage::Format_RGB32);
    image.setDevicePixelRatio(devicePixelRatioF());
    QPainter painter(&image);
    painter.setFont(font());
    paint(painter, true);
    painter.end();
    return image;
}

void SliceView::paint(QPainter& painter, bool isScreenshot) {
    painter.fillRect(rect(), QColor(kBackground));
    if (!models().document.source()) {
        return;
    }
    painter.setRenderHint(QPainter::Antialiasing);
    const ViewOptions& options = display().options();
    const bool hasLayersBeside = options.comparison == Comparison::LayersBeside;
    const MarkedSlice slice{normal_, shownSlice()};
    for (int copy = 0; copy < display().copies(); ++copy) {
        painter.save();
        painter.translate(copy * sceneSize().width(), 0);
        if (copy > 0) {
            painter.fillRect(QRectF(0, 0, 2, height()), QColor(0x4a5059));
        }
        painter.setClipRect(QRectF({}, sceneSize()).adjusted(copy > 0 ? 2 : 0, 0, 0, 0));
        const bool showsStack = copy == 0 || !hasLayersBeside;
        if (showsStack) {
            images_.before.draw(painter, camera(), sceneSize());
        }
        if (copy == (hasLayersBeside ? 0 : display().copies() - 1)) {
            drawResult(painter);
        }
        drawLayers(painter, copy);
        if (!isScreenshot) {
            drawCrosshair(painter);
        }
        if (showsStack && (!isScreenshot || pair_.preview())) {
            drawCrop(painter, !isScreenshot && !usesTool());
        }
        if (showsStack) {
            drawTableMarks(painter, *this, display(), models().tableLink, slice);
        }
        drawToolMarks(painter, *this, models().tools, slice, !isScreenshot);
        if (pointer_ && models().tools.hasBrush() && !isScreenshot) {
            drawBrush(painter, *this, models().tools, *pointer_);
        }
        drawProfile(painter);
        painter.restore();
    }
    if (hasLayersBeside && leads()) {
        drawLayerNames(painter);
    }
    drawComparison(painter, !isScreenshot);
    if (isScreenshot || (options.scaleBar && leads())) {
        const bool calibrated = stack().spacing[columnAxis()].has_value();
        drawScaleBar(painter, size(),
                     camera().pixelsPerUnit * (calibrated ? 1 : stack().placement.steps()[columnAxis()]),
                     calibrated);
    }
    if (!isScreenshot) {
        drawNotices(painter, notices());
        drawFocus(painter);
    }
}

void SliceView::drawResult(QPainter& painter) {
    if (display().options().comparison == Comparison::SideBySide) {
        // Only the crop is filtered. Its surroundings are there to find one's way by.
        painter.fillRect(QRectF({}, sceneSize()), QColor(18, 20, 23, 190));
    }
    if (!pair_.preview()) {
        return;
    }
    painter.save();
    painter.setClipRect(afterRectangle(), Qt::IntersectClip);
    const QRectF scene({}, sceneSize());
    // Where the crop has moved on, unfiltered voxels must not pass for the result.
    painter.fillRect(scene, QColor(kBackground));
    images_.underObjects.draw(painter, camera(), sceneSize());
    if (!images_.underObjects.isEmpty()) {
        painter.setCompositionMode(QPainter::CompositionMode_Plus);
    }
    images_.after.draw(painter, camera(), sceneSize());
    painter.setCompositionMode(QPainter::CompositionMode_SourceOver);
    if (!images_.objects.isEmpty() && !(images_.underObjects.isEmpty() && images_.after.isEmpty())) {
        // Colours would vanish on white.
        painter.fillRect(scene, QColor(0, 0, 0, 100));
        painter.setCompositionMode(QPainter::CompositionMode_Screen);
        painter.setOpacity(display().options().outlinesObjects ? 1 : 0.6);
    }
    images_.objects.draw(painter, camera(), sceneSize());
    painter.restore();
}

void SliceView::drawLayers(QPainter& painter, int copy) {
    const ViewOptions& options = display().options();
    const bool isBeside = options.comparison == Comparison::LayersBeside;
    for (SliceImages::OfLayer& each : images_.ofLayers) {
        if (!isBeside || static_cast<int>(each.layer) + 1 == copy) {
            painter.save();
            painter.setCompositionMode(each.hasObjects ? QPainter::CompositionMode_Screen
                                                       : QPainter::CompositionMode_Plus);
            painter.setOpacity(each.hasObjects && !isBeside && !options.outlinesObjects ? 0.5 : 1);
            each.plane.draw(painter, camera(), sceneSize());
            painter.restore();
        }
    }
}

void SliceView::drawLayerNames(QPainter& painter) const {
    for (int copy = 1; copy < display().copies(); ++copy) {
        const QString name = QString::fromStdString(display().layers()[copy - 1].name);
        drawTag(painter,
                fontMetrics().elidedText(name, Qt::ElideMiddle, static_cast<int>(sceneSize().width()) - 50),
                {copy * sceneSize().width() + 6, 4}, Qt::AlignLeft);
    }
}

void SliceView::drawCrop(QPainter& painter, bool withHandles) const {
    // Cut to the view, or a dashed line that is zoomed in on would have millions of dashes.
    const QRectF outline = rectangleOf(models().document.crop())
                               .adjusted(-1, -1, 1, 1)
                               .intersected(QRectF(rect()).adjusted(-10, -10, 10, 10));
    if (outline.isEmpty()) {
        return;
    }
    painter.setPen(QPen(QColor(kCropColour), 1.5, isSliceInCrop() ? Qt::SolidLine : Qt::DashLine));
    painter.setBrush(Qt::NoBrush);
    painter.drawRect(outline);
    if (withHandles) {
        for (const QPointF& corner :
             {outline.topLeft(), outline.topRight(), outline.bottomLeft(), outline.bottomRight()}) {
            drawHandle(painter, corner, QColor(kCropColour));
        }
    }
}

void SliceView::drawCrosshair(QPainter& painter) const {
    constexpr double kGap = 9;
    if (!display().options().crosshair || !display().showsSlice(kZ) || !display().showsSlice(kY)) {
        return;
    }
    const QPointF centre = QPointF(crosshairPosition().toPoint()) + QPointF(0.5, 0.5);
    painter.setPen(QPen(QColor(120, 190, 255, 140), 1));
    painter.drawLine(QLineF(std::min(0.0, centre.x() - kGap), centre.y(), centre.x() - kGap, centre.y()));
    painter.drawLine(QLineF(centre.x(), std::min(0.0, centre.y() - kGap), centre.x(), centre.y() - kGap));
    painter.drawLine(QLineF(centre.x() + kGap, centre.y(), width(), centre.y()));
    painter.drawLine(QLineF(centre.x(), centre.y() + kGap, centre.x(), height()));
}

void SliceView::drawProfile(QPainter& painter) const {
    if (const std::optional<QLineF> line = profileLine()) {
        const QColor colour(0xff7a59);
        const ViewOptions& options = display().options();
        if (const std::optional<ProfileLine>& ends = options.profile; ends && options.profileWidth > 1) {
            const QPointF across = positionOf(stepAcross(*ends, normal_, stack().placement)) - positionOf({});
            painter.setPen(QPen(QColor(255, 122, 89, 70),
                                options.profileWidth * std::hypot(across.x(), across.y()), Qt::SolidLine,
                                Qt::FlatCap));
            painter.drawLine(*line);
        }
        painter.setPen(QPen(Qt::black, 3.5));
        painter.drawLine(*line);
        painter.setPen(QPen(colour, 1.5));
        painter.drawLine(*line);
        // The white end is where the plot starts.
        drawHandle(painter, line->p1(), Qt::white, 5);
        drawHandle(painter, line->p2(), colour, 5);
        if (options.profileCursor) {
            drawHandle(painter, line->pointAt(*options.profileCursor), QColor(kCropColour));
        }
    }
}

QString SliceView::afterText() const {
    constexpr int kLongestLabel = 28;
    const Preview& preview = *pair_.preview();
    QString text = QString("After %1").arg(QString::fromStdString(preview.stepLabel).left(kLongestLabel));
    if (preview.channels.begin()->second.isUncertainty) {
        text = "Uncertainty";
    } else if (showsOverlay(preview, display()) && leads()) {
        text = text.trimmed() + ": white where they match";
    } else if (leads() && display().options().comparison != Comparison::Difference &&
               std::ranges::any_of(preview.channels, [this](const auto& each) {
                   return display().stretchesResult(each.first, each.second.hasOtherScale);
               })) {
        text = text.trimmed() + ", own contrast";
    }
    if (display().options().comparison == Comparison::Difference) {
        if (!images_.largestDifference) {
            return pair_.picture()->isReduced() ? "Zoom in to see the difference"
                                                : "The result lacks this channel";
        }
        const QString largest = QString::fromStdString(formatNumber(*images_.largestDifference, 3));
        if (*images_.largestDifference == 0) {
            text = "No difference";
        } else if (!leads()) {
            text = "±" + largest;
        } else {
            text = QString("%1 minus before: blue −%2, orange +%2").arg(text.trimmed(), largest);
        }
        if (leads() && stack().shape.c > 1) {
            text += QString(", channel %1").arg(display().frame().c);
        }
    }
    if (preview.report.estimated) {
        return text.trimmed() + " (estimate)";
    }
    return text.trimmed() + (models().previewer.busy() && leads() ? " (updating)" : "");
}

void SliceView::drawComparison(QPainter& painter, bool withHandle) const {
    const Comparison comparison = display().options().comparison;
    const QRectF scene({}, sceneSize());
    const QRectF crop = rectangleOf(models().document.crop()).intersected(scene);
    if (!pair_.preview() || crop.isEmpty()) {
        return;
    }
    const std::optional<QLineF> split = splitLine();
    if (split) {
        painter.setPen(QPen(Qt::white, 1));
        painter.drawLine(split->translated(-0.5, -0.5));
    }
    const bool isAcross = comparison == Comparison::AboveAndBelow;
    if (split && withHandle) {
        // Off the middle, where the crosshair is at first.
        drawHandle(painter,
                   isAcross ? QPointF(std::lerp(crop.left(), crop.right(), 0.8), split->y1())
                            : QPointF(split->x1(), std::lerp(crop.top(), crop.bottom(), 0.8)),
                   Qt::white, leads() ? kReach : 4);
    }
    if (!leads() && withHandle && comparison != Comparison::Difference) {
        return;
    }
    // Above the crop if there is room, so that the tags hide nothing of the comparison.
    const double tagHeight = fontMetrics().height() + 10;
    const double top =
        crop.top() > 2 * tagHeight ? crop.top() - tagHeight : std::max(crop.top() + 5, tagHeight + 5);
    const QColor colour = pair_.preview()->report.estimated ? QColor(kCropColour) : Qt::white;
    if (comparison == Comparison::LeftAndRight) {
        drawTag(painter, "Before", {split->x1() - 3, top}, Qt::AlignRight);
        drawTag(painter, afterText(), {split->x1() + 3, top}, Qt::AlignLeft, colour);
    } else if (isAcross) {
        drawTag(painter, "Before", {crop.left() + 5, split->y1() - 4}, Qt::AlignBottom);
        drawTag(painter, afterText(), {crop.left() + 5, split->y1() + 3}, Qt::AlignLeft, colour);
    } else if (comparison == Comparison::SideBySide) {
        drawTag(painter, "Before", {crop.left() + 5, top}, Qt::AlignLeft);
        drawTag(painter, afterText(), {scene.width() + crop.left() + 5, top}, Qt::AlignLeft, colour);
    } else if (comparison != Comparison::Difference) {
        drawTag(painter, afterText(), {std::max(crop.left(), 0.0) + 5, top}, Qt::AlignLeft, colour);
    } else {
        drawTag(painter, afterText(), {4, scene.height() - (leads() ? 2 * tagHeight - 8 : 4)},
                Qt::AlignBottom, colour);
    }
}

QStringList SliceView::notices() const {
    const PictureReader& reader = models().pictures.slices[normal_];
    QStringList lines{planeName(), statusOf(reader)};
    if (leads() && usesTool()) {
        lines.front() += ":  " + QString::fromStdString(models().tools.hint());
    }
    if (showsStandIn_ || (pair_.picture() && pair_.picture()->isReduced())) {
        lines << (leads() && !showsStandIn_ ? "Shown reduced. Zoom in to see every voxel." : "Reduced");
    }
    if (leads() && !isSliceInCrop()) {
        lines << "This slice is outside the crop. Double-click to bring the crop here.";
    }
    if (leads() && normal_ != kZ && !stack().spacing[kZ]) {
        lines << "Depth is not to scale: set the z step under File > Stack Properties.";
    }
    return lines;
}

}  // namespace voxkiln
