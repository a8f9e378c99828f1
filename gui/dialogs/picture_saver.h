#pragma once

#include <QImage>
#include <filesystem>

#include "gui/model/support/worker.h"

class QWidget;

namespace voxkiln {

/// Asks where to put a picture, and writes it as PNG off the UI thread.
class PictureSaver {
public:
    /// `onSaved` gets a sentence that says so.
    explicit PictureSaver(QWidget& parent, std::function<void(const QString&)> onSaved = {});

    /// `proposal` has no extension.
    void save(const QImage& image, const QString& title, const std::filesystem::path& proposal);

private:
    QWidget& parent_;
    std::function<void(const QString&)> onSaved_;
    Worker writer_;
};

}  // namespace voxkiln
