#include "gui/model/support/window_memory.h"

#include <QDir>
#include <QSettings>

#include "core/formats/web.h"

namespace voxkiln {
namespace {

constexpr int kMostRecentFiles = 8;
constexpr const char* kRecentFilesKey = "recent";

}  // namespace

WindowMemory::WindowMemory(const std::filesystem::path& preferencesFile, QObject* parent) : QObject(parent) {
    if (!preferencesFile.empty()) {
        const std::filesystem::path path = preferencesFile.parent_path() / "window" / "state.ini";
        file_ =
            std::make_unique<QSettings>(QString::fromStdU16String(path.u16string()), QSettings::IniFormat);
    }
}

WindowMemory::~WindowMemory() = default;

QStringList WindowMemory::recentFiles() const {
    QStringList files = recall(kRecentFilesKey).toStringList();
    files.removeAll(QString());
    return files.mid(0, kMostRecentFiles);
}

void WindowMemory::addRecentFile(const QString& path) {
    if (path.isEmpty()) {
        return;
    }
    const QString absolute =
        isAddress(path.toStdU16String())
            ? QString::fromStdU16String(withoutSecrets(path.toStdU16String()).u16string())
            : QDir::cleanPath(QDir().absoluteFilePath(path));
    QStringList files = recentFiles();
    files.removeAll(absolute);
    files.prepend(absolute);
    remember(kRecentFilesKey, files.mid(0, kMostRecentFiles));
    emit recentFilesChanged();
}

void WindowMemory::clearRecentFiles() {
    remember(kRecentFilesKey, QString());
    emit recentFilesChanged();
}

QVariant WindowMemory::recall(const QString& key) const {
    return file_ ? file_->value(key) : QVariant();
}

void WindowMemory::remember(const QString& key, const QVariant& value) {
    if (file_) {
        file_->setValue(key, value);
    }
}

}  // namespace voxkiln
