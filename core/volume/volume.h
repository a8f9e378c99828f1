#pragma once

#include <array>
#include <cstddef>
#include <memory>
#include <optional>
#include <span>
#include <string>
#include <vector>

#include "core/volume/box.h"
#include "core/volume/channels.h"
#include "core/volume/dtype.h"
#include "core/volume/placement.h"
#include "core/volume/recorded.h"
#include "core/volume/timing.h"

namespace voxkiln {

/// The longest axis and the most voxels that a volume may have.
inline constexpr std::int64_t kLongestAxis = std::int64_t{1} << 30;
inline constexpr std::int64_t kMostVoxels = std::int64_t{1} << 50;
/// Whether every axis is at least 1 and the shape is within those limits.
bool isValidShape(const Shape& shape);
/// Of a file or a step's result. Each costs a task in every step, even if none of its voxels is read.
inline constexpr std::int64_t kMostChannels = 1 << 16;

/// Red, green and blue, each from 0 to 255.
using Colour = std::array<std::uint8_t, 3>;

/// All about a volume but its voxels.
struct VolumeInfo {
    Shape shape;
    DType dtype = DType::UInt8;
    Spacing spacing;
    Placement placement;
    PerChannel<Content> content;
    std::vector<std::string> channelNames;              ///< one for each channel, or none
    std::vector<std::optional<Colour>> channelColours;  ///< likewise
    PerChannel<Optics> optics;
    std::optional<World> world;
    /// Whether the numbers of `placement` and `world` are a file's own, in a unit that it does not name.
    bool isPlacedWithoutUnit = false;
    Timing timing;
    Recorded recorded;

    /// The description of a source, placed by its spacing.
    static VolumeInfo of(const Shape& shape, DType dtype, const Spacing& spacing = {});

    std::uint64_t bytes() const { return shape.voxels() * byteSize(dtype); }
    /// From voxel indices to the file's frame of reference, or else to the source's own space.
    Placement toWorld() const;
    /// Whether toWorld says more than the voxel size does.
    bool hasPlace() const;
    /// The centre of the first voxel by toWorld, in micrometres, on the axes where that is known.
    std::array<std::optional<double>, 3> origin() const;
    /// What the detector gives where it is saturated: by its significant bits, or else by the type.
    double saturationOf(std::int64_t channel) const;
    /// The description of a stack that has these channels of this one.
    VolumeInfo withChannels(const std::vector<std::int64_t>& channels) const;
    /// The description of a box of this volume, lying where it lay before. Throws UsageError for frames that
    /// it lacks.
    VolumeInfo cropped(const Box& box) const;
    bool operator==(const VolumeInfo&) const = default;
};

/// Voxels in host memory, in TCZYX order without gaps. Copies share the voxels.
class Volume {
public:
    Volume() = default;
    /// The voxels are not initialised. Throws OutOfMemory.
    explicit Volume(VolumeInfo info);

    const VolumeInfo& info() const { return info_; }
    std::span<std::byte> bytes() { return {data_.get(), data_ ? info_.bytes() : 0}; }
    std::span<const std::byte> bytes() const { return {data_.get(), data_ ? info_.bytes() : 0}; }

    /// Throws unless `Voxel` is the volume's type.
    template <class Voxel>
    std::span<Voxel> voxels() {
        return {reinterpret_cast<Voxel*>(data_.get()), countAs(dtypeOf<Voxel>())};
    }
    template <class Voxel>
    std::span<const Voxel> voxels() const {
        return {reinterpret_cast<const Voxel*>(data_.get()), countAs(dtypeOf<Voxel>())};
    }
    /// One voxel of any type, a complex one by its magnitude; too slow for loops over a whole stack.
    double at(Frame frame, const Index3& index) const;

private:
    std::size_t countAs(DType dtype) const;

    VolumeInfo info_;
    std::shared_ptr<std::byte> data_;
};

}  // namespace voxkiln
