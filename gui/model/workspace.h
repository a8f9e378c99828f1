#pragma once

#include <QObject>

#include "gui/model/devices/devices.h"
#include "gui/model/document/document.h"
#include "gui/model/document/history.h"
#include "gui/model/document/pipeline_editor.h"
#include "gui/model/document/recovery.h"
#include "gui/model/jobs/exporter.h"
#include "gui/model/layers/display.h"
#include "gui/model/preview/parameter_sweep.h"
#include "gui/model/preview/pictures.h"
#include "gui/model/preview/previewer.h"
#include "gui/model/tables/table_link.h"

namespace voxkiln {

/// All that a window shows, without its widgets. Keeps the preview in step with the
/// document, the display and the device.
class Workspace : public QObject {
    Q_OBJECT

public:
    explicit Workspace(std::filesystem::path preferencesFile);

    bool previewEnabled() const { return previewEnabled_; }
    void setPreviewEnabled(bool enabled);

    /// Which to preview, where the steps make several channels of each.
    std::int64_t component() const { return component_; }
    void setComponent(std::int64_t component);

    /// For what the document shows. Nothing if it has a problem, or there is no device.
    std::optional<PreviewRequest> previewRequest() const;

    /// Whether anything that the views show is still being read or computed.
    bool busy() const;

    const Registry registry = Registry::builtIn();
    SavedPreferences preferences;
    Devices devices{preferences};
    Document document{registry};
    Display display;
    Previewer previewer;
    PipelineEditor editor{document, display, previewer};
    Pictures pictures{document, display, previewer};
    TableLink tableLink{document, display, previewer};
    Exporter exporter{document, devices};
    History history{document};
    Projects projects{document, display};
    /// Keeps unsaved work in a folder beside the preferences.
    Recovery recovery{
        preferences.file().has_parent_path() ? preferences.file().parent_path() / "unsaved" : "", registry,
        projects};
    ParameterSweep sweep{*this};

signals:
    void previewEnabledChanged(bool enabled);

private:
    void requestPreview();

    bool previewEnabled_ = true;
    std::int64_t component_ = 0;
};

}  // namespace voxkiln
