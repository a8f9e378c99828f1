#pragma once

#include <QMenu>

#include "gui/model/jobs/shell_command.h"

namespace voxkiln {

class Document;
class History;
class MessageBar;

/// Undo, redo and copying as a command line. It also tells the history where a drag begins and ends.
class EditMenu : public QMenu {
public:
    EditMenu(QWidget& window, const Document& document, History& history, MessageBar& messages);

private:
    void addCopyAction(const QString& text, Shell shell);
    void copyCommandLine(Shell shell);

    const Document& document_;
    MessageBar& messages_;
};

}  // namespace voxkiln
