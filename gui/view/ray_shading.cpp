#include "gui/view/ray_shading.h"

#include <QColor>
#include <algorithm>
#include <cmath>

#include "gui/model/colour_map.h"

namespace voxkiln {
namespace {

constexpr const char* kRayFunctions = R"(
vec4 ray_brightness(vec4 shades) {
    return clamp(shades * ray_table[0] + ray_table[1], 0.0, 1.0);
}

vec4 ray_colour(int channel, float brightness) {
    float position = brightness * float(RAY_COLOURS - 1);
    int node = min(int(position), RAY_COLOURS - 2);
    int row = 3 + channel * RAY_COLOURS + node;
    return mix(ray_table[row], ray_table[row + 1], position - float(node));
}
)";

constexpr const char* kRayMaximum = R"(
ray_peak = max(ray_peak, ray_brightness(texture(in_volume[0], g_dataPos)));
)";

constexpr const char* kRayAttenuated = R"(
vec4 ray_here = ray_brightness(texture(in_volume[0], g_dataPos));
ray_peak = max(ray_peak, ray_here * ray_light);
ray_light *= exp(-ray_here * ray_table[2]);
)";

constexpr const char* kRayPeaksAdded = R"(
g_fragColor = vec4(0.0, 0.0, 0.0, 1.0);
for (int channel = 0; channel < RAY_CHANNELS; ++channel) {
    g_fragColor.rgb += ray_colour(channel, ray_peak[channel]).rgb;
}
)";

constexpr const char* kRayComposite = R"(
vec4 ray_here = ray_brightness(texture(in_volume[0], g_dataPos));
vec3 ray_glow = vec3(0.0);
float ray_clear = 1.0;
for (int channel = 0; channel < RAY_CHANNELS; ++channel) {
    vec4 colour = ray_colour(channel, ray_here[channel]);
    ray_glow += colour.rgb * colour.a;
    ray_clear *= 1.0 - colour.a;
}
g_fragColor += (1.0 - g_fragColor.a) * vec4(ray_glow, 1.0 - ray_clear);
)";

double opacityAt(const OpacityCurve& curve, double brightness) {
    const auto next = std::ranges::upper_bound(curve, brightness, {}, &OpacityPoint::brightness);
    if (next == curve.begin() || next == curve.end()) {
        return (next == curve.begin() ? curve.front() : curve.back()).opacity;
    }
    const OpacityPoint& last = *std::prev(next);
    return std::lerp(last.opacity, next->opacity,
                     (brightness - last.brightness) / (next->brightness - last.brightness));
}

}  // namespace

RayShading RayShading::of(const VolumeScene& scene) {
    const std::string declarations = "const int RAY_COLOURS = " + std::to_string(kRayColours) +
                                     ";\nconst int RAY_CHANNELS = " + std::to_string(scene.channels.size()) +
                                     ";" + kRayFunctions;
    if (scene.rendering == Rendering::Composite) {
        return {declarations, "", kRayComposite, ""};
    }
    return {declarations, "vec4 ray_peak = vec4(0.0);\nvec4 ray_light = vec4(1.0);\n",
            scene.rendering == Rendering::Maximum ? kRayMaximum : kRayAttenuated, kRayPeaksAdded};
}

RayTable rayTableOf(const VolumeScene& scene, const VolumeShades& shades, double step) {
    // Both are per diagonal of the volume, so that the picture depends neither on its size nor on the step.
    constexpr double kStrongestFading = 100;
    constexpr double kOpaqueLayers = 150;
    RayTable table{};
    for (std::size_t channel = 0; channel < scene.channels.size(); ++channel) {
        ChannelLook look = scene.channels[channel].stack.look;
        const Interval& range = shades.range(channel);
        const double width = look.contrast.high - look.contrast.low;
        table[0][channel] = static_cast<float>((range.high - range.low) / width);
        table[1][channel] = static_cast<float>((range.low - look.contrast.low) / width);
        table[2][channel] = static_cast<float>(scene.attenuation * kStrongestFading * step);
        look.contrast = {0, 1};
        // Blended samples cannot tell which voxels clip.
        look.colourMap = look.colourMap == "hilo" ? "grey" : look.colourMap;
        look.coloursObjects = false;
        const ColourMap colourOf(look);
        for (std::size_t node = 0; node < kRayColours; ++node) {
            const double brightness = static_cast<double>(node) / (kRayColours - 1);
            const QColor colour(colourOf(brightness));
            const double clear = std::pow(1 - opacityAt(look.opacity, brightness), kOpaqueLayers * step);
            table[3 + channel * kRayColours + node] = {colour.redF(), colour.greenF(), colour.blueF(),
                                                       static_cast<float>(1 - clear)};
        }
    }
    return table;
}

}  // namespace voxkiln
