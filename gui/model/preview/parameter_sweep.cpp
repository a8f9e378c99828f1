#include "gui/model/preview/parameter_sweep.h"

#include <QScopeGuard>
#include <cmath>

#include "core/base/text.h"
#include "gui/model/document/document.h"
#include "gui/model/document/pipeline_editor.h"
#include "gui/model/preview/live_preview.h"
#include "gui/model/preview/sweep_values.h"
#include "gui/model/support/app_terms.h"

namespace voxkiln {

struct ParameterSweep::Job {
    const Registry& registry;
    PreviewRequest request;
    std::optional<std::size_t> shownStep;
    SourceResolver stepFiles;
    std::vector<SweepTile> tiles;
    std::filesystem::path reference;
};

ParameterSweep::ParameterSweep(Document& document, const PipelineEditor& editor,
                               const LivePreview& livePreview)
    : document_(document),
      editor_(editor),
      livePreview_(livePreview),
      worker_([this](const std::string& message) { fail(message); }) {}

void ParameterSweep::start(const std::vector<SweepAxis>& axes, const std::filesystem::path& reference) {
    if (axes.empty()) {
        throw UsageError("no step that is on has a setting to vary");
    }
    if (axes.size() > 1 && axes[0].step == axes[1].step && axes[0].parameter == axes[1].parameter) {
        throw UsageError("choose two different settings");
    }
    clear();
    std::optional<PreviewRequest> request = livePreview_.request();
    if (!request) {
        fail(livePreview_.lacksDevice() ? "there is no device to run on" : "a step cannot run as it stands");
        return;
    }
    layOutTiles(axes);
    hasReference_ = !reference.empty();
    request->nodesToGauge.clear();
    const Job job{document_.registry(),      *request, document_.shownStep(),
                  document_.openStepFiles(), tiles_,   reference};
    worker_.replace([this, job](const Worker::Link& link) {
        try {
            run(job, link);
        } catch (const DeviceError&) {
            engine_.reset();  // the context may be lost
            throw;
        }
        return [this] { emit stateChanged(); };
    });
    emit tilesReplaced();
    emit stateChanged();
}

void ParameterSweep::layOutTiles(const std::vector<SweepAxis>& axes) {
    tiles_ = {{document_.pipeline()}};
    for (const SweepAxis& axis : axes) {
        const StepSurroundings surroundings = editor_.surroundings(axis.step);
        const std::vector<SweepTile> row = std::exchange(tiles_, {});
        for (const std::string& value : axis.values) {
            for (SweepTile tile : row) {
                Step& step = tile.pipeline.steps.at(axis.step);
                step = withSetting(document_.registry().get(step.operation), step, *axis.parameter, value,
                                   surroundings);
                tile.captions.push_back(describeSetting(*axis.parameter, value));
                tiles_.push_back(std::move(tile));
            }
        }
    }
    columns_ = axes.size() > 1 ? std::optional(axes.front().values.size()) : std::nullopt;
}

void ParameterSweep::run(const Job& job, const Worker::Link& link) {
    const std::shared_ptr<const Source> reference =
        job.reference.empty() ? nullptr : openSource(job.reference);
    if (!engine_ || !engine_->serves(job.request)) {
        engine_.reset();
        // The window's own preview keeps its cache meanwhile.
        MemoryBudget budget = previewBudget(job.request.device, job.request.settings);
        budget.device = budget.device / 3 * 2;
        engine_ = std::make_unique<PreviewEngine>(job.request, budget);
    }
    const auto release = qScopeGuard([this] { engine_->releaseMemory(); });
    const JobControl control{link.stop()};
    for (std::size_t index = 0; index < job.tiles.size(); ++index) {
        control.throwIfCancelled();
        link.post([this, index, tile = compute(job, job.tiles[index], reference.get(), control)] {
            tiles_[index] = tile;
            ++finished_;
            emit tileFinished(index);
        });
    }
}

SweepTile ParameterSweep::compute(const Job& job, SweepTile tile, const Source* reference,
                                  const JobControl& control) {
    PreviewRequest request = job.request;
    try {
        request.graph =
            std::make_shared<Graph>(job.registry, tile.pipeline, job.request.graph->source().source,
                                    job.stepFiles, engine_->evaluator().finder(control));
        request.bindCountedPoints = nullptr;
        request.node = job.shownStep ? &request.graph->step(*job.shownStep) : &request.graph->result();
        if (const std::uint64_t bytes = previewBytes(request) * job.tiles.size();
            bytes > mostPreviewBytes()) {
            throw OutOfMemory("tiles of this size would take " + formatBytes(bytes) +
                              " of RAM; use a smaller crop or fewer values");
        }
        tile.preview = std::make_shared<const Preview>(engine_->compute(request, Accuracy::Exact, control));
        if (reference != nullptr) {
            tile.likeness = measureLikeness(job.registry, engine_->evaluator(), *tile.preview,
                                            picturedNode(*request.node).info, *reference, control);
        }
    } catch (const StepError& error) {
        (tile.preview ? tile.whyNoLikeness : tile.problem) = inAppTerms(error.withoutStepName());
    } catch (const UsageError& error) {
        (tile.preview ? tile.whyNoLikeness : tile.problem) = inAppTerms(error);
    } catch (const OutOfMemory& error) {
        (tile.preview ? tile.whyNoLikeness : tile.problem) = inAppTerms(error);
    }
    return tile;
}

void ParameterSweep::cancel() {
    worker_.cancel();
    emit stateChanged();
}

void ParameterSweep::clear() {
    tiles_.clear();
    columns_.reset();
    finished_ = 0;
    problem_.clear();
    cancel();
    emit tilesReplaced();
}

void ParameterSweep::close() {
    clear();
    worker_.replace([this](const Worker::Link&) {
        engine_.reset();
        return [] {};
    });
}

void ParameterSweep::fail(const std::string& problem) {
    problem_ = problem;
    emit stateChanged();
}

std::optional<std::size_t> ParameterSweep::likestTile() const {
    std::optional<std::size_t> best;
    const auto score = [this](std::size_t tile) {
        return tiles_[tile].likeness->ssim.value_or(tiles_[tile].likeness->psnr);
    };
    for (std::size_t tile = 0; tile < tiles_.size(); ++tile) {
        if (tiles_[tile].likeness && !std::isnan(score(tile)) && (!best || score(tile) > score(*best))) {
            best = tile;
        }
    }
    return best;
}

bool ParameterSweep::adopt(std::size_t tile) {
    if (tiles_.at(tile).preview) {
        document_.setPipeline(tiles_[tile].pipeline);
    }
    return tiles_[tile].preview != nullptr;
}

}  // namespace voxkiln
