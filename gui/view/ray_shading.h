#pragma once

#include <array>
#include <string>

#include "gui/model/layers/volume_scene.h"

// VTK casts the rays, and this says what colour each gets. VTK's own blend modes have no attenuated maximum.

namespace voxkiln {

/// GLSL for the four shading slots of VTK's ray caster. It changes only with the rendering, the number of
/// channels and whether there are objects; all else is in the table.
struct RayShading {
    static constexpr const char* kTableName = "ray_table";

    std::string declarations;
    std::string start;
    std::string eachSample;
    std::string end;

    static RayShading of(const VolumeScene& scene);
    bool operator==(const RayShading&) const = default;
};

/// Few enough to fit the uniforms that OpenGL 3.2 promises.
inline constexpr std::size_t kRayColours = 33;
/// Three rows with a number for each channel (gain, offset, fading), then each channel's colours, and last
/// the voxel's size (x, y, z) with the shade of the selected object. Objects have the colours after the last
/// channel's.
using RayTable = std::array<std::array<float, 4>, 4 + kMostVolumeChannels * kRayColours>;

/// `step` is the distance between samples, as a part of the volume's diagonal, or of less if it is flat.
RayTable rayTableOf(const VolumeScene& scene, const VolumeShades& shades, double step);

}  // namespace voxkiln
