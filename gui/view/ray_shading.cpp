#include "gui/view/ray_shading.h"

#include <QColor>
#include <algorithm>
#include <cmath>

#include "core/ops/render/colour_map.h"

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

// Objects are opaque, and lit from the eye. Blending would make up hues, so each sample takes the nearest
// voxel.
constexpr const char* kRayObjectFunctions = R"(
float ray_object(ivec3 voxel) {
    bool inside = all(greaterThanEqual(voxel, ivec3(0))) && all(lessThan(voxel, textureSize(in_volume[0], 0)));
    return inside ? floor(texelFetch(in_volume[0], voxel, 0)[RAY_CHANNELS] * 65535.0 + 0.5) : 0.0;
}

float ray_lighting(ivec3 voxel, float object, vec3 direction) {
    vec3 inwards = vec3(0.0);
    for (int around = 0; around < 27; ++around) {
        ivec3 offset = ivec3(around % 3, around / 3 % 3, around / 9) - 1;
        inwards += ray_object(voxel + offset) == object ? vec3(offset) : vec3(0.0);
    }
    vec3 size = ray_table[RAY_LAST].xyz;
    vec3 sight = normalize(direction * vec3(textureSize(in_volume[0], 0)) * size);
    return inwards == vec3(0.0) ? 1.0 : 0.45 + 0.55 * abs(dot(normalize(inwards / size), sight));
}
)";

constexpr const char* kRayObjectStart = R"(
float ray_hit = 0.0;
ivec3 ray_hit_voxel = ivec3(0);
float ray_selected = ray_table[RAY_LAST].w;
)";

// The selected object shows through those in front of it.
constexpr const char* kRayObjectSample = R"(
if (ray_hit == 0.0 || (ray_selected > 0.0 && ray_hit != ray_selected)) {
    ivec3 voxel = ivec3(g_dataPos * vec3(textureSize(in_volume[0], 0)));
    float object = ray_object(voxel);
    if (object > 0.0 && (ray_hit == 0.0 || object == ray_selected)) {
        ray_hit = object;
        ray_hit_voxel = voxel;
    }
}
)";

constexpr const char* kRayObjectOverImage = R"(
if (ray_hit > 0.0) {
    vec3 colour = ray_colour(RAY_CHANNELS, (ray_hit - 0.5) / 65535.0).rgb;
    colour *= ray_lighting(ray_hit_voxel, ray_hit, g_dirStep);
    colour *= ray_selected == 0.0 || ray_hit == ray_selected ? 1.0 : 0.55;
    g_fragColor = mix(min(g_fragColor, 1.0), vec4(colour, 1.0), ray_hit == ray_selected ? 1.0 : 0.75);
}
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
    RayShading shading{declarations, "", kRayComposite, ""};
    if (scene.rendering != Rendering::Composite) {
        shading = {declarations, "vec4 ray_peak = vec4(0.0);\nvec4 ray_light = vec4(1.0);\n",
                   scene.rendering == Rendering::Maximum ? kRayMaximum : kRayAttenuated, kRayPeaksAdded};
    }
    if (scene.hasObjects()) {
        shading.declarations += "const int RAY_LAST = " + std::to_string(std::tuple_size_v<RayTable> - 1) +
                                ";" + kRayObjectFunctions;
        shading.start += kRayObjectStart;
        shading.eachSample += kRayObjectSample;
        shading.end += kRayObjectOverImage;
    }
    return shading;
}

RayTable rayTableOf(const VolumeScene& scene, const VolumeShades& shades, double step) {
    // Both are for a `step` of 1, so that the picture depends neither on the volume's size nor on the step.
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
    for (std::size_t node = 0; scene.hasObjects() && node < kRayColours; ++node) {
        const QColor colour(ColourMap::colourOfHue(static_cast<double>(node) / (kRayColours - 1)));
        table[3 + scene.channels.size() * kRayColours + node] = {colour.redF(), colour.greenF(),
                                                                 colour.blueF(), 1};
    }
    const Vector3 size = scene.channels.front().stack.volume.info().placement.steps();
    table.back() = {static_cast<float>(size[kX]), static_cast<float>(size[kY]), static_cast<float>(size[kZ]),
                    static_cast<float>(
                        VolumeShades::shadeOfObject(static_cast<double>(scene.selectedObject.value_or(0))))};
    return table;
}

}  // namespace voxkiln
