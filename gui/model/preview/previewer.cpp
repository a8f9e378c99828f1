#include "gui/model/preview/previewer.h"
#include "gui/model/support/app_terms.h"

namespace voxkiln {

Previewer::Previewer() : worker_([this](const std::string& message) { fail(message, {}, false); }) {}

void Previewer::request(const PreviewRequest& request) {
    if (request == request_) {
        return;
    }
    const PreviewRequest last = std::exchange(request_, request);
    const bool sameScene = last.graph && last.graph->source().source == request.graph->source().source &&
                           last.frame.t == request.frame.t;
    if (!sameScene || request.inquiry) {
        worker_.cancel();
        ranges_.clear();
    }
    worker_.follow([this, request](const Worker::Link& link) { return computeOrBlame(request, link); });
    show(sameScene ? preview_ : nullptr);
}

void Previewer::clear() {
    request_ = {};
    worker_.cancel();
    show(nullptr);
}

std::optional<Interval> Previewer::rangeOf(const std::string& id) const {
    const auto found = ranges_.find(id);
    return found == ranges_.end() ? std::nullopt : std::optional(found->second);
}

Worker::Delivery Previewer::compute(const PreviewRequest& request, const Worker::Link& link) {
    Progress told;
    const auto tell = [&](const Progress& progress) {
        constexpr double kLeastAdvance = 0.01;
        if (progress.stage != told.stage || progress.fraction >= told.fraction + kLeastAdvance) {
            told = progress;
            link.post([this, progress] {
                progress_ = progress;
                emit progressed();
            });
        }
    };
    const JobControl control{link.stop(), tell};
    if (request.inquiry) {
        return
            [this, key = request.inquiry->key,
             found = engine_->evaluator().answer(*request.inquiry, control)] { emit answered(key, found); };
    }
    auto preview = std::make_shared<const Preview>(engine_->compute(request, Accuracy::QuickFirst, control));
    if (preview->report.estimated) {
        link.post([this, preview] { show(preview); });
        told = {};
        preview = std::make_shared<const Preview>(engine_->compute(request, Accuracy::Exact, control));
    }
    return [this, preview] { show(preview); };
}

Worker::Delivery Previewer::computeOrBlame(const PreviewRequest& request, const Worker::Link& link) {
    std::string message;
    std::string step;
    bool stopsExport = false;
    try {
        if (!engine_ || !engine_->serves(request)) {
            engine_.reset();
            engine_ =
                std::make_unique<PreviewEngine>(request, previewBudget(request.device, request.settings));
        }
        return compute(request, link);
    } catch (const Cancelled&) {
        throw;
    } catch (const Error& error) {
        message = inAppTerms(error);
        step = request.inquiry ? request.inquiry->stepId
               : engine_       ? engine_->stepToBlame(request, message, {link.stop()})
                               : "";
        // An export may have more memory or another device, and a table of it covers more than the crop.
        stopsExport = !step.empty() && dynamic_cast<const OutOfMemory*>(&error) == nullptr &&
                      dynamic_cast<const DeviceError*>(&error) == nullptr &&
                      (request.inquiry || request.node->kind == ResultKind::Volume || request.isWholeFrame());
        if (dynamic_cast<const DeviceError*>(&error) != nullptr) {
            // The context may be lost, so the next request opens the device afresh.
            engine_.reset();
            message.insert(0, "on this device (File > Preferences lists the others), ");
        }
    }
    return [this, message, step, stopsExport] { fail(message, step, stopsExport); };
}

void Previewer::show(std::shared_ptr<const Preview> preview) {
    preview_ = std::move(preview);
    if (preview_) {
        for (const auto& [id, range] : preview_->ranges) {
            ranges_[id] = range;
        }
    }
    progress_ = {};
    problem_.clear();
    failedStep_.clear();
    emit changed();
}

void Previewer::fail(const std::string& problem, const std::string& step, bool stopsExport) {
    preview_.reset();
    stopsExport_ = stopsExport;
    progress_ = {};
    // A newer request may succeed.
    problem_ = busy() ? "" : problem;
    failedStep_ = busy() ? "" : step;
    emit changed();
}

}  // namespace voxkiln
