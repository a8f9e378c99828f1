#include "gui/panels/channel_list.h"

#include <QMouseEvent>
#include <QPainter>
#include <QToolTip>
#include <algorithm>

#include "gui/model/document/document.h"
#include "gui/model/layers/display.h"
#include "gui/panels/histogram_view.h"
#include "gui/panels/widgets.h"

namespace voxkiln {
namespace {

constexpr int kChannelColumns = 2;
constexpr int kColourMapRole = Qt::UserRole;

QIcon swatchOf(const std::string& colourMap) {
    QPixmap swatch(32, 32);
    QPainter painter(&swatch);
    const ChannelLook look{.colourMap = colourMap};
    drawColourStrip(painter, swatch.rect(), look, {0.5, 1});
    painter.end();
    QIcon icon(swatch);
    // Qt would tint it while its channel is selected.
    icon.addPixmap(swatch, QIcon::Selected);
    return icon;
}

}  // namespace

ChannelList::ChannelList(const Document& document, Display& display)
    : document_(document), display_(display) {
    setAccessibleName("Channels");
    setFlow(LeftToRight);
    setWrapping(true);
    setResizeMode(Adjust);
    setUniformItemSizes(true);
    setFrameShape(NoFrame);
    setIconSize({12, 12});
    setHorizontalScrollBarPolicy(Qt::ScrollBarAlwaysOff);
    setSizePolicy(QSizePolicy::Ignored, QSizePolicy::Fixed);
    connect(&display, &Display::layersChanged, this, &ChannelList::listChannels);
    connect(&display, &Display::placeChanged, this, &ChannelList::refresh);
    connect(&display, &Display::lookChanged, this, &ChannelList::refresh);
}

void ChannelList::listChannels() {
    constexpr std::int64_t kMostListed = 4096;
    clear();
    for (std::int64_t channel = 0; channel < std::min(display_.channelCount(), kMostListed); ++channel) {
        const std::string name = display_.nameOf(channel).empty() && document_.source()->info().shape.c == 1
                                     ? document_.name()
                                     : display_.nameOf(channel);
        auto* item = new QListWidgetItem(
            name.empty() ? QString("Channel %1").arg(channel)
                         : QString("%1: %2").arg(channel).arg(QString::fromStdString(name).simplified()),
            this);
        item->setFlags(Qt::ItemIsEnabled | Qt::ItemIsSelectable);
        item->setToolTip(plainToolTip(item->text().toStdString() +
                                      ". Tick to show it (Space); click its name to set its contrast."));
    }
    const int rows = (count() + kChannelColumns - 1) / kChannelColumns;
    // Half a row shows that there are more.
    setFixedHeight((fontMetrics().height() + 6) * std::min(2 * rows, 5) / 2);
    setVerticalScrollBarPolicy(rows > 2 ? Qt::ScrollBarAlwaysOn : Qt::ScrollBarAlwaysOff);
    setVisible(count() > 1);
    sizeItems();
    refresh();
}

void ChannelList::resizeEvent(QResizeEvent* event) {
    sizeItems();
    QListWidget::resizeEvent(event);
}

void ChannelList::sizeItems() {
    const QSize cell((viewport()->width() - 2) / kChannelColumns, fontMetrics().height() + 6);
    for (int channel = 0; channel < count(); ++channel) {
        item(channel)->setSizeHint(cell);
    }
}

void ChannelList::refresh() {
    for (int channel = 0; channel < count(); ++channel) {
        QListWidgetItem& entry = *item(channel);
        const bool isShown = display_.isShown(channel);
        entry.setCheckState(isShown ? Qt::Checked : Qt::Unchecked);
        if (isShown || entry.icon().isNull()) {
            const std::string colourMap = display_.look(channel).colourMap;
            if (entry.data(kColourMapRole).toString().toStdString() != colourMap) {
                entry.setData(kColourMapRole, QString::fromStdString(colourMap));
                entry.setIcon(swatchOf(colourMap));
            }
        }
    }
    // The keyboard's cursor is apart from the selection, so that it can pass over hidden channels.
    if (const auto selected = static_cast<int>(display_.frame().c); selected < count()) {
        selectionModel()->select(model()->index(selected, 0), QItemSelectionModel::ClearAndSelect);
    }
}

void ChannelList::toggle(int channel) {
    const bool show = item(channel)->checkState() == Qt::Unchecked;
    if (!display_.setShown(channel, show)) {
        QToolTip::showText(viewport()->mapToGlobal(visualItemRect(item(channel)).bottomLeft()),
                           show ? QString("At most %1 channels can be shown at once. Untick another first.")
                                      .arg(Display::kMostChannelsShown)
                                : "One channel is always shown. Tick another first.",
                           this);
    }
}

void ChannelList::mousePressEvent(QMouseEvent* event) {
    const QModelIndex index = indexAt(event->position().toPoint());
    if (!index.isValid() || event->button() != Qt::LeftButton) {
        return;
    }
    selectionModel()->setCurrentIndex(index, QItemSelectionModel::NoUpdate);
    const int tickWidth = style()->pixelMetric(QStyle::PM_IndicatorWidth) + 6;
    if (event->position().x() < visualRect(index).left() + tickWidth) {
        toggle(index.row());
    } else {
        display_.setFrame({display_.frame().t, index.row()});
    }
}

void ChannelList::keyPressEvent(QKeyEvent* event) {
    if (event->key() == Qt::Key_Space && currentRow() >= 0) {
        toggle(currentRow());
        return;
    }
    QListWidget::keyPressEvent(event);
    if (currentItem() != nullptr && currentItem()->checkState() == Qt::Checked) {
        display_.setFrame({display_.frame().t, currentRow()});
    }
    refresh();
}

}  // namespace voxkiln
