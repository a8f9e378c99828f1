#pragma once

#include <QWidget>
#include <filesystem>
#include <functional>
#include <vector>

#include "core/formats/open.h"

// These return at once, and call back only if the user goes ahead.

class QDropEvent;

namespace voxkiln {

class Document;

using OnOpen = std::function<void(const std::filesystem::path&)>;
/// `replace` says that the file exists and that the user has agreed to lose it.
using OnSave = std::function<void(const std::filesystem::path&, bool replace)>;

/// Starts in the folder of `neighbour`, if that is not empty.
void chooseFileToOpen(QWidget& parent, const QString& title, const std::vector<FileFormat>& formats,
                      const std::filesystem::path& neighbour, const OnOpen& onOpen);
void chooseFilesToOpen(QWidget& parent, const QString& title, const std::vector<FileFormat>& formats,
                       const std::filesystem::path& neighbour,
                       const std::function<void(const QStringList&)>& onOpen);
void chooseFolder(QWidget& parent, const QString& title, const std::filesystem::path& neighbour,
                  const OnOpen& onOpen);
/// `proposal` has no extension. A name that is typed without a known one gets that of the chosen format.
void chooseFileToSave(QWidget& parent, const QString& title, const std::vector<FileFormat>& formats,
                      const std::filesystem::path& proposal, const OnSave& onSave);
/// As chooseFileToSave, but leaves it to the caller to ask before a file is replaced.
void chooseDestination(QWidget& parent, const QString& title, const std::vector<FileFormat>& formats,
                       const std::filesystem::path& proposal, const OnOpen& onChoose);

struct NamedFormat {
    int index = 0;
    QString ending;  ///< as the name spells it
};

/// The one of `formats` with the longest extension that `name` ends in.
std::optional<NamedFormat> formatOfName(const std::vector<FileFormat>& formats, const QString& name);
/// Whether the name ends in no type of file at all, as "cell_0.5um" does and "talk.mp4" does not.
bool lacksExtension(const std::vector<FileFormat>& formats, const QString& name);
/// Next to the open file, and named after it.
std::filesystem::path proposedFile(const Document& document, const QString& suffix);
/// Asks before something is lost. Cancel is the default, unless `onSave` offers to keep it.
void confirm(QWidget& parent, const QString& question, const QString& goAhead,
             const std::function<void()>& onConfirm, const std::function<void()>& onSave = {});
void warnOf(QWidget& parent, const QString& title, const std::string& message);
void confirmReplacing(QWidget& parent, const std::filesystem::path& path,
                      const std::function<void()>& onConfirm);

/// A path as it was typed or pasted: perhaps in quotes, starting with ~, or relative to `folder`.
std::filesystem::path typedPath(const QString& text, const std::filesystem::path& folder);
/// Accepts a drag or a drop of local files and folders, and returns them.
QStringList acceptFiles(QDropEvent& event);

inline std::filesystem::path toPath(const QString& text) {
    return text.toStdU16String();
}

inline QString toText(const std::filesystem::path& path) {
    return QString::fromStdU16String(path.u16string());
}

}  // namespace voxkiln
