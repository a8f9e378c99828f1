#include "gui/commands/edit_menu.h"

#include <QApplication>
#include <QClipboard>
#include <QKeyEvent>
#include <QLineEdit>

#include "gui/dialogs/file_dialogs.h"
#include "gui/model/document/document.h"
#include "gui/model/document/history.h"
#include "gui/panels/bars.h"

namespace voxkiln {
namespace {

const QKeyCombination kUndoKeys(Qt::CTRL | Qt::Key_Z);
const QKeyCombination kRedoKeys(Qt::CTRL | Qt::SHIFT | Qt::Key_Z);

/// Sees the input of all widgets, so that none of them has to know of undo.
class GestureWatcher : public QObject {
public:
    GestureWatcher(QWidget& window, History& history) : QObject(&window), window_(window), history_(history) {
        QCoreApplication::instance()->installEventFilter(this);
    }

    bool eventFilter(QObject* watched, QEvent* event) override {
        if (!watched->isWidgetType() || !event->isInputEvent()) {
            return false;
        }
        const auto* key = dynamic_cast<const QKeyEvent*>(event);
        // A key that is held is one gesture, and a modifier belongs to the drag that it modifies.
        const bool counts =
            key == nullptr || (!key->isAutoRepeat() && QApplication::mouseButtons() == Qt::NoButton);
        switch (counts ? event->type() : QEvent::None) {
            case QEvent::MouseButtonPress:
            case QEvent::MouseButtonDblClick:
            case QEvent::KeyPress:
                if (static_cast<QWidget*>(watched)->window() == &window_) {
                    history_.startGesture();
                    break;
                }
                [[fallthrough]];
            case QEvent::MouseButtonRelease:
            case QEvent::KeyRelease: history_.endGesture(); break;
            default: break;
        }
        return event->type() == QEvent::ShortcutOverride && isUndoInIdleField(*watched, *key);
    }

private:
    /// A field would take the keys for its own text even when nothing has been typed since Enter.
    bool isUndoInIdleField(const QObject& watched, const QKeyEvent& key) const {
        if (key.keyCombination() != kUndoKeys && key.keyCombination() != kRedoKeys) {
            return false;
        }
        const auto* field = qobject_cast<const QLineEdit*>(&watched);
        field = field != nullptr ? field : watched.findChild<QLineEdit*>({}, Qt::FindDirectChildrenOnly);
        return field != nullptr && field->window() == &window_ && !field->isModified();
    }

    const QWidget& window_;
    History& history_;
};

}  // namespace

EditMenu::EditMenu(QWidget& window, const Document& document, History& history, MessageBar& messages)
    : QMenu("&Edit", &window), document_(document), messages_(messages) {
    new GestureWatcher(window, history);
    QAction* undo = addAction({}, &history, &History::undo);
    undo->setObjectName("undo");
    undo->setIconText("Undo");
    undo->setShortcut(kUndoKeys);
    QAction* redo = addAction({}, &history, &History::redo);
    redo->setObjectName("redo");
    redo->setIconText("Redo");
    redo->setShortcut(kRedoKeys);
    const auto refresh = [&history, undo, redo] {
        undo->setText(QString::fromStdString("&Undo " + history.undoLabel()).trimmed());
        undo->setEnabled(!history.undoLabel().empty());
        redo->setText(QString::fromStdString("&Redo " + history.redoLabel()).trimmed());
        redo->setEnabled(!history.redoLabel().empty());
    };
    connect(&history, &History::changed, this, refresh);
    refresh();

    addSeparator();
    if (usualShell() == Shell::CommandPrompt) {
        addCopyAction("&Copy as Command Line", Shell::CommandPrompt);
        addCopyAction("Copy as Command Line for &Linux or macOS", Shell::Posix);
    } else {
        addCopyAction("&Copy as Command Line", Shell::Posix);
        addCopyAction("Copy as Command Line for &Windows", Shell::CommandPrompt);
    }
}

void EditMenu::addCopyAction(const QString& text, Shell shell) {
    QAction* action = addAction(text, this, [this, shell] { copyCommandLine(shell); });
    action->setEnabled(false);
    connect(&document_, &Document::pipelineChanged, action,
            [action, &document = document_] { action->setEnabled(document.graph() != nullptr); });
}

void EditMenu::copyCommandLine(Shell shell) {
    messages_.attempt("copy the command line", [&] {
        const bool isTable = document_.graph()->result().kind != ResultKind::Volume;
        const std::filesystem::path output =
            proposedFile(document_, isTable ? "-result.csv" : "-result.ome.tif");
        QApplication::clipboard()->setText(
            QString::fromStdString(shellCommand(document_, {.path = output}, shell)));
        messages_.tell(
            QString("Copied a command for %1. It writes “%2”.")
                .arg(shell == Shell::Posix ? "sh, bash or zsh" : "the Command Prompt (not PowerShell)",
                     toText(output)));
    });
}

}  // namespace voxkiln
