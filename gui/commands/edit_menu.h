#pragma once

#include <QMenu>

#include "gui/model/jobs/shell_command.h"

namespace voxkiln {

class MessageBar;
class Workspace;

/// Undo, redo and copying as a command line. It also tells the history where a drag begins and ends.
class EditMenu : public QMenu {
public:
    EditMenu(QWidget& window, Workspace& workspace, MessageBar& messages);

private:
    void addCopyAction(const QString& text, Shell shell);
    void copyCommandLine(Shell shell);

    Workspace& workspace_;
    MessageBar& messages_;
};

}  // namespace voxkiln
