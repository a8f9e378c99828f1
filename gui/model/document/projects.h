#pragma once

#include <QObject>

#include "gui/model/document/document.h"
#include "gui/model/document/layer_opener.h"
#include "gui/model/layers/display.h"

namespace voxkiln {

/// Moves the document and the display into and out of project files, and knows which file they belong to.
class Projects : public QObject {
    Q_OBJECT

public:
    Projects(Document& document, Display& display, LayerOpener& layerOpener);

    /// Empty if there is none, as after another stack has been opened.
    const std::filesystem::path& path() const { return path_; }
    /// Whether the stack, the steps or the crop differ from the file. A mere change of view does not count.
    bool isModified() const;
    bool hasUnsavedWork() const { return isModified() || document_.hasUnsavedSteps(); }

    Project current() const;
    /// Returns at once. `file` is empty for work that was never saved, and `isAsSaved` says whether the file
    /// holds just this. If the stack cannot be opened, Document::openFailed says so and nothing changes.
    void open(const Project& project, const std::filesystem::path& file, bool isAsSaved,
              const std::function<void()>& onOpened = {});
    /// Throws Error.
    void save(const std::filesystem::path& file);

signals:
    /// The path, or whether there is unsaved work.
    void changed();
    void opened();
    /// A project file has been opened or saved.
    void used(const QString& path);
    /// A part of a project that has been opened could not be restored.
    void noticed(const QString& message);

private:
    void belongTo(const std::filesystem::path& file, bool isAsSaved);
    void restoreViews(const Project& project);

    Document& document_;
    Display& display_;
    LayerOpener& layerOpener_;
    std::filesystem::path path_;
    StackReference stack_;
    std::weak_ptr<const Source> savedSource_;
    Pipeline savedPipeline_;
    Box3 savedCrop_;
};

}  // namespace voxkiln
