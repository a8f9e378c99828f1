#pragma once

#include <QKeySequence>
#include <QObject>
#include <functional>

#include "gui/dialogs/picture_saver.h"
#include "gui/model/layers/display.h"

class QAction;
class QMenu;

namespace voxkiln {

class Display;
class Document;
class Stage;
class Tools;

/// The View menu. The stage shows some of its commands as buttons too.
class ViewCommands : public QObject {
public:
    ViewCommands(Stage& stage, const Document& document, Display& display, Tools& tools);

    void fill(QMenu& menu) const;
    const QList<QAction*>& buttons() const { return buttons_; }

private:
    QAction* add(const QString& text, const QList<QKeySequence>& keys, const std::function<void()>& command);
    /// A command with a tick, which `isOn` keeps true to the display.
    QAction* addTicked(const QString& text, const QList<QKeySequence>& keys,
                       const std::function<bool()>& isOn, const std::function<void()>& toggle);
    QAction* addSwitch(const QString& text, const QList<QKeySequence>& keys, bool ViewOptions::*option);
    void addSeparator();
    void showAsButton(QAction* action, const QString& icon);

    void addZooming();
    void addArranging();
    void toggleProfile();
    void togglePlaying();
    void saveScreenshot();

    Stage& stage_;
    const Document& document_;
    Display& display_;
    QList<QAction*> actions_;
    QList<QAction*> buttons_;
    PictureSaver saver_;
};

}  // namespace voxkiln
