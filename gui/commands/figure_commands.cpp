#include "gui/commands/figure_commands.h"

#include <QMenu>

#include "gui/dialogs/file_dialogs.h"
#include "gui/model/document/layer_opener.h"
#include "gui/model/jobs/exporter.h"
#include "gui/panels/bars.h"

namespace voxkiln {

void addLayerActions(QMenu& file, QWidget& window, const Document& document, Display& display,
                     LayerOpener& opener, MessageBar& messages) {
    const auto open = [&opener](const QStringList& paths) {
        std::vector<StackReference> stacks(paths.size());
        std::transform(paths.begin(), paths.end(), stacks.begin(), [](const QString& path) {
            return StackReference{StackReference::Kind::File, toPath(path)};
        });
        opener.open(stacks);
    };
    QAction* files = file.addAction("Add &Layer…", &window, [&, open] {
        chooseFilesToOpen(window, "Show More Stacks with This One", readableFormats(), document.path(), open);
    });
    files->setShortcut({"Ctrl+Shift+L"});
    QAction* folder = file.addAction("Add Folder as Layer…", &window, [&, open] {
        chooseFolder(window, "Show an OME-Zarr or a Folder of Planes with This Stack", document.path(),
                     [open](const std::filesystem::path& path) { open({toText(path)}); });
    });
    QAction* close = file.addAction("Close Layers", &window, [&display] {
        while (!display.layers().empty()) {
            display.removeLayer(0);
        }
    });
    const auto refresh = [=, &document, &display] {
        files->setEnabled(document.source() != nullptr);
        folder->setEnabled(document.source() != nullptr);
        close->setVisible(!display.layers().empty());
    };
    refresh();
    QObject::connect(&display, &Display::layersChanged, &file, refresh);
    QObject::connect(&opener, &LayerOpener::noticed, &messages,
                     [&messages](const QString& message) { messages.tell(message, Tone::Warning); });
}

void addFigureActions(QMenu& file, QWidget& window, const FigureModels& models) {
    for (const bool isMovie : {false, true}) {
        QAction* action =
            file.addAction(isMovie ? "Export Mo&vie…" : "Export Fi&gure…", &window,
                           [&window, models, isMovie] { showFigureExport(window, models, isMovie); });
        action->setShortcut(QKeySequence(isMovie ? "Ctrl+Shift+M" : "Ctrl+Shift+F"));
        action->setEnabled(false);
        QObject::connect(&models.exporter, &Exporter::obstacleChanged, action, [action, models] {
            action->setEnabled(models.exporter.exportObstacle().empty() && models.devices.choice());
        });
    }
}

}  // namespace voxkiln
