#include "gui/commands/pipeline_commands.h"

#include <QMenuBar>

#include "core/base/files.h"
#include "core/base/text.h"
#include "core/jobs/provenance.h"
#include "core/pipeline/pipeline_json.h"
#include "gui/commands/consent.h"
#include "gui/commands/edit_menu.h"
#include "gui/commands/project_commands.h"
#include "gui/commands/steps_menu.h"
#include "gui/dialogs/file_dialogs.h"
#include "gui/model/workspace.h"
#include "gui/panels/bars.h"

namespace voxkiln {
namespace {

std::vector<FileFormat> pipelineFormats() {
    return {{"Pipeline", {".json"}}};
}

/// zarr.json stands for the stack in its folder.
bool isPipelineFile(const std::filesystem::path& path) {
    return lowercase(pathToUtf8(path.extension())) == ".json" && path.filename() != "zarr.json";
}

}  // namespace

PipelineCommands::PipelineCommands(QWidget& window, Workspace& workspace, MessageBar& messages)
    : QObject(&window),
      window_(window),
      workspace_(workspace),
      messages_(messages),
      projectCommands_(new ProjectCommands(window, workspace, messages)),
      exportReader_([this](const std::string& message) {
          messages_.tell("Could not open the pipeline: " + QString::fromStdString(message), Tone::Error);
      }) {}

void PipelineCommands::addNewMenu(QMenu& file) {
    QMenu* generators = file.addMenu("&New");
    for (const Operation& operation : workspace_.registry.operations()) {
        if (operation.isGenerator) {
            QAction* action =
                generators->addAction(QString::fromStdString(operation.label), this, [this, &operation] {
                    askToLoadSteps(window_, workspace_, {},
                                   [this, &operation] { workspace_.document.startWith(operation); });
                });
            action->setObjectName(QString::fromStdString("new " + operation.name));
        }
    }
}

void PipelineCommands::addFileActions(QMenu& file) {
    projectCommands_->addFileActions(file);
    file.addSeparator();
    QAction* open = file.addAction("Open &Pipeline…", this, [this] { choosePipeline(); });
    open->setShortcut({"Ctrl+Shift+O"});
    QAction* save = file.addAction("Save Pipe&line…", this, [this] { savePipelineAs(); });
    const auto refresh = [this, open, save] {
        open->setEnabled(workspace_.document.source() != nullptr);
        save->setEnabled(!workspace_.document.pipeline().steps.empty());
    };
    connect(&workspace_.document, &Document::pipelineChanged, this, refresh);
    refresh();
}

void PipelineCommands::addMenus(QMenuBar& bar) {
    bar.addMenu(new EditMenu(window_, workspace_, messages_));
    bar.addMenu(new StepsMenu(window_, workspace_));
}

void PipelineCommands::open(const std::filesystem::path& path) {
    if (lowercase(pathToUtf8(path.extension())) == kProjectExtension) {
        projectCommands_->open(path);
    } else if (isPipelineFile(path)) {
        openPipeline(path);
    } else {
        workspace_.document.open(path);
    }
}

void PipelineCommands::offerRecovery() {
    projectCommands_->offerRecovery();
}

QStringList PipelineCommands::unsavedWork() const {
    if (workspace_.projects.isModified()) {
        return {"The project has changes that are not saved."};
    }
    return workspace_.document.hasUnsavedSteps() ? QStringList{"The pipeline has not been saved."}
                                                 : QStringList{};
}

void PipelineCommands::choosePipeline() {
    std::vector<FileFormat> formats = pipelineFormats();
    std::ranges::copy(writableFormats(), std::back_inserter(formats));
    chooseFileToOpen(window_, "Open a Pipeline, or the Steps of an Export", formats,
                     workspace_.document.path(),
                     [this](const std::filesystem::path& path) { openPipeline(path); });
}

void PipelineCommands::openPipeline(const std::filesystem::path& path) {
    exportReader_.cancel();
    messages_.attempt("open the pipeline", [&] {
        if (isPipelineFile(path)) {
            adopt(loadPipeline(workspace_.registry, path));
        } else if (lowercase(pathToUtf8(path.extension())) == kProjectExtension) {
            adopt(loadProject(workspace_.registry, path).pipeline);
        } else {
            // A stack can take long to open.
            exportReader_.replace([this, &registry = workspace_.registry, path](const Worker::Link&) {
                return [this, pipeline = loadOrRecoverPipeline(registry, path)] { adopt(pipeline); };
            });
        }
    });
}

void PipelineCommands::adopt(const Pipeline& pipeline) {
    askToLoadSteps(window_, workspace_, pipeline, [this, pipeline] {
        workspace_.document.adoptSavedPipeline(pipeline);
        if (!workspace_.document.source()) {
            messages_.tell("The pipeline is loaded. Open a stack to run it on.");
        }
    });
}

void PipelineCommands::savePipelineAs() {
    chooseFileToSave(
        window_, "Save Pipeline", pipelineFormats(), proposedFile(workspace_.document, "-pipeline"),
        [this](const std::filesystem::path& path, bool /*replace*/) {
            messages_.attempt("save the pipeline", [&] { workspace_.document.savePipelineFile(path); });
        });
}

}  // namespace voxkiln
