#pragma once

#include <QImage>
#include <QTimer>
#include <QWidget>
#include <optional>
#include <vector>

#include "core/volume/box.h"

namespace voxkiln {

class Display;
class Document;
class ParameterSweep;
struct SweepTile;

/// One plane of each tile of a sweep, drawn as the views draw a preview. A click adopts a tile's values.
class ContactSheet : public QWidget {
    Q_OBJECT

public:
    ContactSheet(const Document& document, const Display& display, ParameterSweep& sweep);

    /// `slice` counts in the source's voxels, along the axis that the slice view looks along.
    void showSlice(std::int64_t slice);
    /// Where the tile's picture is drawn.
    QRectF pictureRect(std::size_t tile) const;
    /// The lines under it.
    QStringList captionOf(std::size_t tile) const;
    bool isDrawing() const { return drawing_.isActive(); }

signals:
    /// By a double-click or Enter, after the tile has been adopted.
    void settled();

private:
    struct Grid {
        std::size_t columns = 1;
        QSizeF picture;
        QSizeF cell;
        QPointF corner;
        qsizetype captionsInALine = 1;
    };
    struct Picture {
        QImage image;
        bool isCurrent = false;
    };

    bool event(QEvent* event) override;
    void paintEvent(QPaintEvent* event) override;
    void mousePressEvent(QMouseEvent* event) override;
    void mouseDoubleClickEvent(QMouseEvent* event) override;
    void keyPressEvent(QKeyEvent* event) override;

    Grid grid() const;
    QRectF cellRect(const Grid& grid, std::size_t tile) const;
    std::optional<std::size_t> tileAt(const QPointF& position) const;
    void drawNextPicture();
    void paintTile(QPainter& painter, std::size_t tile, const QRectF& cell, const QRectF& picture) const;

    const Document& document_;
    const Display& display_;
    ParameterSweep& sweep_;
    std::int64_t slice_ = 0;
    std::vector<Picture> pictures_;
    std::size_t cursor_ = 0;  ///< the tile that the keyboard is on
    QTimer drawing_;
};

}  // namespace voxkiln
