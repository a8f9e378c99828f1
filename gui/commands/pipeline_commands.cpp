#include "gui/commands/pipeline_commands.h"

#include <QMenu>

#include "core/base/files.h"
#include "core/base/text.h"
#include "core/formats/web.h"
#include "core/jobs/provenance.h"
#include "core/pipeline/pipeline_json.h"
#include "gui/commands/consent.h"
#include "gui/commands/project_commands.h"
#include "gui/dialogs/file_dialogs.h"
#include "gui/model/document/document.h"
#include "gui/model/document/projects.h"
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

PipelineCommands::PipelineCommands(QWidget& window, Document& document, Projects& projects,
                                   Recovery& recovery, MessageBar& messages)
    : QObject(&window),
      window_(window),
      document_(document),
      projects_(projects),
      messages_(messages),
      projectCommands_(new ProjectCommands(window, document, projects, recovery, messages)),
      exportReader_([this](const std::string& message) {
          messages_.tell("Could not open the pipeline: " + QString::fromStdString(message), Tone::Error);
      }) {}

void PipelineCommands::addNewMenu(QMenu& file) {
    QMenu* generators = file.addMenu("&New");
    for (const Operation& operation : document_.registry().operations()) {
        if (operation.isGenerator) {
            QAction* action =
                generators->addAction(QString::fromStdString(operation.label), this, [this, &operation] {
                    askToLoadSteps(window_, document_, projects_, {},
                                   [this, &operation] { document_.startWith(operation); });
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
        open->setEnabled(document_.source() != nullptr);
        save->setEnabled(!document_.pipeline().steps.empty());
    };
    connect(&document_, &Document::pipelineChanged, this, refresh);
    refresh();
}

void PipelineCommands::open(const std::filesystem::path& path) {
    if (isAddress(path)) {
        document_.open(path, {.mayFetch = true});
    } else if (lowercase(pathToUtf8(path.extension())) == kProjectExtension) {
        projectCommands_->open(path);
    } else if (isPipelineFile(path)) {
        openPipeline(path);
    } else {
        document_.open(path);
    }
}

void PipelineCommands::offerRecovery() {
    projectCommands_->offerRecovery();
}

QStringList PipelineCommands::unsavedWork() const {
    if (projects_.isModified()) {
        return {"The project has changes that are not saved."};
    }
    return document_.hasUnsavedSteps() ? QStringList{"The pipeline has not been saved."} : QStringList{};
}

void PipelineCommands::saveProject(const std::function<void()>& onSaved) {
    projectCommands_->save(onSaved);
}

void PipelineCommands::choosePipeline() {
    std::vector<FileFormat> formats = pipelineFormats();
    std::ranges::copy(writableFormats(), std::back_inserter(formats));
    chooseFileToOpen(window_, "Open a Pipeline, or the Steps of an Export", formats, document_.path(),
                     [this](const std::filesystem::path& path) { openPipeline(path); });
}

void PipelineCommands::openPipeline(const std::filesystem::path& path) {
    exportReader_.cancel();
    messages_.attempt("open the pipeline", [&] {
        if (isPipelineFile(path)) {
            adopt(loadPipeline(document_.registry(), path));
        } else if (lowercase(pathToUtf8(path.extension())) == kProjectExtension) {
            adopt(loadProject(document_.registry(), path).pipeline);
        } else {
            // A stack can take long to open.
            exportReader_.replace([this, &registry = document_.registry(), path](const Worker::Link&) {
                return [this, pipeline = loadOrRecoverPipeline(registry, path)] { adopt(pipeline); };
            });
        }
    });
}

void PipelineCommands::adopt(const Pipeline& pipeline) {
    askToLoadSteps(window_, document_, projects_, pipeline, [this, pipeline] {
        document_.adoptSavedPipeline(pipeline);
        if (!document_.source()) {
            messages_.tell("The pipeline is loaded. Open a stack to run it on.");
        }
    });
}

void PipelineCommands::savePipelineAs() {
    chooseFileToSave(window_, "Save Pipeline", pipelineFormats(), proposedFile(document_, "-pipeline"),
                     [this](const std::filesystem::path& path, bool /*replace*/) {
                         messages_.attempt("save the pipeline", [&] { document_.savePipelineFile(path); });
                     });
}

}  // namespace voxkiln
