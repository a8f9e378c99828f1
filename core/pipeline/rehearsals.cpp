#include "core/pipeline/rehearsals.h"

#include <deque>
#include <mutex>
#include <random>
#include <set>

#include "core/base/helper_process.h"
#include "core/base/staged_file.h"
#include "core/base/text.h"
#include "core/device/kernel_files.h"
#include "core/device/program_folder.h"
#include "core/device/quirks.h"
#include "core/pipeline/evaluator.h"
#include "core/pipeline/presets.h"
#include "core/volume/memory_source.h"

namespace voxkiln {
namespace {

constexpr Index3 kRehearsalSize{16, 48, 64};
constexpr double kLongestRehearsal = 120;
constexpr unsigned kMostHelpers = 4;

struct Rehearsal {
    std::string request;
    std::filesystem::path mark;  ///< the file that says that it has been done
};

/// Numbers are arguments of kernels, but for the sizes of windows. So a slider starts no rehearsal.
Rehearsal rehearsalOf(const Registry& registry, const DeviceInfo& device, const VolumeInfo& input,
                      const std::vector<Step>& steps) {
    std::vector<std::string> lines{device.id, dtypeName(input.dtype),
                                   std::to_string(static_cast<int>(input.content[0]))};
    std::string kind = VOXKILN_VERSION + compilerIdentity(device) + kernelFilesDigest() + join(lines, " ");
    for (const std::optional<double>& step : input.spacing) {
        lines.push_back(formatNumber(step.value_or(1)));
    }
    for (const Step& step : steps) {
        lines.push_back(formatStep(step));
        kind += " " + step.operation;
        for (const auto& [key, text] : step.settings) {
            const ParameterKind of =
                registry.get(step.operation).findParameter(SettingKey::parse(key).name)->kind;
            const bool picksKernels =
                of == ParameterKind::Sizes || of == ParameterKind::Choice || of == ParameterKind::Flag;
            kind += " " + key + (picksKernels ? text : "");
        }
    }
    return {join(lines, "\n"), userProgramFolder() / (digest(kind) + ".rehearsed")};
}

/// With the rehearsal's stack for every input, so that the helper opens no file.
std::optional<Step> standingAlone(const Registry& registry, const Step& step) {
    const Operation& operation = registry.get(step.operation);
    Step alone{.operation = step.operation};
    for (const auto& [key, text] : step.settings) {
        const Parameter& parameter = *operation.findParameter(SettingKey::parse(key).name);
        if (parameter.kind == ParameterKind::File) {
            return {};
        }
        if (parameter.name != "channels") {
            alone.settings[parameter.name] =
                parameter.kind == ParameterKind::Input ? std::string(kSourceId) : text;
        }
    }
    return operation.runsUserCode ? std::nullopt : std::optional(alone);
}

/// Two balls that touch, with noise if they are intensities, so that steps on objects have work to do.
Volume rehearsalStack(DType dtype, Content content, const Spacing& spacing) {
    VolumeInfo info = VolumeInfo::of({.space = kRehearsalSize}, dtype, spacing);
    info.content = content;
    Volume stack(info);
    std::minstd_rand random;  // NOLINT(cert-msc*): any noise will do
    visitDType(dtype, [&]<class Voxel>(Voxel) {
        auto voxel = stack.voxels<Voxel>().begin();
        forEachVoxelOf(Box3::of(kRehearsalSize), [&](const Index3& at) {
            const std::int64_t across = std::abs(at[kX] - 32) - 8;
            const bool isInside =
                4 * (at[kZ] - 8) * (at[kZ] - 8) + (at[kY] - 24) * (at[kY] - 24) + across * across < 90;
            const auto level = static_cast<Voxel>((isInside ? 90 : 10) + random() % 9);
            *voxel++ = content == Content::Intensity ? level : static_cast<Voxel>(isInside ? 1 : 0);
        });
    });
    return stack;
}

}  // namespace

struct Rehearsals::Queue {
    std::mutex mutex;
    std::deque<Rehearsal> waiting;
    std::set<std::filesystem::path> begun;
    std::size_t helpers = 0;

    bool isNew(const Rehearsal& rehearsal) const {
        std::error_code unreadable;
        return rehearsal.mark.has_parent_path() && !begun.contains(rehearsal.mark) &&
               !exists(rehearsal.mark, unreadable);
    }

    /// A helper that gets none has ended.
    std::optional<Rehearsal> next() {
        const std::lock_guard lock(mutex);
        for (; !waiting.empty(); waiting.pop_front()) {
            if (isNew(waiting.front())) {
                begun.insert(waiting.front().mark);
                return waiting.front();
            }
        }
        --helpers;
        return {};
    }

