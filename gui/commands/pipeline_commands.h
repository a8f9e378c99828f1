#pragma once

#include <QObject>
#include <QStringList>
#include <filesystem>

#include "core/pipeline/pipeline.h"
#include "gui/model/support/worker.h"

class QMenu;
class QWidget;

namespace voxkiln {

class Document;
class MessageBar;
class ProjectCommands;
class Projects;
class Recovery;

/// The menu commands that make, open and save steps.
class PipelineCommands : public QObject {
public:
    PipelineCommands(QWidget& window, Document& document, Projects& projects, Recovery& recovery,
                     MessageBar& messages);

    void addNewMenu(QMenu& file);
    void addFileActions(QMenu& file);

    /// Opens a stack, a pipeline or a project, as its name tells.
    void open(const std::filesystem::path& path);
    /// Asks what to do with work that a crash interrupted, if there is any.
    void offerRecovery();
    /// What closing the window would lose, a sentence each.
    QStringList unsavedWork() const;
    void saveProject(const std::function<void()>& onSaved);

private:
    void choosePipeline();
    void adopt(const Pipeline& pipeline);
    void openPipeline(const std::filesystem::path& path);
    void savePipelineAs();

    QWidget& window_;
    Document& document_;
    Projects& projects_;
    MessageBar& messages_;
    ProjectCommands* projectCommands_;
    Worker exportReader_;
};

}  // namespace voxkiln
