#include "gui/main_window.h"

#include <QCloseEvent>
#include <QMenuBar>
#include <QScreen>
#include <QScrollArea>
#include <QSplitter>
#include <QStackedWidget>
#include <QStatusBar>

#include "gui/commands/edit_menu.h"
#include "gui/commands/figure_commands.h"
#include "gui/commands/file_commands.h"
#include "gui/commands/pipeline_commands.h"
#include "gui/commands/steps_menu.h"
#include "gui/dialogs/diagnostics_dialog.h"
#include "gui/dialogs/file_dialogs.h"
#include "gui/dialogs/help.h"
#include "gui/dialogs/preferences_dialog.h"
#include "gui/dialogs/shortcuts_dialog.h"
#include "gui/model/devices/diagnostics.h"
#include "gui/model/support/numbers.h"
#include "gui/model/support/window_memory.h"
#include "gui/panels/bars.h"
#include "gui/panels/pipeline_panel.h"
#include "gui/panels/queue_bar.h"
#include "gui/panels/stage.h"
#include "gui/panels/welcome_page.h"
#include "gui/theme.h"

namespace voxkiln {
namespace {

StepModels stepModelsOf(Workspace& workspace) {
    return {workspace.document,  workspace.display,     workspace.editor,
            workspace.previewer, workspace.livePreview, workspace.sweep};
}

/// Banners, a profile and a table together would otherwise make the window higher than a small screen.
QScrollArea* scrollingIfCramped(QWidget& content) {
    auto* area = new QScrollArea;
    area->setFrameShape(QFrame::NoFrame);
    area->setFocusPolicy(Qt::NoFocus);
    area->setWidgetResizable(true);
    area->setWidget(&content);
    return area;
}

}  // namespace

MainWindow::MainWindow(Workspace& workspace)
    : workspace_(workspace),
      memory_(new WindowMemory(workspace.preferences.file(), this)),
      diagnostics_(new Diagnostics(workspace.devices, workspace.registry, this)),
      workbench_(new QSplitter),
      pages_(new QStackedWidget),
      deviceBar_(new MessageBar),
      messageBar_(new MessageBar),
      stackLabel_(makeLabel({}, Tone::Quiet)),
      deviceLabel_(makeLabel({}, Tone::Quiet)) {
    // First, since a change of theme costs more the more widgets there are.
    applyPreferences();
    setWindowTitle("Voxkiln");
    setAcceptDrops(true);
    stage_ = new Stage({workspace.document, workspace.display, workspace.pictures, workspace.previewer,
                        workspace.tableLink, workspace.tools},
                       workspace.layerOpener);
    deviceBar_->setObjectName("deviceBar");
    messageBar_->setObjectName("messageBar");
    pipelineCommands_ =
        new PipelineCommands(*this, workspace.document, workspace.projects, workspace.recovery, *messageBar_);
    fileCommands_ = new FileCommands(*this, workspace.document, workspace.exporter, workspace.forecaster,
                                     *memory_, *pipelineCommands_, *messageBar_);
    makeMenus();
    makeStatusBar();

    workbench_->setObjectName("workbench");
    workbench_->setChildrenCollapsible(false);
    workbench_->addWidget(new PipelinePanel(stepModelsOf(workspace), workspace.history, workspace.projects,
                                            fileCommands_->exportAction()));
    workbench_->addWidget(scrollingIfCramped(*stage_));
    workbench_->setStretchFactor(1, 1);
    workbench_->setSizes({1, 1});
    pages_->addWidget(makeWelcomePage());
    pages_->addWidget(workbench_);

    setCentralWidget(new QWidget);
    auto* column = new QVBoxLayout(centralWidget());
    column->setContentsMargins({});
    column->setSpacing(0);
    column->addWidget(deviceBar_);
    column->addWidget(messageBar_);
    column->addWidget(new QueueBar(workspace.exporter));
    column->addWidget(pages_, 1);

    connect(stage_, &Stage::readOutChanged, this,
            [this](const QString& text) { statusBar()->showMessage(text); });
    connect(&workspace.document, &Document::openingChanged, this,
            [this] { statusBar()->showMessage(workspace_.document.isOpening() ? "Opening…" : ""); });
    connect(&workspace.document, &Document::sourceChanged, this, &MainWindow::showStack);
    connect(&workspace.projects, &Projects::changed, this, &MainWindow::showTitle);
    connect(&workspace.projects, &Projects::used, memory_, &WindowMemory::addRecentFile);
    connect(&workspace.devices, &Devices::changed, this, &MainWindow::showDevice);
    connect(&workspace.preferences, &SavedPreferences::changed, this, &MainWindow::applyPreferences);
    showDevice();
    restoreLayout();
}

void MainWindow::open(const std::filesystem::path& path) {
    pipelineCommands_->open(path);
}

void MainWindow::offerRecovery() {
    pipelineCommands_->offerRecovery();
}

void MainWindow::makeMenus() {
    QMenu* menu = nullptr;
    const auto add = [&](const QString& text, const QKeySequence& keys,
                         const std::function<void()>& command) {
        QAction* action = menu->addAction(text, this, command);
        action->setShortcut(keys);
        return action;
    };

    menu = menuBar()->addMenu("&File");
    pipelineCommands_->addNewMenu(*menu);
    fileCommands_->addOpenActions(*menu);
    menu->addSeparator();
    addLayerActions(*menu, *this, workspace_.document, workspace_.display, workspace_.layerOpener,
                    *messageBar_);
    menu->addSeparator();
    pipelineCommands_->addFileActions(*menu);
    menu->addSeparator();
    fileCommands_->addExportActions(*menu);
    addFigureActions(*menu, *this,
                     {workspace_.document, workspace_.display, workspace_.previewer, workspace_.devices,
                      workspace_.exporter});
    menu->addSeparator();
    preferences_ = add("Preferences…", {"Ctrl+,"},
                       [this] { showPreferences(*this, workspace_.preferences, workspace_.devices); });
    preferences_->setIcon(themedIcon("settings"));
    add("&Quit", {"Ctrl+Q"}, [this] { close(); });

    menuBar()->addMenu(new EditMenu(*this, workspace_.document, workspace_.history, *messageBar_));
    menuBar()->addMenu(new StepsMenu(*this, stepModelsOf(workspace_)));
    stage_->fillViewMenu(*menuBar()->addMenu("&View"));

    menu = menuBar()->addMenu("&Help");
    add("&Manual", {"Shift+F1"}, [this] { showManual(*this); });
    add("&Keyboard Shortcuts", {"F1"}, [this] { showShortcuts(*this, *menuBar()); });
    add("&Diagnostics…", {}, [this] { showDiagnostics(*this, *diagnostics_); });
    add("&About Voxkiln", {}, [this] { showAbout(*this); });
}

QWidget* MainWindow::makeWelcomePage() {
    const QList<QAction*> all = findChildren<QAction*>();
    QList<QAction*> firstToLearn;
    for (const char* keys : {"Ctrl+O", "Ctrl+K", "Ctrl+Z", "Ctrl+S", "Ctrl+E", "Ctrl+,", "Shift+F1", "F1"}) {
        const auto found = std::find_if(all.begin(), all.end(), [&](const QAction* action) {
            return action->shortcut() == QKeySequence(keys);
        });
        if (found != all.end()) {
            firstToLearn << *found;
        }
    }
    return new WelcomePage(*fileCommands_, *memory_, firstToLearn);
}

void MainWindow::makeStatusBar() {
    stackLabel_->setContentsMargins(6, 0, 0, 0);
    deviceLabel_->setContentsMargins(0, 0, 6, 0);
    stackLabel_->setMinimumWidth(1);
    statusBar()->setSizeGripEnabled(false);
    statusBar()->addWidget(stackLabel_, 1);
    statusBar()->addPermanentWidget(deviceLabel_);
}

void MainWindow::applyPreferences() {
    applyTheme(workspace_.preferences.get().theme);
    workspace_.display.setWheelZooms(workspace_.preferences.get().wheelZooms);
}

void MainWindow::restoreLayout() {
    if (!restoreGeometry(memory_->recall("layout/window").toByteArray())) {
        resize((screen()->availableSize() * 0.92).boundedTo({1720, 1080}));
    }
    workbench_->restoreState(memory_->recall("layout/workbench").toByteArray());
    stage_->restoreLayout(memory_->recall("layout/stage").toByteArray());
}

void MainWindow::saveLayout() {
    memory_->remember("layout/window", saveGeometry());
    // Panes that were never shown have no sizes worth keeping.
    if (pages_->currentWidget() == workbench_) {
        memory_->remember("layout/workbench", workbench_->saveState());
        memory_->remember("layout/stage", stage_->saveLayout());
    }
}

void MainWindow::showTitle() {
    const Projects& projects = workspace_.projects;
    QStringList parts{toText(projects.path().filename()) + (projects.isModified() ? " •" : ""),
                      QString::fromStdString(workspace_.document.name()), "Voxkiln"};
    parts.removeAll(QString());
    setWindowTitle(parts.join(" – "));
}

void MainWindow::showStack() {
    const Document& document = workspace_.document;
    showTitle();
    stackLabel_->setText(
        QString::fromStdString(document.name() + ":  " + describeVolume(document.source()->info())));
    pages_->setCurrentWidget(workbench_);
    stage_->setFocus();
}

void MainWindow::showDevice() {
    constexpr int kLongestName = 40;
    const Devices& devices = workspace_.devices;
    const std::optional<DeviceChoice>& choice = devices.choice();
    QString text = devices.isSearching() ? "Looking for devices…" : "No device";
    QString notice = asSentence(devices.notice());
    if (choice) {
        text = QString::fromStdString(deviceKindName(choice->device.kind) + ": " + choice->device.name);
    } else if (!notice.isEmpty()) {
        notice = "You can view and convert stacks, but not filter them. " + notice;
    }
    deviceLabel_->setText(
        fontMetrics().elidedText(text, Qt::ElideRight, fontMetrics().averageCharWidth() * kLongestName));
    deviceLabel_->setToolTip(
        plainToolTip(choice ? "Filters run on device " + describeDevice(choice->device) : ""));
    deviceBar_->tell(notice, Tone::Warning);
    preferences_->setEnabled(!devices.isSearching());
}

void MainWindow::closeEvent(QCloseEvent* event) {
    QStringList losses;
    if (const std::int64_t jobs = workspace_.exporter.unfinishedJobs(); jobs > 0) {
        losses << (jobs == 1 ? "An export is still running, and would be cancelled."
                             : QString("%1 exports have not finished, and would be cancelled.").arg(jobs));
    }
    losses << pipelineCommands_->unsavedWork();
    if (mayClose_ || losses.isEmpty()) {
        workspace_.exporter.cancelAll();
        saveLayout();
        return;
    }
    event->ignore();
    const auto quit = [this] {
        mayClose_ = true;
        close();
    };
    // Queued, so that the file dialog has closed. Exports that still run are asked about again.
    const auto saveAndClose = [this] {
        pipelineCommands_->saveProject(
            [this] { QMetaObject::invokeMethod(this, &QWidget::close, Qt::QueuedConnection); });
    };
    const bool canSave = workspace_.document.source() && !pipelineCommands_->unsavedWork().isEmpty();
    confirm(*this, losses.join('\n'), "Quit anyway", quit, canSave ? saveAndClose : std::function<void()>());
}

void MainWindow::dragEnterEvent(QDragEnterEvent* event) {
    acceptFiles(*event);
}

void MainWindow::dropEvent(QDropEvent* event) {
    fileCommands_->takeDropped(acceptFiles(*event));
}

}  // namespace voxkiln
