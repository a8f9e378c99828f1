#include <QApplication>
#include <QIconEngine>
#include <QPainter>
#include <QPixmapCache>

#include "gui/panels/widgets.h"

namespace voxkiln {
namespace {

/// Scales and tints the outline afresh for each size and colour, so that it follows the screen and the theme.
class TintingIconEngine : public QIconEngine {
public:
    explicit TintingIconEngine(QString name) : name_(std::move(name)) {}

    QIconEngine* clone() const override { return new TintingIconEngine(name_); }
    QString iconName() override { return name_; }

    void paint(QPainter* painter, const QRect& rect, QIcon::Mode mode, QIcon::State state) override {
        painter->drawPixmap(rect, pixmap(rect.size() * painter->device()->devicePixelRatio(), mode, state));
    }

    QPixmap pixmap(const QSize& size, QIcon::Mode mode, QIcon::State /*state*/) override {
        const QColor colour = QApplication::palette().color(
            mode == QIcon::Disabled ? QPalette::Disabled : QPalette::Active,
            mode == QIcon::Selected ? QPalette::HighlightedText : QPalette::ButtonText);
        const QString key =
            QString("icon %1 %2 %3 %4").arg(name_, colour.name()).arg(size.width()).arg(size.height());
        QPixmap picture;
        if (size.isEmpty() || QPixmapCache::find(key, &picture)) {
            return picture;
        }
        picture = QPixmap(size);
        picture.fill(Qt::transparent);
        QPainter painter(&picture);
        const QImage outline =
            QImage(":/icons/" + name_ + ".png").scaled(size, Qt::KeepAspectRatio, Qt::SmoothTransformation);
        painter.drawImage((size.width() - outline.width()) / 2, (size.height() - outline.height()) / 2,
                          outline);
        painter.setCompositionMode(QPainter::CompositionMode_SourceIn);
        painter.fillRect(picture.rect(), colour);
        painter.end();
        QPixmapCache::insert(key, picture);
        return picture;
    }

private:
    QString name_;
};

}  // namespace

QIcon themedIcon(const QString& name) {
    return QIcon(new TintingIconEngine(name));
}

}  // namespace voxkiln
