#include "gui/commands/project_commands.h"

#include <QMenu>
#include <QMessageBox>
#include <QPushButton>

#include "core/formats/web.h"
#include "gui/commands/consent.h"
#include "gui/dialogs/file_dialogs.h"
#include "gui/model/document/document.h"
#include "gui/model/document/projects.h"
#include "gui/model/document/recovery.h"
#include "gui/model/support/app_terms.h"
#include "gui/panels/bars.h"

namespace voxkiln {
namespace {

std::vector<FileFormat> projectFormats() {
    return {{"Voxkiln project", {std::string(kProjectExtension)}}};
}

QString describeUnsavedWork(const Registry& registry, const UnsavedWork& work) {
    const QString when = "Saved " + QLocale().toString(work.written(), QLocale::ShortFormat);
    try {
        const Project project = loadProject(registry, work.file());
        QStringList steps;
        for (const Step& step : project.pipeline.steps) {
            steps << QString::fromStdString(registry.get(step.operation).label);
        }
        const QString stack = toText(project.stack.file.filename());
        return when + (stack.isEmpty() ? "" : ", on “" + stack + "”") + ": " + steps.mid(0, 8).join(", ") +
               (steps.size() > 8 ? " and more." : ".");
    } catch (const Error& error) {
        return when + ", but " + QString::fromStdString(inAppTerms(error));
    }
}

}  // namespace

ProjectCommands::ProjectCommands(QWidget& window, const Document& document, Projects& projects,
                                 Recovery& recovery, MessageBar& messages)
    : QObject(&window),
      window_(window),
      document_(document),
      projects_(projects),
      recovery_(recovery),
      messages_(messages) {
    connect(&projects, &Projects::noticed, this,
            [this](const QString& message) { messages_.tell(message, Tone::Warning); });
    connect(&recovery, &Recovery::failed, this, [this](const QString& message) {
        messages_.tell("Unsaved work would not survive a crash: " + message, Tone::Warning);
    });
}

void ProjectCommands::addFileActions(QMenu& file) {
    file.addAction("Open Pro&ject…", this, [this] {
        const std::filesystem::path& last = projects_.path();
        chooseFileToOpen(window_, "Open Project", projectFormats(), last.empty() ? document_.path() : last,
                         [this](const std::filesystem::path& path) { open(path); });
    });
    QAction* saveHere = file.addAction("&Save Project", this, [this] { save(); });
    saveHere->setShortcut(QKeySequence::Save);
    QAction* saveElsewhere = file.addAction("Save Project &As…", this, [this] { saveAs(); });
    saveElsewhere->setShortcut({"Ctrl+Shift+S"});
    for (QAction* action : {saveHere, saveElsewhere}) {
        action->setEnabled(false);
        connect(&document_, &Document::sourceChanged, action, [action] { action->setEnabled(true); });
    }
}

void ProjectCommands::open(const std::filesystem::path& path) {
    messages_.attempt("open the project",
                      [&] { load(loadProject(document_.registry(), path), path, nullptr); });
}

void ProjectCommands::load(const Project& project, const std::filesystem::path& file,
                           const std::shared_ptr<UnsavedWork>& work) {
    const auto openWith = [this, project, file, work](const std::filesystem::path& stack) {
        Project found = project;
        found.stack.file = stack;
        projects_.open(found, file, !work && stack == project.stack.file, [this, work] {
            if (work) {
                recovery_.supersede(work);
            }
            if (!document_.source()) {
                messages_.tell("The steps are loaded. Open a stack to run them on.");
            }
        });
    };
    askToLoadSteps(
        window_, document_, projects_, project.pipeline, [this, stack = project.stack, file, openWith] {
            if (stack.kind != StackReference::Kind::File || isAddress(stack.file) ||
                leadsToFile(stack.file)) {
                openWith(stack.file);
                return;
            }
            confirm(window_, QString("The project's stack is no longer at “%1”.").arg(toText(stack.file)),
                    "Find It…", [this, file, openWith] {
                        chooseFileToOpen(window_, "Find the Stack", readableFormats(), file, openWith);
                    });
        });
}

void ProjectCommands::offerRecovery() {
    const std::shared_ptr<UnsavedWork> work = recovery_.claimAbandoned();
    if (!work) {
        return;
    }
    auto* box = new QMessageBox(QMessageBox::Question, "Voxkiln", {}, {}, &window_);
    box->setAttribute(Qt::WA_DeleteOnClose);
    box->setTextFormat(Qt::PlainText);
    box->setText("Voxkiln ended unexpectedly, and has kept your unsaved work.\n\n" +
                 describeUnsavedWork(document_.registry(), *work));
    QPushButton* restoreIt = box->addButton("Restore", QMessageBox::AcceptRole);
    const QPushButton* discardIt = box->addButton("Discard", QMessageBox::DestructiveRole);
    box->setEscapeButton(box->addButton("Ask Next Time", QMessageBox::RejectRole));
    box->setDefaultButton(restoreIt);
    // Queued, so that the box has closed by then.
    connect(
        restoreIt, &QPushButton::clicked, this, [this, work] { restore(work); }, Qt::QueuedConnection);
    const auto discard = [this, work] {
        work->discard();
        offerRecovery();
    };
    connect(discardIt, &QPushButton::clicked, this, discard, Qt::QueuedConnection);
    box->open();
}

void ProjectCommands::restore(const std::shared_ptr<UnsavedWork>& work) {
    messages_.attempt("restore the work",
                      [&] { load(loadProject(document_.registry(), work->file()), {}, work); });
}

void ProjectCommands::save(const std::function<void()>& onSaved) {
    const std::filesystem::path path = projects_.path();
    path.empty() ? saveAs(onSaved) : saveTo(path, onSaved);
}

void ProjectCommands::saveTo(const std::filesystem::path& path, const std::function<void()>& onSaved) {
    const auto saveAndTell = [&] {
        projects_.save(path);
        messages_.tell(QString("Saved “%1”.").arg(toText(path.filename())));
        if (onSaved) {
            onSaved();
        }
    };
    messages_.attempt("save the project", saveAndTell,
                      [this] { messages_.offer("Save As…", [this] { saveAs(); }); });
}

void ProjectCommands::saveAs(const std::function<void()>& onSaved) {
    std::filesystem::path proposal = projects_.path();
    chooseFileToSave(
        window_, "Save Project", projectFormats(),
        proposal.empty() ? proposedFile(document_, {}) : proposal.replace_extension(),
        [this, onSaved](const std::filesystem::path& path, bool /*replace*/) { saveTo(path, onSaved); });
}

}  // namespace voxkiln
