#include "gui/model/layers/volume_scene.h"

#include <algorithm>
#include <cmath>

#include "core/ops/render/colour_map.h"

namespace voxkiln {
namespace {

/// A straight map from voxel values to shades.
struct Shading {
    double zero = 0;
    double shadesPerUnit = 1;

    /// NaN becomes 0.
    std::uint16_t operator()(double value) const {
        const double shade = (value - zero) * shadesPerUnit + 0.5;
        return static_cast<std::uint16_t>(shade > 0 ? std::min(shade, VolumeShades::kBrightest) : 0);
    }
};

/// Objects that are not chosen would hide those that are.
std::uint16_t shadeIfChosen(double number, const ChannelLook& look) {
    return number >= 1 && (!look.chosenObjects || look.chosenObjects->contains(number))
               ? VolumeShades::shadeOfObject(number)
               : 0;
}

double widthOf(const Interval& interval) {
    return interval.high - interval.low;
}

/// The factor and offset that give a result's value the brightness in the stack's look that it has in its
/// own.
std::pair<double, double> intoStackValues(const VolumeScene::Channel& channel) {
    const bool isReplaced = channel.result && !channel.findsObjects();
    const Interval& own = (isReplaced ? *channel.result : channel.stack).look.contrast;
    const double factor = widthOf(channel.stack.look.contrast) / widthOf(own);
    return {factor, channel.stack.look.contrast.low - own.low * factor};
}

bool hasSameVolumes(const VolumeScene& a, const VolumeScene& b) {
    const auto voxelsOf = [](const VolumeScene::Channel& channel) {
        return std::tuple(channel.stack.volume.bytes().data(),
                          channel.result ? channel.result->volume.bytes().data() : nullptr,
                          channel.findsObjects(), channel.staysInCrop, channel.stack.look.coloursObjects,
                          channel.stack.look.chosenObjects, intoStackValues(channel));
    };
    return a.crop == b.crop && std::ranges::equal(a.channels, b.channels, {}, voxelsOf, voxelsOf);
}

/// For each axis, the source's indices in the crop, and the offsets of the shades that they fall into.
using CropStops = std::array<std::vector<std::pair<double, std::int64_t>>, 3>;

Index3 shadeStridesOf(const VolumeScene& scene) {
    const Index3& size = scene.channels.front().stack.volume.info().shape.space;
    const auto parts = static_cast<std::int64_t>(scene.parts());
    return {size[kY] * size[kX] * parts, size[kX] * parts, parts};
}

CropStops cropStopsOf(const VolumeScene& scene) {
    const VolumeInfo& grid = scene.channels.front().stack.volume.info();
    const Placement toGrid = grid.placement.inverse().after(scene.source);
    const Index3 stride = shadeStridesOf(scene);
    CropStops stops;
    for (const Axis axis : kAxes) {
        for (std::int64_t index = (*scene.crop)[axis].begin; index < (*scene.crop)[axis].end; ++index) {
            const double cell = toGrid.rows[axis][axis] * static_cast<double>(index) + toGrid.rows[axis][3];
            stops[axis].emplace_back(
                static_cast<double>(index),
                std::clamp<std::int64_t>(std::llround(cell), 0, grid.shape.space[axis] - 1) * stride[axis]);
        }
    }
    return stops;
}

void emptyCrop(const VolumeScene& scene, std::size_t part, std::uint16_t empty,
               std::vector<std::uint16_t>& shades) {
    const CropStops stops = cropStopsOf(scene);
    const Index3 stride = shadeStridesOf(scene);
    for (std::int64_t z = stops[kZ].front().second; z <= stops[kZ].back().second; z += stride[kZ]) {
        for (std::int64_t y = stops[kY].front().second; y <= stops[kY].back().second; y += stride[kY]) {
            for (std::int64_t x = stops[kX].front().second; x <= stops[kX].back().second; x += stride[kX]) {
                shades[part + z + y + x] = empty;
            }
        }
    }
}

/// Empties the crop in one channel of `shades`, and fills it with the brightest voxels of the result.
/// Objects go to their own part instead.
void pasteResult(const VolumeScene& scene, std::size_t number, const Shading& shadeOf,
                 std::vector<std::uint16_t>& shades) {
    const VolumeScene::Channel& channel = scene.channels[number];
    CropStops stops = cropStopsOf(scene);
    const bool hasObjects = channel.findsObjects();
    std::uint16_t* const first = shades.data() + (hasObjects ? scene.channels.size() : number);
    if (!hasObjects) {
        // Anything far below black would swallow the result where the two are interpolated.
        const ChannelLook& look = channel.stack.look;
        emptyCrop(scene, number,
                  look.coloursObjects ? 0 : shadeOf(std::min(look.range.low, look.contrast.low)), shades);
    }
    if (!channel.result) {
        return;
    }

    const Volume& result = channel.result->volume;
    const Index3& extent = result.info().shape.space;
    Placement toResult = result.info().placement.inverse().after(scene.source);
    for (const Axis axis : kAxes) {
        // A projection is drawn in the middle of the crop, two planes thick so that no ray steps over it.
        if (extent[axis] == 1) {
            stops[axis] = {stops[axis][stops[axis].size() / 2],
                           stops[axis][std::max<std::size_t>(stops[axis].size() / 2, 1) - 1]};
            toResult.rows[axis] = {};
        }
    }
    const auto [factor, offset] = intoStackValues(channel);
    visitDType(result.info().dtype, [&, factor = factor, offset = offset]<class Voxel>(Voxel) {
        const Voxel* voxels = result.voxels<Voxel>().data();
        for (const auto& [z, planeOffset] : stops[kZ]) {
            for (const auto& [y, rowOffset] : stops[kY]) {
                const Vector3 rowStart = toResult.apply({z, y, 0});
                for (const auto& [x, columnOffset] : stops[kX]) {
                    std::int64_t at = 0;
                    bool inside = true;
                    for (const Axis axis : kAxes) {
                        const double index = rowStart[axis] + toResult.rows[axis][kX] * x + 0.5;
                        inside = inside && index >= 0 && index < static_cast<double>(extent[axis]);
                        at = inside ? at * extent[axis] + static_cast<std::int64_t>(index) : 0;
                    }
                    if (inside) {
                        std::uint16_t& shade = first[planeOffset + rowOffset + columnOffset];
                        const auto value = static_cast<double>(voxels[at]);
                        shade = std::max(shade, hasObjects ? shadeIfChosen(value, channel.result->look)
                                                           : shadeOf(value * factor + offset));
                    }
                }
            }
        }
    });
}

}  // namespace

bool VolumeScene::looksLike(const VolumeScene& other) const {
    const auto lookOf = [](const Channel& channel) {
        const ChannelLook& look = channel.stack.look;
        return std::tie(look.contrast.low, look.contrast.high, look.gamma, look.colourMap, look.opacity);
    };
    return rendering == other.rendering && attenuation == other.attenuation &&
           selectedObject == other.selectedObject && hasSameVolumes(*this, other) &&
           std::ranges::equal(channels, other.channels, {}, lookOf, lookOf);
}

std::uint16_t VolumeShades::shadeOfObject(double number) {
    return static_cast<std::uint16_t>(number >= 1 ? 1 + ColourMap::hueOfObject(number) * kBrightest : 0);
}

bool VolumeShades::servesFor(const VolumeScene& scene) const {
    constexpr double kFewestShades = 512;
    return hasSameVolumes(scene, last_) &&
           std::ranges::equal(scene.channels, ranges_, [](const auto& channel, const Interval& range) {
               const Interval& contrast = channel.stack.look.contrast;
               return range.low <= contrast.low && contrast.high <= range.high &&
                      widthOf(contrast) / widthOf(range) * kBrightest >= kFewestShades;
           });
}

std::optional<std::vector<std::uint16_t>> VolumeShades::update(const VolumeScene& scene) {
    constexpr double kContrastsToSpare = 3;
    if (scene.channels.empty() || servesFor(scene)) {
        return {};
    }
    last_ = {};
    ranges_.clear();
    const std::size_t parts = scene.parts();
    std::vector<std::uint16_t> shades(scene.channels.front().stack.volume.info().shape.voxels() * parts);
    const std::size_t objectPart = scene.channels.size();
    std::vector<Shading> shadings;
    for (std::size_t number = 0; number < scene.channels.size(); ++number) {
        const Layer& stack = scene.channels[number].stack;
        const double spare = kContrastsToSpare * widthOf(stack.look.contrast);
        ranges_.push_back({stack.look.contrast.low - spare, stack.look.contrast.high + spare});
        const Shading shadeOf{ranges_.back().low, kBrightest / widthOf(ranges_.back())};
        shadings.push_back(shadeOf);
        visitDType(stack.volume.info().dtype, [&]<class Voxel>(Voxel) {
            const bool isObjects = stack.look.coloursObjects;
            std::size_t at = isObjects ? objectPart : number;
            for (const Voxel voxel : stack.volume.voxels<Voxel>()) {
                const auto value = static_cast<double>(voxel);
                shades[at] =
                    isObjects ? std::max(shades[at], shadeIfChosen(value, stack.look)) : shadeOf(value);
                at += parts;
            }
        });
    }
    if (scene.crop && std::ranges::any_of(scene.channels, [](const VolumeScene::Channel& channel) {
            return channel.hasObjects() && !channel.staysInCrop;
        })) {
        emptyCrop(scene, objectPart, 0, shades);
    }
    for (std::size_t number = 0; scene.crop && number < scene.channels.size(); ++number) {
        if (!scene.channels[number].staysInCrop) {
            pasteResult(scene, number, shadings[number], shades);
        }
    }
    last_ = scene;
    return shades;
}

}  // namespace voxkiln
