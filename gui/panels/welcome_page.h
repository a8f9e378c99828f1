#pragma once

#include <QWidget>

namespace voxkiln {

class FileCommands;
class WindowMemory;

/// What the window shows until a stack is open.
class WelcomePage : public QWidget {
public:
    /// Lists the shortcuts of `commands`.
    WelcomePage(FileCommands& files, const WindowMemory& memory, const QList<QAction*>& commands);

private:
    void listRecentFiles();

    FileCommands& files_;
    const WindowMemory& memory_;
    QWidget* recent_;
};

}  // namespace voxkiln
