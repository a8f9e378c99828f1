#pragma once

#include <algorithm>
#include <optional>
#include <vector>

#include "gui/model/layers/display.h"
#include "gui/model/layers/plane_sampling.h"

namespace voxkiln {

/// What any graphics card has room for: the parts of a texel, and the voxels of all channels together.
inline constexpr std::size_t kMostVolumeChannels = 4;
inline constexpr std::int64_t kMostTextureVoxels = std::int64_t{1} << 25;
inline constexpr std::int64_t kLongestTextureSide = 2048;

/// All that the 3D view draws.
struct VolumeScene {
    struct Channel {
        Layer stack;  ///< all channels' volumes are of one size
        std::optional<Layer> result;
        bool staysInCrop = false;  ///< although it has no result

        /// Numbered objects are drawn over the stack. Any other result takes its place.
        bool findsObjects() const { return result && result->look.coloursObjects; }
        bool hasObjects() const { return findsObjects() || stack.look.coloursObjects; }
    };

    std::vector<Channel> channels;
    /// Where the results take the stack's place, in the voxels of a source that lies at `source`.
    std::optional<Box3> crop;
    Placement source;
    Rendering rendering = Rendering::Maximum;
    double attenuation = 0;
    std::optional<std::int64_t> selectedObject;

    bool hasObjects() const { return std::ranges::any_of(channels, &Channel::hasObjects); }
    /// Of a texel: one for each channel, and a last one that the objects of all channels share.
    std::size_t parts() const { return channels.size() + (hasObjects() ? 1 : 0); }
    /// Whether the two give the same picture.
    bool looksLike(const VolumeScene& other) const;
};

/// The voxels of a scene as a graphics card takes them: 16-bit shades, with the channels of a voxel side by
/// side. The shades reach well past the contrast, so that most changes of contrast leave them as they are.
class VolumeShades {
public:
    static constexpr double kBrightest = 65535;

    /// Its hue, from 1 up. The background is 0.
    static std::uint16_t shadeOfObject(double number);

    /// Returns the new shades, or nothing if the last ones still serve.
    std::optional<std::vector<std::uint16_t>> update(const VolumeScene& scene);
    /// The values that the darkest and the brightest shade stand for.
    const Interval& range(std::size_t channel) const { return ranges_.at(channel); }

private:
    bool servesFor(const VolumeScene& scene) const;

    VolumeScene last_;
    std::vector<Interval> ranges_;
};

}  // namespace voxkiln
