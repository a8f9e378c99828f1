#pragma once

#include <QListWidget>

namespace voxkiln {

class Display;
class Document;

/// The channels: a tick shows one, and a click selects it for the contrast controls. Hidden if there is only
/// one.
class ChannelList : public QListWidget {
public:
    explicit ChannelList(const Document& document, Display& display);

private:
    void resizeEvent(QResizeEvent* event) override;
    void mousePressEvent(QMouseEvent* event) override;
    // The display decides what is ticked and selected, so the list's own handling is left out.
    void mouseMoveEvent(QMouseEvent* /*event*/) override {}
    void mouseReleaseEvent(QMouseEvent* /*event*/) override {}
    void mouseDoubleClickEvent(QMouseEvent* event) override { mousePressEvent(event); }
    void keyPressEvent(QKeyEvent* event) override;

    void listChannels();
    void sizeItems();
    void refresh();
    void toggle(int channel);

    const Document& document_;
    Display& display_;
};

}  // namespace voxkiln
