#include "gui/panels/contact_sheet.h"

#include <QHelpEvent>
#include <QPainter>
#include <QToolTip>
#include <algorithm>
#include <cmath>

#include "gui/model/document/document.h"
#include "gui/model/layers/display.h"
#include "gui/model/preview/parameter_sweep.h"
#include "gui/panels/widgets.h"
#include "gui/view/plane_image.h"

namespace voxkiln {
namespace {

constexpr double kTileMargin = 5;

/// In physical units, so that voxels keep their proportions.
QSizeF physicalPlaneSize(const Index3& size, const Placement& placement, Axis normal) {
    const auto along = [&](Axis axis) { return static_cast<double>(size[axis]) * placement.steps()[axis]; };
    return {along(columnAxisOf(normal)), along(rowAxisOf(normal))};
}

QRectF fittedInto(const QSizeF& shape, const QRectF& room) {
    QRectF inside({}, shape.scaled(room.size(), Qt::KeepAspectRatio));
    inside.moveCenter(room.center());
    return inside;
}

QImage tileImage(const Preview& preview, const Document& document, const Display& display,
                 std::int64_t slice) {
    // Bounds the time that the UI thread spends on a tile.
    constexpr std::int64_t kMostPixelsAcross = 768;
    const Axis normal = display.normal();
    const VolumeInfo& result = preview.volume.info();
    Box3 inSource = preview.crop;
    inSource[normal] = {slice, slice + 1};
    const Range planes =
        mapBox(inSource, document.source()->info().placement, result.placement, result.shape.space)[normal];
    Box3 plane = Box3::of(result.shape.space);
    plane[normal].begin = (planes.begin + planes.end - 1) / 2;
    std::vector<Layer> layers;
    for (const auto& [channel, voxels] : preview.channels) {
        layers.push_back({voxels.volume, voxels.lookIn(display, channel)});
    }
    return blendedImage(layers, PlaneSampling::of(plane, normal, kMostPixelsAcross, kMostPixelsAcross));
}

}  // namespace

ContactSheet::ContactSheet(const Document& document, const Display& display, ParameterSweep& sweep)
    : document_(document), display_(display), sweep_(sweep) {
    setFocusPolicy(Qt::StrongFocus);
    setAccessibleName("Contact sheet");
    setMinimumSize(320, 200);
    connect(&drawing_, &QTimer::timeout, this, &ContactSheet::drawNextPicture);
    connect(&sweep, &ParameterSweep::tilesReplaced, this, [this] {
        pictures_.assign(sweep_.tiles().size(), {});
        cursor_ = 0;
        update();
    });
    connect(&sweep, &ParameterSweep::tileFinished, &drawing_, qOverload<>(&QTimer::start));
    connect(&sweep, &ParameterSweep::stateChanged, this, qOverload<>(&QWidget::update));
    connect(&document, &Document::pipelineChanged, this, qOverload<>(&QWidget::update));
    connect(&display, &Display::lookChanged, this, [this] { showSlice(slice_); });
}

void ContactSheet::showSlice(std::int64_t slice) {
    slice_ = slice;
    for (Picture& picture : pictures_) {
        picture.isCurrent = false;
    }
    drawing_.start();
}

/// One at a time, so that the window answers in between.
void ContactSheet::drawNextPicture() {
    update();
    for (std::size_t tile = 0; tile < pictures_.size(); ++tile) {
        const std::shared_ptr<const Preview>& preview = sweep_.tiles()[tile].preview;
        if (preview && !pictures_[tile].isCurrent) {
            pictures_[tile] = {tileImage(*preview, document_, display_, slice_), true};
            return;
        }
    }
    drawing_.stop();
}

ContactSheet::Grid ContactSheet::grid() const {
    const std::vector<SweepTile>& tiles = sweep_.tiles();
    const QSizeF shape =
        physicalPlaneSize(document_.crop().size(), document_.source()->info().placement, display_.normal());
    Grid best;
    for (std::size_t columns = sweep_.columns().value_or(1);
         columns <= sweep_.columns().value_or(tiles.size()); ++columns) {
        const auto across = static_cast<double>(columns);
        const double down = std::ceil(static_cast<double>(tiles.size()) / across);
        const double captionWidth = fontMetrics().averageCharWidth() * 23;
        const std::size_t captions = tiles.front().captions.size();
        const int inALine =
            width() / across > 2 * captionWidth && (captions > 1 || sweep_.hasReference()) ? 2 : 1;
        const int lines =
            static_cast<int>(inALine == 2 ? 1 : captions) + (sweep_.hasReference() ? 2 / inALine : 0);
        const QSizeF extra(2 * kTileMargin, 2 * kTileMargin + lines * fontMetrics().lineSpacing());
        const QSizeF room = (QSizeF(width() / across, height() / down) - extra).expandedTo({1, 1});
        const QSizeF picture = shape.scaled(room, Qt::KeepAspectRatio);
        if (picture.width() > best.picture.width()) {
            // A narrow picture leaves its caption the room that there is.
            const QSizeF cell =
                picture.expandedTo({std::min(room.width(), inALine * captionWidth), 0}) + extra;
            best = {columns,
                    picture,
                    cell,
                    {(width() - cell.width() * across) / 2, (height() - cell.height() * down) / 2},
                    inALine};
        }
    }
    return best;
}

QRectF ContactSheet::cellRect(const Grid& grid, std::size_t tile) const {
    const std::size_t row = tile / grid.columns;
    return {grid.corner + QPointF(static_cast<double>(tile % grid.columns) * grid.cell.width(),
                                  static_cast<double>(row) * grid.cell.height()),
            grid.cell};
}

QRectF ContactSheet::pictureRect(std::size_t tile) const {
    const Grid cells = grid();
    const QRectF cell = cellRect(cells, tile);
    const QRectF room({cell.center().x() - cells.picture.width() / 2, cell.top() + kTileMargin},
                      cells.picture);
    const std::shared_ptr<const Preview>& preview = sweep_.tiles().at(tile).preview;
    if (!preview) {
        return room;
    }
    const VolumeInfo& result = preview->volume.info();
    return fittedInto(physicalPlaneSize(result.shape.space, result.placement, display_.normal()), room);
}

std::optional<std::size_t> ContactSheet::tileAt(const QPointF& position) const {
    for (std::size_t tile = 0; tile < sweep_.tiles().size(); ++tile) {
        if (cellRect(grid(), tile).contains(position)) {
            return tile;
        }
    }
    return {};
}

QStringList ContactSheet::captionOf(std::size_t tile) const {
    const SweepTile& shown = sweep_.tiles().at(tile);
    QStringList lines;
    for (const std::string& caption : shown.captions) {
        lines << QString::fromStdString(caption);
    }
    if (const std::optional<Likeness>& likeness = shown.likeness) {
        if (likeness->ssim) {
            lines << QString("SSIM %1").arg(*likeness->ssim, 0, 'f', 4);
        }
        lines << QString("PSNR %1 dB").arg(likeness->psnr, 0, 'f', 2);
        if (sweep_.likestTile() == tile && !sweep_.busy()) {
            lines[static_cast<qsizetype>(shown.captions.size())] += " (best)";
        }
    }
    return lines;
}

void ContactSheet::paintEvent(QPaintEvent* /*event*/) {
    QPainter painter(this);
    painter.fillRect(rect(), palette().base());
    for (std::size_t tile = 0; tile < pictures_.size(); ++tile) {
        paintTile(painter, tile, cellRect(grid(), tile), pictureRect(tile));
    }
}

void ContactSheet::paintTile(QPainter& painter, std::size_t tile, const QRectF& cell,
                             const QRectF& picture) const {
    const SweepTile& shown = sweep_.tiles()[tile];
    const bool isAdopted = shown.pipeline == document_.pipeline();
    if (isAdopted) {
        painter.fillRect(cell.adjusted(1, 1, -1, -1), palette().highlight());
    }
    const QImage& image = pictures_[tile].image;
    if (image.isNull()) {
        painter.fillRect(picture, palette().window());
        painter.setPen(
            palette().color(shown.problem.empty() ? QPalette::PlaceholderText : QPalette::WindowText));
        const QString waiting = sweep_.busy() || shown.preview ? "…" : "Not computed";
        painter.drawText(picture.adjusted(4, 4, -4, -4), Qt::AlignCenter | Qt::TextWordWrap,
                         shown.problem.empty() ? waiting : asSentence(shown.problem));
    } else {
        // Smoothing would hide the very noise that is being judged, unless voxels would be skipped without
        // it.
        painter.setRenderHint(QPainter::SmoothPixmapTransform,
                              picture.width() * devicePixelRatio() < image.width());
        painter.drawImage(picture, image);
    }
    QStringList lines = captionOf(tile);
    if (grid().captionsInALine > 1) {
        const auto settings = static_cast<qsizetype>(shown.captions.size());
        lines = QStringList{lines.mid(0, settings).join("   ·   "), lines.mid(settings).join("   ·   ")};
    }
    const double firstLine = cell.top() + kTileMargin + grid().picture.height() + 2;
    QRectF line(cell.left(), firstLine, cell.width(), fontMetrics().lineSpacing());
    painter.setPen(palette().color(isAdopted ? QPalette::HighlightedText : QPalette::Text));
    for (const QString& text : lines) {
        // The value matters more than the setting's name.
        painter.drawText(line, Qt::AlignCenter,
                         fontMetrics().elidedText(text, Qt::ElideLeft, static_cast<int>(line.width())));
        line.translate(0, line.height());
    }
    if (tile == cursor_ && hasFocus()) {
        painter.setPen({palette().text(), 1, Qt::DashLine});
        painter.drawRect(cell.adjusted(1, 1, -1, -1));
    }
}

bool ContactSheet::event(QEvent* event) {
    if (event->type() != QEvent::ToolTip) {
        return QWidget::event(event);
    }
    const auto& help = *static_cast<QHelpEvent*>(event);
    QString tip;
    if (const std::optional<std::size_t> tile = tileAt(help.pos())) {
        tip = plainToolTip(captionOf(*tile).join("; ").toStdString()) +
              plainToolTip(sweep_.tiles()[*tile].problem);
    }
    QToolTip::showText(help.globalPos(), tip, this);
    return true;
}

void ContactSheet::mousePressEvent(QMouseEvent* event) {
    if (const auto tile = tileAt(event->position()); tile && event->button() == Qt::LeftButton) {
        cursor_ = *tile;
        sweep_.adopt(cursor_);
        update();
    }
}

void ContactSheet::mouseDoubleClickEvent(QMouseEvent* event) {
    if (const auto tile = tileAt(event->position()); tile && sweep_.adopt(*tile)) {
        emit settled();
    }
}

void ContactSheet::keyPressEvent(QKeyEvent* event) {
    if (sweep_.tiles().empty()) {
        event->ignore();
        return;
    }
    std::size_t next = cursor_;
    switch (event->key()) {
        case Qt::Key_Left: --next; break;
        case Qt::Key_Right: ++next; break;
        case Qt::Key_Up: next -= grid().columns; break;
        case Qt::Key_Down: next += grid().columns; break;
        case Qt::Key_Space: sweep_.adopt(cursor_); break;
        case Qt::Key_Return:
        case Qt::Key_Enter:
            if (sweep_.adopt(cursor_)) {
                emit settled();
            }
            break;
        default: event->ignore();
    }
    // A step back from the first tile wraps round to a huge number.
    cursor_ = next < sweep_.tiles().size() ? next : cursor_;
    update();
}

}  // namespace voxkiln
