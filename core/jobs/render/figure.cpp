#include "core/jobs/render/figure.h"

#include <cmath>
#include <set>

#include "core/jobs/render/captions.h"
#include "core/ops/render/colour_map.h"

namespace voxkiln {
namespace {

Interval contrastOfProjection(std::vector<float> pixels) {
    constexpr double kSaturatedPixels = 0.001;
    std::erase_if(pixels, [](float pixel) { return !std::isfinite(pixel); });
    if (pixels.empty()) {
        return {0, 1};
    }
    std::ranges::sort(pixels);
    const double darkest = pixels.front();
    const auto saturated = static_cast<std::size_t>(static_cast<double>(pixels.size()) * kSaturatedPixels);
    for (const double brightest : {pixels[pixels.size() - 1 - saturated], pixels.back()}) {
        if (brightest > darkest) {
            return {darkest, brightest};
        }
    }
    return darkest == 0 ? Interval{0, 1} : Interval{std::min(0.0, 2 * darkest), darkest};
}

/// Clears the inside of each object. The line is as thick in a large picture as in a small one.
std::vector<float> outlinedObjects(const std::vector<float>& labels, std::int64_t width) {
    const std::int64_t height = std::ssize(labels) / width;
    const std::int64_t reach = 1 + std::max(width, height) / 500;
    std::vector<float> outlines(labels.size());
    for (std::int64_t at = 0; at < std::ssize(labels); ++at) {
        const auto differs = [&](std::int64_t down, std::int64_t right) {
            return labels[std::clamp<std::int64_t>(at / width + down, 0, height - 1) * width +
                          std::clamp<std::int64_t>(at % width + right, 0, width - 1)] != labels[at];
        };
        const bool isOnEdge =
            differs(-reach, 0) || differs(reach, 0) || differs(0, -reach) || differs(0, reach);
        outlines[at] = isOnEdge ? labels[at] : 0;
    }
    return outlines;
}

}  // namespace

Figure::Figure(Context& context, MemoryBudget budget, const FigureDesign& design)
    : design_(design), layout_(design) {
    std::set<const Node*> nodes;
    for (const FigureLayer& layer : design.layers) {
        nodes.insert(layer.node);
    }
    for (const Node* node : nodes) {
        projectors_.try_emplace(node, context,
                                MemoryBudget{budget.device / nodes.size(), budget.host / nodes.size()}, *node,
                                design.box);
    }
}

std::vector<std::string> Figure::notices() const {
    Report all;
    for (const auto& [node, projector] : projectors_) {
        all.addNotices(projector.notices());
    }
    return all.notices;
}

std::vector<float> Figure::project(std::size_t layer, std::int64_t frame, const RayLight& light,
                                   const std::stop_token& stop) {
    const FigureLayer& own = design_.layers[layer];
    const std::int64_t t = std::min(design_.times.begin + frame / design_.turns, own.node->info.shape.t - 1);
    return layout_.pixelsOf(projectors_.at(own.node).project(
        {t, own.channel}, layout_.viewOf(frame % design_.turns), light, stop));
}

/// Once for all frames, so that a movie neither flickers nor hides a change of brightness.
Interval Figure::measureContrast(std::size_t layer, const std::stop_token& stop) {
    constexpr std::int64_t kMostTimesToMeasure = 8;
    const std::int64_t count = std::min(design_.times.size(), kMostTimesToMeasure);
    Interval all{HUGE_VAL, -HUGE_VAL};
    for (std::int64_t sample = 0; sample < count; ++sample) {
        const std::int64_t t = sample * (design_.times.size() - 1) / std::max<std::int64_t>(count - 1, 1);
        const Interval own =
            contrastOfProjection(project(layer, t * design_.turns, {.nearest = design_.nearest}, stop));
        // Later time points may have the empty border of a drift correction, which is darker than any voxel.
        all = {sample == 0 ? own.low : all.low, std::max(all.high, own.high)};
    }
    return all;
}

Canvas Figure::colour(std::size_t layer, std::int64_t frame, const std::stop_token& stop) {
    ChannelLook look = design_.layers[layer].look;
    if (look.autoContrast != AutoContrast::Off && !look.coloursObjects) {
        if (!measuredContrasts_.contains(layer)) {
            measuredContrasts_[layer] = measureContrast(layer, stop);
        }
        look.contrast = measuredContrasts_[layer];
    }
    RayLight light{.nearest = design_.nearest || look.coloursObjects};
    if (design_.attenuation > 0 && !look.coloursObjects) {
        light = {look.contrast.low, look.contrast.high, design_.attenuation, light.nearest};
        look.contrast = {0, 1};
    }
    std::vector<float> values = project(layer, frame, light, stop);
    if (look.coloursObjects && look.outlinesObjects) {
        values = outlinedObjects(values, layout_.panelWidth);
    }
    Canvas canvas(layout_.panelWidth, layout_.panelHeight);
    const ColourMap map(look);
    std::ranges::transform(values, canvas.pixels.begin(), [&](float value) { return map.exactly(value); });
    return canvas;
}

void Figure::addCaptions(Canvas& canvas, std::size_t panel, std::int64_t frame) const {
    const std::vector<std::size_t>& layers = layout_.panels()[panel];
    const bool isLast = panel + 1 == layout_.panels().size();
    const VolumeInfo& grid = design_.grid();
    Captions captions(canvas);
    if (design_.names && isLast && panel > 0) {
        captions.addName("Merge", Canvas::kWhite);
    } else if (design_.names) {
        for (const std::size_t layer : layers) {
            const FigureLayer& own = design_.layers[layer];
            const std::uint32_t brightest = ColourMap(own.look)(own.look.contrast.high);
            if (!own.look.coloursObjects) {
                captions.addName(own.name, brightest == Canvas::kBlack ? Canvas::kWhite : brightest);
            }
        }
    }
    if (design_.clock && isLast) {
        captions.addClock(grid.timing, design_.times.begin + frame / design_.turns, grid.shape.t);
    }
    if (design_.scaleBar && isLast) {
        const bool calibrated = grid.spacing[kX].has_value();
        captions.addScaleBar(layout_.pixelSize / (calibrated ? 1 : grid.placement.steps()[kX]), calibrated);
    }
}

Canvas Figure::draw(std::int64_t frame, const std::stop_token& stop) {
    constexpr double kOpacityOfObjects = 0.45;
    Canvas whole(layout_.width, layout_.height, Canvas::kWhite);
    Canvas merged(layout_.panelWidth, layout_.panelHeight);
    const auto place = [&](Canvas& canvas, std::size_t panel) {
        addCaptions(canvas, panel, frame);
        const auto [left, top] = layout_.cornerOf(panel);
        whole.paste(canvas, left, top);
    };
    std::size_t images = 0;
    for (std::size_t layer = 0; layer < design_.layers.size(); ++layer) {
        if (!design_.layers[layer].look.coloursObjects) {
            Canvas alone = colour(layer, frame, stop);
            std::ranges::transform(merged.pixels, alone.pixels, merged.pixels.begin(), addLight);
            if (const std::size_t panel = images++; layout_.panels().size() > 1) {
                place(alone, panel);
            }
        }
    }
    for (std::size_t layer = 0; layer < design_.layers.size(); ++layer) {
        if (const ChannelLook& look = design_.layers[layer].look; look.coloursObjects) {
            const double opacity = look.outlinesObjects || images == 0 ? 1 : kOpacityOfObjects;
            std::ranges::transform(
                merged.pixels, colour(layer, frame, stop).pixels, merged.pixels.begin(),
                [opacity](std::uint32_t below, std::uint32_t object) {
                    return object == Canvas::kBlack ? below : colourBetween(below, object, opacity);
                });
        }
    }
    place(merged, layout_.panels().size() - 1);
    return whole;
}

}  // namespace voxkiln
