#include "gui/commands/consent.h"

#include "gui/dialogs/file_dialogs.h"
#include "gui/model/workspace.h"

namespace voxkiln {

void askToLoadSteps(QWidget& parent, const Workspace& workspace, const Pipeline& incoming,
                    const std::function<void()>& load) {
    const auto replace = [&parent, &workspace, load] {
        if (workspace.projects.isModified()) {
            confirm(parent, "The project has changes that are not saved. Replace them?", "Replace", load);
        } else if (workspace.document.hasUnsavedSteps()) {
            confirm(parent, "The present steps have not been saved. Replace them?", "Replace", load);
        } else {
            load();
        }
    };
    if (holdsUserCode(workspace.registry, incoming)) {
        confirm(
            parent,
            "These steps hold custom OpenCL code, which could harm this computer. Run it only if you trust "
            "where it came from.",
            "Run It", replace);
    } else {
        replace();
    }
}

}  // namespace voxkiln
