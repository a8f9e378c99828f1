#pragma once

#include "gui/model/devices/devices.h"
#include "gui/model/document/document.h"
#include "gui/model/document/history.h"
#include "gui/model/document/pipeline_editor.h"
#include "gui/model/document/recovery.h"
#include "gui/model/jobs/export_forecast.h"
#include "gui/model/jobs/exporter.h"
#include "gui/model/layers/display.h"
#include "gui/model/preview/live_preview.h"
#include "gui/model/preview/parameter_sweep.h"
#include "gui/model/preview/pictures.h"
#include "gui/model/preview/previewer.h"
#include "gui/model/tables/table_link.h"
#include "gui/model/tools/tools.h"

namespace voxkiln {

/// All that a window shows, without its widgets. Only the window knows it, and hands each part what it needs.
class Workspace {
public:
    explicit Workspace(std::filesystem::path preferencesFile);

    /// Whether anything that the views show is still being read or computed.
    bool busy() const;

    const Registry registry = Registry::builtIn();
    SavedPreferences preferences;
    Devices devices{preferences};
    Document document{registry};
    Display display;
    Previewer previewer;
    PipelineEditor editor{document, [this](const Node& node) { return valuesOf(node); },
                          [this] { return display.frame().c; }};
    Pictures pictures{document, display, previewer};
    TableLink tableLink{document, display, previewer};
    /// After `pictures`, which resets the display for a new stack before a preview is asked for.
    LivePreview livePreview{document, display, devices, previewer};
    Tools tools{document, editor, display, pictures, previewer};
    LayerOpener layerOpener{document, display};
    Exporter exporter{document, devices, previewer};
    ExportForecaster forecaster{document, display, devices, previewer};
    History history{document};
    Projects projects{document, display, layerOpener};
    /// Keeps unsaved work in a folder beside the preferences.
    Recovery recovery{
        preferences.file().has_parent_path() ? preferences.file().parent_path() / "unsaved" : "", registry,
        projects};
    ParameterSweep sweep{document, editor, livePreview};

private:
    Interval valuesOf(const Node& node) const;
};

}  // namespace voxkiln
