#include "gui/dialogs/shortcuts_dialog.h"

#include <QDialog>
#include <QMenuBar>
#include <QPushButton>
#include <algorithm>

#include "gui/panels/widgets.h"

namespace voxkiln {
namespace {

QList<QAction*> commandsWithKeys(const QMenu& menu) {
    QList<QAction*> commands;
    for (QAction* action : menu.actions()) {
        if (const QMenu* inner = QMenu::menuInAction(action)) {
            commands << commandsWithKeys(*inner);
        } else if (!action->shortcut().isEmpty()) {
            commands << action;
        }
    }
    return commands;
}

}  // namespace

QWidget* makeShortcutList(const QString& heading, const QList<QAction*>& commands) {
    auto* list = new QWidget;
    auto* grid = new QGridLayout(list);
    grid->setContentsMargins({});
    grid->setHorizontalSpacing(14);
    grid->setColumnStretch(0, 1);
    grid->setAlignment(Qt::AlignTop);
    grid->addWidget(makeLabel(heading, Tone::Heading), 0, 0);
    for (const QAction* command : commands) {
        const int row = grid->rowCount();
        grid->addWidget(makeLabel(command->iconText().remove("…")), row, 0);
        grid->addWidget(makeLabel(command->shortcut().toString(QKeySequence::NativeText), Tone::Quiet), row,
                        1);
    }
    return list;
}

void showShortcuts(QWidget& parent, const QMenuBar& menus) {
    auto* dialog = new QDialog(&parent);
    dialog->setAttribute(Qt::WA_DeleteOnClose);
    dialog->setWindowTitle("Keyboard Shortcuts");
    auto* columns = new QHBoxLayout;
    columns->setSpacing(32);
    std::array<std::pair<qsizetype, QVBoxLayout*>, 3> filled{};
    for (auto& [rows, column] : filled) {
        column = new QVBoxLayout;
        column->setSpacing(16);
        column->setAlignment(Qt::AlignTop);
        columns->addLayout(column);
    }
    for (const QAction* title : menus.actions()) {
        if (const QList<QAction*> commands = commandsWithKeys(*QMenu::menuInAction(title));
            !commands.isEmpty()) {
            auto& [rows, column] =
                *std::ranges::min_element(filled, {}, [](const auto& each) { return each.first; });
            column->addWidget(makeShortcutList(title->text().remove('&'), commands));
            rows += commands.size() + 2;
        }
    }
    auto* page = new QVBoxLayout(dialog);
    page->setContentsMargins(16, 14, 16, 12);
    page->addLayout(columns);
    page->addLayout(makeRow({nullptr, makeButton("Close", [dialog] { dialog->accept(); })}));
    dialog->show();
}

}  // namespace voxkiln
