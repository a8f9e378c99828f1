#pragma once

#include <QList>

class QAction;
class QMenuBar;
class QString;
class QWidget;

namespace voxkiln {

/// A heading over those of `commands` that have a shortcut.
QWidget* makeShortcutList(const QString& heading, const QList<QAction*>& commands);
/// Lists the shortcuts of all menus. Returns at once.
void showShortcuts(QWidget& parent, const QMenuBar& menus);

}  // namespace voxkiln
