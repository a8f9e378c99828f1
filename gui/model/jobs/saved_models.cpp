#include "gui/model/jobs/saved_models.h"

#include "core/base/files.h"
#include "core/base/staged_file.h"
#include "core/base/text.h"
#include "core/formats/csv.h"
#include "core/jobs/destination.h"
#include "core/store/paths.h"

namespace voxkiln {
namespace {

std::string textOfModel(const FramedTable& model) {
    const Table rows = model.table().asRows();
    return csvHeader(rows) + csvRows(rows);
}

}  // namespace

void writeModel(const FramedTable& model, const std::filesystem::path& path, bool replace) {
    requireFreeName({.path = path, .overwrite = replace});
    writeFileAtomically(path, textOfModel(model));
}

Pipeline withSavedModels(const Document& document, Pipeline steps, const std::filesystem::path& folder) {
    for (std::size_t index = 0; index < steps.steps.size(); ++index) {
        Step& step = steps.steps[index];
        if (!step.enabled || step.operation != "classify" || step.settings.contains("model")) {
            continue;
        }
        if (!document.graph() || document.graph()->awaited()) {
            throw UsageError("step " + std::to_string(index + 1) +
                             " has not learnt anything yet; teach it on the open stack first");
        }
        const FramedTable& model = *document.graph()->step(index).found;
        // Named after what it holds, so that it replaces no model that earlier results were made with.
        const std::filesystem::path path =
            folder / ("model-" + digest(textOfModel(model)).substr(0, 8) + kModelExtension);
        createFolders(folder);
        writeModel(model, path, true);
        std::erase_if(step.settings, [](const auto& setting) {
            return setting.first != "result" && setting.first != "keep" && setting.first != "dtype" &&
                   setting.first != "table";
        });
        step.settings["model"] = pathToUtf8(path);
    }
    return steps;
}

}  // namespace voxkiln
