#include "gui/commands/steps_menu.h"

#include <map>

#include "gui/dialogs/sweep_dialog.h"
#include "gui/panels/operation_palette.h"
#include "gui/panels/widgets.h"

namespace voxkiln {

StepsMenu::StepsMenu(QWidget& window, const StepModels& models) : QMenu("S&teps", &window), models_(models) {
    Document& document = models.document;
    QAction* search = addAction("&Add Step…", this, [&window, models] {
        (new OperationPalette(window, models.document, models.editor))->show();
    });
    search->setShortcut({"Ctrl+K"});
    QMenu* operations = addMenu("Add by &Family");
    addOperations(*operations);
    QMenu* presets = addMenu("Add a &Preset");
    addPresets(*presets);
    QAction* removeAll = addAction("Re&move All Steps", this, [models] { models.editor.removeAll(); });
    addSeparator();
    QAction* sweep = addAction("Parameter &Sweep…", this, [&window, models, &document] {
        const std::size_t step = document.shownStep().value_or(document.pipeline().steps.size() - 1);
        (new SweepDialog(window, models, step))->open();
    });
    sweep->setShortcut({"Ctrl+Shift+W"});
    QAction* showAll =
        addAction("Show the &Result of All Steps", this, [&document] { document.showStep({}); });
    QAction* stop = addAction("S&top Previewing", this, [models] { models.livePreview.setEnabled(false); });
    stop->setShortcut(Qt::Key_Escape);

    const auto refresh = [=, &document] {
        for (QAction* action : {search, operations->menuAction(), presets->menuAction()}) {
            action->setEnabled(document.source() != nullptr);
        }
        removeAll->setEnabled(document.source() != nullptr && !document.pipeline().steps.empty());
        sweep->setEnabled(document.shownNode() != nullptr && !document.pipeline().steps.empty());
        showAll->setEnabled(document.shownStep().has_value());
        stop->setEnabled(models.previewer.busy());
    };
    connect(&document, &Document::pipelineChanged, this, refresh);
    connect(&models.previewer, &Previewer::changed, this, refresh);
    refresh();
}

void StepsMenu::addPresets(QMenu& menu) {
    menu.setToolTipsVisible(true);
    for (const Preset& preset : presets()) {
        QAction* action = menu.addAction(QString::fromStdString(preset.label), this,
                                         [this, &preset] { models_.editor.append(preset); });
        action->setObjectName(QString::fromStdString("preset " + preset.name));
        action->setToolTip(plainToolTip(preset.help));
    }
}

void StepsMenu::addOperations(QMenu& menu) {
    std::map<std::string, QMenu*> families;
    for (const Operation& operation : models_.document.registry().operations()) {
        QMenu*& family = families[operation.family];
        if (family == nullptr) {
            family = menu.addMenu(QString::fromStdString(operation.family));
            family->setToolTipsVisible(true);
        }
        QAction* action = family->addAction(QString::fromStdString(operation.label), this,
                                            [this, &operation] { models_.editor.append(operation); });
        action->setObjectName(QString::fromStdString(operation.name));
        action->setToolTip(plainToolTip(operation.help));
    }
}

}  // namespace voxkiln
