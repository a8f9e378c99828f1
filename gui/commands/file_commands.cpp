#include "gui/commands/file_commands.h"

#include <QDir>
#include <QInputDialog>
#include <QMenu>

#include "core/base/text.h"
#include "core/formats/web.h"
#include "gui/commands/pipeline_commands.h"
#include "gui/dialogs/batch_dialog.h"
#include "gui/dialogs/export_dialog.h"
#include "gui/dialogs/file_dialogs.h"
#include "gui/dialogs/properties_dialog.h"
#include "gui/model/document/document.h"
#include "gui/model/document/stack_properties.h"
#include "gui/model/jobs/export_forecast.h"
#include "gui/model/jobs/exporter.h"
#include "gui/model/support/window_memory.h"
#include "gui/panels/bars.h"

namespace voxkiln {

FileCommands::FileCommands(QWidget& window, Document& document, Exporter& exporter,
                           const ExportForecaster& forecaster, WindowMemory& memory,
                           PipelineCommands& pipelineCommands, MessageBar& messages)
    : QObject(&window),
      window_(window),
      document_(document),
      exporter_(exporter),
      forecaster_(forecaster),
      memory_(memory),
      pipelineCommands_(pipelineCommands),
      messages_(messages),
      recent_(new QMenu("Open &Recent", &window)) {
    const auto make = [this](const QString& icon, const QString& text, const QKeySequence& keys,
                             const std::function<void()>& command) {
        auto* action = new QAction(icon.isEmpty() ? QIcon() : themedIcon(icon), text, this);
        action->setShortcut(keys);
        connect(action, &QAction::triggered, this, command);
        return action;
    };
    const OnOpen open = [this](const std::filesystem::path& path) { pipelineCommands_.open(path); };
    open_ = make("open", "&Open Stack…", QKeySequence::Open, [this, open] {
        chooseFileToOpen(window_, "Open Stack", readableFormats(), neighbour(), open);
    });
    openFolder_ = make("folder", "Open &Folder…", {"Ctrl+Alt+O"}, [this, open] {
        chooseFolder(window_, "Open an OME-Zarr or a Folder of Planes", neighbour(), open);
    });
    openAddress_ = make({}, "Open A&ddress…", {}, [this] { askForAddress(); });
    sample_ = make({}, "Open Sa&mple", {}, [this] { document_.openSample(); });
    properties_ = make("info", "Stack Proper&ties…", {"Ctrl+Shift+P"},
                       [this] { showStackProperties(window_, document_); });
    export_ = make("export", "&Export…", {"Ctrl+E"}, [this] {
        showExport(window_, document_, exporter_, forecaster_, memory_, ExportRegion::Whole);
    });
    exportCrop_ = make("crop", "Export &Crop…", {"Ctrl+Shift+E"}, [this] {
        showExport(window_, document_, exporter_, forecaster_, memory_, ExportRegion::Crop);
    });
    batch_ = make("stack", "&Batch…", {"Ctrl+B"},
                  [this] { showBatch(window_, document_, exporter_, memory_, {}); });

    connect(&document, &Document::sourceChanged, this, [this] {
        memory_.addRecentFile(toText(document_.path()));
        tellNotices();
    });
    connect(&document, &Document::openFailed, this, [this](const QString& message) {
        messages_.tell("Could not open the stack: " + message, Tone::Error);
    });
    connect(&document, &Document::consentNeeded, this, [this] {
        messages_.offer("Allow and Open", [this] {
            messages_.tell({});
            document_.openWithConsent();
        });
    });
    connect(&exporter, &Exporter::obstacleChanged, this, &FileCommands::refreshActions);
    // Queued, since the list may change while one of its own actions runs.
    connect(&memory, &WindowMemory::recentFilesChanged, this, &FileCommands::listRecentFiles,
            Qt::QueuedConnection);
    listRecentFiles();
    refreshActions();
}

void FileCommands::askForAddress() {
    auto* dialog = new QInputDialog(&window_);
    dialog->setAttribute(Qt::WA_DeleteOnClose);
    dialog->setWindowTitle("Open Address");
    dialog->setLabelText("The address of an OME-Zarr, such as https://example.org/data/cells.ome.zarr");
    dialog->setOkButtonText("Open");
    connect(dialog, &QInputDialog::textValueSelected, this, [this](const QString& text) {
        if (const std::filesystem::path address = toPath(text.trimmed()); isAddress(address)) {
            pipelineCommands_.open(address);
        } else {
            messages_.tell("An address begins with https:// or http://.", Tone::Error);
        }
    });
    dialog->open();
}

void FileCommands::addOpenActions(QMenu& file) {
    file.addActions({open_, openFolder_, openAddress_, recent_->menuAction(), sample_, properties_});
}

void FileCommands::addExportActions(QMenu& file) {
    file.addActions({export_, exportCrop_, batch_});
}

void FileCommands::takeDropped(const QStringList& files) {
    if (files.size() == 1) {
        pipelineCommands_.open(toPath(files.front()));
    } else if (files.size() > 1) {
        messages_.tell(
            QString("%1 files were dropped. If they are the planes of one stack, drop their folder. If "
                    "each is a stack, a batch runs the present steps on them all.")
                .arg(files.size()));
        messages_.offer("Batch…", [this, files] {
            messages_.tell({});
            showBatch(window_, document_, exporter_, memory_, files);
        });
    }
}

void FileCommands::openRecent(const QString& path) {
    pipelineCommands_.open(toPath(path));
}

std::filesystem::path FileCommands::neighbour() const {
    const std::filesystem::path& open = document_.path();
    const std::filesystem::path last = open.empty() ? toPath(memory_.recentFiles().value(0)) : open;
    return isAddress(last) ? "" : last;
}

void FileCommands::listRecentFiles() {
    recent_->clear();
    const QStringList files = memory_.recentFiles();
    for (const QString& path : files) {
        recent_->addAction(QDir::toNativeSeparators(path).replace('&', "&&"), this,
                           [this, path] { openRecent(path); });
    }
    recent_->addSeparator();
    recent_->addAction("&Clear the List", &memory_, &WindowMemory::clearRecentFiles);
    recent_->setEnabled(!files.isEmpty());
}

void FileCommands::tellNotices() {
    const Source& source = *document_.source();
    QString text = asSentence(join(source.notices(), "\n"));
    if (!leavesAChoice(source)) {
        messages_.tell(text, Tone::Warning);
        return;
    }
    if (const std::size_t count = source.origin().seriesNames.size(); count > 1 && !text.contains("series")) {
        text += QString(" The file holds %1 series.").arg(count);
    }
    messages_.tell(text.trimmed() + " Stack Properties can change that.", Tone::Warning);
    messages_.offer("Stack Properties…", [this] { properties_->trigger(); });
}

void FileCommands::refreshActions() {
    properties_->setEnabled(!document_.path().empty());
    export_->setEnabled(exporter_.exportObstacle().empty());
    exportCrop_->setEnabled(export_->isEnabled());
}

}  // namespace voxkiln
