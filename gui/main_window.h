#pragma once

#include <QMainWindow>

#include "gui/model/workspace.h"

class QLabel;
class QSplitter;
class QStackedWidget;

namespace voxkiln {

class Diagnostics;
class FileCommands;
class MessageBar;
class PipelineCommands;
class Stage;
class WindowMemory;

/// The window: lays out the panels and menus, as they were when it was last closed.
class MainWindow : public QMainWindow {
public:
    /// `workspace` must outlive the window, and have no stack open yet.
    explicit MainWindow(Workspace& workspace);

    /// A stack, a pipeline or a project.
    void open(const std::filesystem::path& path);
    /// Asks what to do with work that a crash interrupted, if there is any.
    void offerRecovery();

private:
    void closeEvent(QCloseEvent* event) override;
    void dragEnterEvent(QDragEnterEvent* event) override;
    void dropEvent(QDropEvent* event) override;

    void makeMenus();
    QWidget* makeWelcomePage();
    void makeStatusBar();
    void applyPreferences();
    void restoreLayout();
    void saveLayout();
    void showTitle();
    void showStack();
    void showDevice();

    Workspace& workspace_;
    WindowMemory* memory_;
    Diagnostics* diagnostics_;
    Stage* stage_ = nullptr;
    QSplitter* workbench_;
    QStackedWidget* pages_;
    MessageBar* deviceBar_;
    MessageBar* messageBar_;
    PipelineCommands* pipelineCommands_ = nullptr;
    FileCommands* fileCommands_ = nullptr;
    QLabel* stackLabel_;
    QLabel* deviceLabel_;
    QAction* preferences_ = nullptr;
    bool mayClose_ = false;
};

}  // namespace voxkiln
