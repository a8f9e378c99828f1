#include "gui/model/document/layer_opener.h"

#include "core/base/job_control.h"
#include "core/base/text.h"
#include "gui/model/support/app_terms.h"

namespace voxkiln {

LayerOpener::LayerOpener(const Document& document, Display& display)
    : display_(display),
      worker_([this](const std::string& message) { emit noticed(QString::fromStdString(message)); }) {
    connect(&document, &Document::sourceChanged, this, [this, &document] {
        if (document.sourceChange() != SourceChange::Description) {
            worker_.cancel();
        }
    });
}

void LayerOpener::open(const std::vector<StackReference>& stacks, const std::function<void()>& onDone) {
    const auto failure = [](const std::string& name, const Error& error) {
        return "Could not open the layer “" + name + "”: " + inAppTerms(error);
    };
    worker_.replace([this, stacks, onDone, failure](const Worker::Link& link) -> Worker::Delivery {
        std::vector<StackLayer> layers;
        std::vector<std::string> notices;
        for (const StackReference& stack : stacks) {
            JobControl{link.stop()}.throwIfCancelled();
            try {
                layers.push_back({stack, nameOfStack(stack), openReferenced(stack)});
            } catch (const Error& error) {
                notices.push_back(failure(nameOfStack(stack), error));
            }
        }
        return [this, layers, notices, onDone, failure]() mutable {
            for (const StackLayer& layer : layers) {
                try {
                    display_.addLayer(layer);
                    notices.push_back(display_.layers().back().notice);
                } catch (const UsageError& error) {
                    notices.push_back(failure(layer.name, error));
                }
            }
            if (onDone) {
                onDone();
            }
            std::erase(notices, "");
            if (!notices.empty()) {
                emit noticed(QString::fromStdString(join(notices, "\n")));
            }
        };
    });
}

}  // namespace voxkiln
