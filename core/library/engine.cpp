#include "core/library/engine.h"

#include <algorithm>

#include "core/device/device_choice.h"
#include "core/jobs/export.h"
#include "core/jobs/provenance.h"
#include "core/jobs/step_files.h"
#include "core/library/step_list.h"
#include "core/session/preferences.h"
#include "core/volume/blank_source.h"
#include "core/volume/memory_source.h"

namespace voxkiln {
namespace {

void appendNotices(std::vector<std::string>& to, const std::vector<std::string>& notices) {
    to.insert(to.end(), notices.begin(), notices.end());
}

/// Steps bound to their inputs.
class BoundJob {
public:
    BoundJob(const Registry& registry, const Pipeline& pipeline, const std::shared_ptr<const Source>& input,
             const JobOptions& options, Evaluator& evaluator)
        : graph_(
              registry, pipeline, input ? input : blankFor(registry, pipeline),
              [&](const std::string& name) {
                  const auto given = options.files.find(name);
                  return given != options.files.end() && given->second ? given->second
                                                                       : files_.resolver()(name);
              },
              evaluator.finder(options.control)) {}

    const Node& result() const { return graph_.result(); }

    std::vector<std::filesystem::path> filesRead() const {
        std::vector<std::filesystem::path> paths = files_.paths();
        std::ranges::move(graph_.source().source->origin().files, std::back_inserter(paths));
        return paths;
    }

    std::vector<std::string> notices(const Report& report) const {
        std::vector<std::string> all = graph_.sourceNotices();
        for (const auto& more : {files_.notices(), graph_.notices(), report.notices}) {
            appendNotices(all, more);
        }
        return all;
    }

private:
    static std::shared_ptr<const Source> blankFor(const Registry& registry, const Pipeline& pipeline) {
        const auto first = std::ranges::find_if(pipeline.steps, &Step::enabled);
        if (first == pipeline.steps.end() || !registry.get(first->operation).isGenerator) {
            throw UsageError("without an input, the first step must be a generator, such as perlin");
        }
        return std::make_shared<BlankSource>();
    }

    StepFiles files_;
    Graph graph_;
};

DeviceChoice deviceFor(const EngineOptions& options, const Preferences& preferences) {
    DeviceWishes wishes = DeviceWishes::fromSystem();
    wishes.option = options.device ? std::optional(std::to_string(*options.device)) : std::nullopt;
    wishes.preference = preferences.device;
    return chooseDevice(discoverDevices(), wishes);
}

MemoryBudget budgetOf(Context& context, const EngineOptions& options, ComputeSettings settings) {
    if (options.memory == 0U) {
        throw UsageError("the memory limit must be above 0");
    }
    settings.memory = options.memory ? options.memory : settings.memory;
    settings.applyTo(context);
    return settings.budgetFor(context.device());
}

}  // namespace

struct Engine::State {
    DeviceChoice choice;
    Context context;
    Evaluator evaluator;

    State(const EngineOptions& options, const Preferences& preferences)
        : choice(deviceFor(options, preferences)),
          context(choice.device),
          evaluator(context, budgetOf(context, options, preferences.compute)) {}

    std::vector<std::string> withOwnNotice(std::vector<std::string> notices) const {
        if (!choice.notice.empty()) {
            notices.insert(notices.begin(), choice.notice);
        }
        return notices;
    }
};

Engine::Engine(const EngineOptions& options)
    : state_(std::make_unique<State>(options, loadPreferences(preferencesPath()))) {}

Engine::~Engine() = default;

std::string Engine::deviceName() const {
    return state_->choice.device.name;
}

JobResult Engine::run(const Volume& input, const Steps& steps, const JobOptions& options) {
    if (input.bytes().empty()) {
        throw UsageError("the volume has no voxels");
    }
    return run(std::make_shared<MemorySource>(input), steps, options);
}

JobResult Engine::run(const std::shared_ptr<const Source>& input, const Steps& steps,
                      const JobOptions& options) {
    const BoundJob job(steps.list_->registry, steps.list_->pipeline, input, options, state_->evaluator);
    const Box box = options.box.value_or(Box::of(job.result().info.shape));
    Evaluation evaluation = state_->evaluator.evaluate(job.result(), box, options.control);
    return {std::move(evaluation.volume), evaluation.table.asRows(),
            state_->withOwnNotice(job.notices(evaluation.report))};
}

std::vector<std::string> Engine::write(const std::shared_ptr<const Source>& input, const Steps& steps,
                                       const std::filesystem::path& path, const JobOptions& options) {
    const BoundJob job(steps.list_->registry, steps.list_->pipeline, input, options, state_->evaluator);
    const ExportRequest request{
        .path = path,
        .box = options.box,
        .overwrite = options.overwrite,
        .pipelineJson = pipelineRecord(steps.list_->registry, steps.list_->pipeline, path),
        .inputs = job.filesRead(),
        .compress = options.compress,
        .sharded = options.sharded};
    return state_->withOwnNotice(
        job.notices(exportResult(&state_->evaluator, job.result(), request, options.control)));
}

}  // namespace voxkiln
