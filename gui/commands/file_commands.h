#pragma once

#include <QObject>
#include <QStringList>
#include <filesystem>

class QAction;
class QMenu;
class QWidget;

namespace voxkiln {

class Document;
class Exporter;
class ExportForecaster;
class MessageBar;
class PipelineCommands;
class WindowMemory;

/// The menu commands that open stacks and export results.
class FileCommands : public QObject {
public:
    FileCommands(QWidget& window, Document& document, Exporter& exporter, const ExportForecaster& forecaster,
                 WindowMemory& memory, PipelineCommands& pipelineCommands, MessageBar& messages);

    void addOpenActions(QMenu& file);
    void addExportActions(QMenu& file);
    /// One is opened, and several start a batch.
    void takeDropped(const QStringList& files);
    void openRecent(const QString& path);

    QAction& openAction() const { return *open_; }
    QAction& openFolderAction() const { return *openFolder_; }
    QAction& sampleAction() const { return *sample_; }
    QAction& exportAction() const { return *export_; }

private:
    void askForAddress();
    /// The open stack or else the last one, whose folder a dialog starts in.
    std::filesystem::path neighbour() const;
    void listRecentFiles();
    void tellNotices();
    void refreshActions();

    QWidget& window_;
    Document& document_;
    Exporter& exporter_;
    const ExportForecaster& forecaster_;
    WindowMemory& memory_;
    PipelineCommands& pipelineCommands_;
    MessageBar& messages_;
    QAction* open_;
    QAction* openFolder_;
    QAction* openAddress_;
    QAction* sample_;
    QAction* properties_;
    QAction* export_;
    QAction* exportCrop_;
    QAction* batch_;
    QMenu* recent_;
};

}  // namespace voxkiln
