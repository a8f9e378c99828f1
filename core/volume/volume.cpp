#include "core/volume/volume.h"

#include <cmath>
#include <new>
#include <numeric>

#include "core/base/error.h"
#include "core/base/platform.h"
#include "core/base/text.h"

namespace voxkiln {

bool isValidShape(const Shape& shape) {
    std::int64_t voxels = 1;
    for (const std::int64_t length : {shape.t, shape.c, shape.space[kZ], shape.space[kY], shape.space[kX]}) {
        if (length < 1 || length > kLongestAxis || length > kMostVoxels / voxels) {
            return false;
        }
        voxels *= length;
    }
    return true;
}

VolumeInfo VolumeInfo::of(const Shape& shape, DType dtype, const Spacing& spacing) {
    return {.shape = shape,
            .dtype = dtype,
            .spacing = spacing,
            .placement = Placement::of(spacing),
            .content = dtype == DType::Complex64 ? Content::Complex : Content::Intensity};
}

Placement VolumeInfo::toWorld() const {
    return world ? world->fromSource.after(placement) : placement;
}

bool VolumeInfo::hasPlace() const {
    return world || toWorld() != Placement::scaling(toWorld().steps());
}

std::array<std::optional<double>, 3> VolumeInfo::origin() const {
    std::array<std::optional<double>, 3> known;
    if (hasPlace() && !isPlacedWithoutUnit) {
        for (const Axis axis : kAxes) {
            // A distance from the source's first voxel is in micrometres only if its voxel size is known.
            if (spacing[axis] || (world && placement.rows[axis][3] == 0)) {
                known[axis] = toWorld().rows[axis][3];
            }
        }
    }
    return known;
}

double VolumeInfo::saturationOf(std::int64_t channel) const {
    const std::optional<int> bits = optics[channel].significantBits;
    return std::min(highestValue(dtype), bits ? std::ldexp(1, *bits) - 1 : HUGE_VAL);
}

VolumeInfo VolumeInfo::withChannels(const std::vector<std::int64_t>& channels) const {
    const auto chosen = [&](const auto& all) {
        std::vector<std::remove_cvref_t<decltype(all[0])>> kept;
        kept.reserve(channels.size());
        for (const std::int64_t channel : channels) {
            kept.push_back(all[channel]);
        }
        return kept;
    };
    VolumeInfo part = *this;
    part.shape.c = std::ssize(channels);
    part.content = PerChannel(chosen(content));
    part.optics = PerChannel(chosen(optics));
    part.channelNames = channelNames.empty() ? channelNames : chosen(channelNames);
    part.channelColours = channelColours.empty() ? channelColours : chosen(channelColours);
    std::vector<std::pair<const Recorded*, std::int64_t>> origins;
    origins.reserve(channels.size());
    for (const std::int64_t channel : channels) {
        origins.emplace_back(&recorded, channel);
    }
    part.recorded = Recorded::ofChannels(origins);
    return part;
}

VolumeInfo VolumeInfo::cropped(const Box& box) const {
    if (const Box whole = Box::of(shape); !whole.c.contains(box.c) || !whole.t.contains(box.t)) {
        throw UsageError("the stack does not have those channels or time points");
    }
    std::vector<std::int64_t> channels(std::max<std::int64_t>(box.c.size(), 0));
    std::iota(channels.begin(), channels.end(), box.c.begin);
    VolumeInfo part = box.c.size() == shape.c ? *this : withChannels(channels);
    part.shape = box.shape();
    Vector3 corner{};
    for (const Axis axis : kAxes) {
        corner[axis] = static_cast<double>(box.space[axis].begin);
    }
    const Placement toWhole = Placement::scaling({1, 1, 1}, corner);
    part.placement = placement.after(toWhole);
    part.timing = timing.cropped(box.t);
    part.recorded = part.recorded.seenThrough(toWhole).ofFrames(box.t, {0, box.c.size()});
    return part;
}

Volume::Volume(VolumeInfo info) : info_(std::move(info)) {
    if (!isValidShape(info_.shape)) {
        throw UsageError("a volume of " + formatSize(info_.shape.space) + " voxels is empty or too large");
    }
    constexpr std::size_t kLargePage = std::size_t{2} << 20;
    const std::size_t size = info_.bytes();
    const bool large = size >= 2 * kLargePage;
    const std::align_val_t alignment{large ? kLargePage : 64};
    void* memory = ::operator new(size, alignment, std::nothrow);
    if (memory == nullptr) {
        throw OutOfMemory("there is not enough RAM for a volume of " + formatBytes(size));
    }
    data_.reset(static_cast<std::byte*>(memory),
                [alignment](std::byte* block) { ::operator delete(block, alignment); });
    if (large) {
        adviseLargePages(memory, size);
    }
}

double Volume::at(Frame frame, const Index3& index) const {
    const Shape& shape = info_.shape;
    if (!Box::of(shape).contains(Box::in(frame, Box3::at(index, {1, 1, 1})))) {
        throw UsageError("the voxel lies outside the volume");
    }
    std::int64_t offset = frame.t * shape.c + frame.c;
    for (const Axis axis : kAxes) {
        offset = offset * shape.space[axis] + index[axis];
    }
    if (info_.dtype == DType::Complex64) {
        return std::abs(voxels<std::complex<float>>()[offset]);
    }
    return visitDType(info_.dtype,
                      [&](auto zero) { return static_cast<double>(voxels<decltype(zero)>()[offset]); });
}

std::size_t Volume::countAs(DType dtype) const {
    if (dtype != info_.dtype) {
        throw UsageError("the volume holds " + dtypeName(info_.dtype) + ", not " + dtypeName(dtype));
    }
    return bytes().size() / byteSize(dtype);
}

}  // namespace voxkiln
