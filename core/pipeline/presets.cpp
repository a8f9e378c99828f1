#include "core/pipeline/presets.h"

#include <algorithm>

#include "core/base/text.h"
#include "core/ops/arguments.h"
#include "core/volume/finest_spacing.h"

namespace voxkiln {
namespace {

/// `text` is one number, in voxels of the finest axis. So is the result, unless the axes need different ones.
std::string inProportionToVoxels(const Parameter& parameter, const std::string& text,
                                 const VolumeInfo& input) {
    const bool isWindow = parameter.kind == ParameterKind::Sizes;
    const std::optional<double> finest = finestSpacing(input);
    if (!finest || (!isWindow && parameter.kind != ParameterKind::Lengths)) {
        return text;
    }
    std::vector<std::string> parts;
    bool differs = false;
    for (const Axis axis : kAxes) {
        if (input.shape.space[axis] == 1) {
            parts.emplace_back(isWindow ? "1" : "0");
            continue;
        }
        const double voxels = parseNumber(text).value() * *finest / *input.spacing[axis];
        parts.push_back(formatNumber(isWindow ? nearestOdd(voxels) : voxels, 3));
        differs = differs || parts.back() != text;
    }
    return differs ? join(parts, ",") : text;
}

}  // namespace

const Preset* findPreset(std::string_view name) {
    const std::span<const Preset> all = presets();
    const auto found = std::ranges::find(all, name, &Preset::name);
    return found == all.end() ? nullptr : &*found;
}

Pipeline presetPipeline(const Registry& registry, const Preset& preset, const VolumeInfo& input) {
    Pipeline pipeline;
    for (const std::string& text : preset.steps) {
        Step& step = pipeline.steps.emplace_back(parseStep(registry, text));
        // What the file says of its optics is better than a preset's guess.
        std::erase_if(step.settings, [&](const auto& setting) {
            const auto fromOptics = registry.get(step.operation).findParameter(setting.first)->fromOptics;
            return fromOptics != nullptr && setting.first != "model" &&
                   std::ranges::none_of(input.optics.list(input.shape.c), &std::string::empty, fromOptics);
        });
        for (auto& [key, value] : step.settings) {
            value = inProportionToVoxels(*registry.get(step.operation).findParameter(key), value, input);
        }
    }
    return pipeline;
}

}  // namespace voxkiln
