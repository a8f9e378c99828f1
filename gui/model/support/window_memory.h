#pragma once

#include <QObject>
#include <QStringList>
#include <QVariant>
#include <filesystem>
#include <memory>

class QSettings;

namespace voxkiln {

/// What the window remembers unasked between runs: recent files, its layout, the last export format. None of
/// it is precious, so a file that cannot be read or written is passed over.
class WindowMemory : public QObject {
    Q_OBJECT

public:
    /// Keeps its file in a folder beside `preferencesFile`, and none if that is empty.
    WindowMemory(const std::filesystem::path& preferencesFile, QObject* parent);
    ~WindowMemory() override;

    /// Newest first. They may be gone: looking could hang on a network drive.
    QStringList recentFiles() const;
    void addRecentFile(const QString& path);
    void clearRecentFiles();

    QVariant recall(const QString& key) const;
    void remember(const QString& key, const QVariant& value);

signals:
    void recentFilesChanged();

private:
    std::unique_ptr<QSettings> file_;
};

}  // namespace voxkiln
