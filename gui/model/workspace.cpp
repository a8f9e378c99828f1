#include "gui/model/workspace.h"

namespace voxkiln {

Workspace::Workspace(std::filesystem::path preferencesFile) : preferences(std::move(preferencesFile)) {
    QObject::connect(&projects, &Projects::opened, &history, &History::clear);
    QObject::connect(&previewer, &Previewer::answered, &document, &Document::takeAnswer);
    QObject::connect(&tools, &Tools::changed, &livePreview,
                     [this] { livePreview.setTeachingView(tools.teachingView()); });
    QObject::connect(&devices, &Devices::changed, &document, [this] {
        document.suitCropTo(devices.choice() ? std::optional(devices.choice()->device) : std::nullopt);
    });
}

bool Workspace::busy() const {
    return devices.isSearching() || document.isOpening() || document.isOpeningStepFile() || pictures.busy() ||
           previewer.busy() || layerOpener.busy();
}

Interval Workspace::valuesOf(const Node& node) const {
    return previewer.rangeOf(node.id).value_or(display.look(display.frame().c).range);
}

}  // namespace voxkiln