    void work() {
        std::optional<HelperProcess> helper;
        while (const std::optional<Rehearsal> rehearsal = next()) {
            try {
                if (!(helper ? *helper : helper.emplace())
                         .ask({kRehearsalService, rehearsal->request, kLongestRehearsal})) {
                    helper.reset();
                }
                create_directories(rehearsal->mark.parent_path());
                writeFileAtomically(rehearsal->mark, "");
            } catch (const std::exception&) {
                helper.reset();  // the step is then compiled when it is needed
            }
        }
    }
};

Rehearsals::Rehearsals(const Registry& registry, DeviceInfo device)
    : registry_(registry), device_(std::move(device)), queue_(std::make_shared<Queue>()) {}

Rehearsals::~Rehearsals() {
    const std::lock_guard lock(queue_->mutex);
    queue_->waiting.clear();
}

void Rehearsals::addPresets() {
    for (const DType dtype : {DType::UInt16, DType::UInt8}) {
        const VolumeInfo input = VolumeInfo::of({.space = kRehearsalSize}, dtype, {0.4, 0.2, 0.2});
        for (const Preset& preset : presets()) {
            const Rehearsal rehearsal =
                rehearsalOf(registry_, device_, input, presetPipeline(registry_, preset, input).steps);
            const std::lock_guard lock(queue_->mutex);
            queue_->waiting.push_back(rehearsal);
        }
    }
    startHelpers();
}

void Rehearsals::addSteps(const Pipeline& pipeline, const Graph& graph) {
    std::vector<Rehearsal> wanted;
    for (std::size_t index = 0; index < pipeline.steps.size(); ++index) {
        const auto& channels = graph.step(index).channels;
        const auto bound =
            std::ranges::find_if(channels, [](const Node::Channel& each) { return each.task != nullptr; });
        if (const std::optional<Step> step = pipeline.steps[index].enabled
                                                 ? standingAlone(registry_, pipeline.steps[index])
                                                 : std::nullopt;
            step && bound != channels.end()) {
            wanted.push_back(rehearsalOf(registry_, device_, bound->inputs.front()->info, {*step}));
        }
    }
    {
        const std::lock_guard lock(queue_->mutex);
        std::erase_if(wanted, [&](const Rehearsal& rehearsal) { return !queue_->isNew(rehearsal); });
        if (!wanted.empty()) {
            queue_->begun.insert(wanted.front().mark);
            queue_->waiting.insert(queue_->waiting.begin(), wanted.begin() + 1, wanted.end());
        }
    }
    startHelpers();
}

void Rehearsals::startHelpers() {
    std::erase_if(helpers_, [](const auto& helper) { return helper->isDone(); });
    const std::lock_guard lock(queue_->mutex);
    std::erase_if(queue_->waiting, [&](const Rehearsal& rehearsal) { return !queue_->isNew(rehearsal); });
    const std::size_t most = std::clamp(std::thread::hardware_concurrency(), 1U, kMostHelpers);
    for (; queue_->helpers < std::min(most, queue_->waiting.size()); ++queue_->helpers) {
        helpers_.push_back(std::make_unique<SideTask<void>>([queue = queue_] { queue->work(); }));
    }
}

bool Rehearsals::isBusy() const {
    const std::lock_guard lock(queue_->mutex);
    return queue_->helpers > 0;
}

std::string serveRehearsal(const std::string& request) {
    constexpr std::size_t kFirstStep = 6;
    lowerOwnPriority();
    const std::vector<std::string> lines = split(request, '\n');
    try {
        static const Registry kRegistry = Registry::builtIn();
        Pipeline pipeline;
        for (const std::string& line : std::span(lines).subspan(kFirstStep)) {
            pipeline.steps.push_back(parseStep(kRegistry, line));
        }
        const Volume stack =
            rehearsalStack(parseDType(lines[1]).value_or(DType::UInt16),
                           static_cast<Content>(parseInteger(lines[2]).value_or(0)),
                           {parseNumber(lines[3]), parseNumber(lines[4]), parseNumber(lines[5])});
        const Graph graph(kRegistry, pipeline, std::make_shared<MemorySource>(stack));
        const Box whole = Box::of(graph.result().info.shape);
        for (const DeviceInfo& device : discoverDevices().devices) {
            if (device.id == lines[0]) {
                Context context(device);
                // A preview takes other kernels than an export until those of the export are loaded.
                Evaluator(context, MemoryBudget::forDevice(device))
                    .preview(graph.result(), whole, Accuracy::Exact);
                Evaluator(context, MemoryBudget::forDevice(device)).evaluate(graph.result(), whole);
            }
        }
    } catch (const std::exception& error) {
        return error.what();  // such as a step that does not fit so small a stack
    }
    return {};
}

}  // namespace voxkiln
