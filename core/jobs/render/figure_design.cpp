#include "core/jobs/render/figure_design.h"

#include <cmath>

#include "core/base/text.h"
#include "core/ops/render/colour_map.h"
#include "core/ops/render/ray_caster.h"

namespace voxkiln {
namespace {

void requireWholeSetting(const std::string& name, std::int64_t value, std::int64_t low, std::int64_t high) {
    requireRenderSetting(name, static_cast<double>(value), static_cast<double>(low),
                         static_cast<double>(high));
}

}  // namespace

void requireRenderSetting(const std::string& name, double value, double low, double high) {
    if (!(value >= low && value <= high)) {
        throw UsageError("the " + name + " must lie between " + formatNumber(low) + " and " +
                         formatNumber(high) + ", and is " + formatNumber(value));
    }
}

FigureLayer usualLayerOf(const Node& node, std::int64_t channel) {
    if (node.kind != ResultKind::Volume) {
        throw UsageError(node.name + " gives a table, which cannot be rendered");
    }
    if (node.info.dtype == DType::Complex64) {
        refuseComplex();
    }
    requireWholeSetting("channel", channel, 0, node.info.shape.c - 1);
    const std::string name = node.info.channelNames.empty() ? "" : node.info.channelNames[channel];
    return {&node,
            channel,
            {.colourMap = ColourMap::defaultFor(node.info, channel),
             .coloursObjects = node.info.content[channel] == Content::Labels},
            name.empty() ? "Channel " + std::to_string(channel) : name};
}

void checkDesign(const FigureDesign& design) {
    for (const std::int64_t time : {design.times.begin, design.times.end - 1}) {
        requireWholeSetting("time point", time, 0, design.grid().shape.t - 1);
    }
    requireWholeSetting("number of frames", design.turns, 1, kMostTurntableFrames);
    requireWholeSetting("size", design.size.value_or(1), 1, kLongestPictureSide);
    requireRenderSetting("azimuth", design.azimuth, -360, 360);
    requireRenderSetting("elevation", design.elevation, -360, 360);
    requireRenderSetting("perspective", design.perspective, 0, kWidestPerspective);
    requireRenderSetting("attenuation", design.attenuation, 0, 1);
    for (const FigureLayer& layer : design.layers) {
        requireRenderSetting("gamma", layer.look.gamma, 0.01, 100);
        const auto [low, high] = layer.look.contrast;
        if (!(low < high) || !std::isfinite(high - low)) {
            throw UsageError("the contrast must go from a lower number to a higher one");
        }
    }
}

}  // namespace voxkiln
