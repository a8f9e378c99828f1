#pragma once

#include <QObject>
#include <filesystem>
#include <functional>
#include <memory>

class QMenu;
class QWidget;

namespace voxkiln {

class Document;
class MessageBar;
class Projects;
class Recovery;
class UnsavedWork;
struct Project;

/// Opens and saves projects, and offers back the work that a crash interrupted.
class ProjectCommands : public QObject {
public:
    ProjectCommands(QWidget& window, const Document& document, Projects& projects, Recovery& recovery,
                    MessageBar& messages);

    void addFileActions(QMenu& file);
    void open(const std::filesystem::path& path);
    void offerRecovery();
    /// Asks for a name, if the project has none yet.
    void save(const std::function<void()>& onSaved = {});

private:
    /// Asks where its stack is, if that has gone. `work` is set if the project comes from there.
    void load(const Project& project, const std::filesystem::path& file,
              const std::shared_ptr<UnsavedWork>& work);
    void restore(const std::shared_ptr<UnsavedWork>& work);
    void saveTo(const std::filesystem::path& path, const std::function<void()>& onSaved);
    void saveAs(const std::function<void()>& onSaved = {});

    QWidget& window_;
    const Document& document_;
    Projects& projects_;
    Recovery& recovery_;
    MessageBar& messages_;
};

}  // namespace voxkiln
