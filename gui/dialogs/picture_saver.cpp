#include "gui/dialogs/picture_saver.h"

#include <QFile>
#include <QSaveFile>
#include <QWidget>

#include "core/base/files.h"
#include "gui/dialogs/file_dialogs.h"

namespace voxkiln {
namespace {

void writePicture(const QImage& image, const std::filesystem::path& path, bool replace) {
    if (!replace && QFile::exists(toText(path))) {
        throw FileError(quotePath(path) + " exists already; choose another name");
    }
    QSaveFile file(toText(path));
    if (!file.open(QIODevice::WriteOnly) || !image.save(&file, "PNG") || !file.commit()) {
        throw FileError(quotePath(path) + " cannot be written (" + file.errorString().toStdString() +
                        "); choose another folder");
    }
}

}  // namespace

PictureSaver::PictureSaver(QWidget& parent, std::function<void(const QString&)> onSaved)
    : parent_(parent), onSaved_(std::move(onSaved)), writer_([&parent](const std::string& message) {
          warnOf(parent, "Save Picture", "Could not save the picture: " + message);
      }) {}

void PictureSaver::save(const QImage& image, const QString& title, const std::filesystem::path& proposal) {
    chooseFileToSave(parent_, title, {{"PNG image", {".png"}}}, proposal,
                     [this, image](const std::filesystem::path& path, bool replace) {
                         writer_.replace([this, image, path, replace](const Worker::Link&) {
                             writePicture(image, path, replace);
                             return [this, path] {
                                 if (onSaved_) {
                                     onSaved_("Saved “" + toText(path.filename()) + "”.");
                                 }
                             };
                         });
                     });
}

}  // namespace voxkiln
