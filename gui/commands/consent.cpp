#include "gui/commands/consent.h"

#include "gui/dialogs/file_dialogs.h"
#include "gui/model/document/document.h"
#include "gui/model/document/projects.h"

namespace voxkiln {

void askToLoadSteps(QWidget& parent, const Document& document, const Projects& projects,
                    const Pipeline& incoming, const std::function<void()>& load) {
    const auto replace = [&parent, &document, &projects, load] {
        if (projects.isModified()) {
            confirm(parent, "The project has changes that are not saved. Replace them?", "Replace", load);
        } else if (document.hasUnsavedSteps()) {
            confirm(parent, "The present steps have not been saved. Replace them?", "Replace", load);
        } else {
            load();
        }
    };
    if (holdsUserCode(document.registry(), incoming)) {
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
