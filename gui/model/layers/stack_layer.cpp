#include "gui/model/layers/stack_layer.h"

#include <cstring>

#include "core/base/job_control.h"
#include "core/ops/transform/warp_task.h"

namespace voxkiln {
namespace {

Index3 voxelAround(const Vector3& index) {
    Index3 voxel{};
    std::ranges::transform(index, voxel.begin(), [](double along) {
        return static_cast<std::int64_t>(
            std::floor(std::clamp<double>(along, -kLongestAxis, kLongestAxis) + 0.5));
    });
    return voxel;
}

/// The voxels that hold the corners of `box`, which reach so far past the centres of its outer voxels.
Box3 mappedCorners(const Box3& box, const Placement& map, double reach) {
    std::optional<Box3> all;
    forEachVoxelOf(Box3::of({2, 2, 2}), [&](const Index3& isHigh) {
        Vector3 corner{};
        for (const Axis axis : kAxes) {
            corner[axis] = isHigh[axis] != 0 ? static_cast<double>(box[axis].end - 1) + reach
                                             : static_cast<double>(box[axis].begin) - reach;
        }
        const Box3 voxel = Box3::at(voxelAround(map.apply(corner)), {1, 1, 1});
        all = hull(all.value_or(voxel), voxel);
    });
    return all.value_or(Box3());
}

class LayerOnGrid final : public Source {
public:
    LayerOnGrid(const StackLayer& layer, const VolumeInfo& grid, std::stop_token stop)
        : source_(layer.source),
          info_(layer.source->info()),
          toLayer_(layer.place.inverse().after(grid.placement)),
          control_{std::move(stop)} {
        placeOnGrid(info_, grid);
        info_.shape.space = grid.shape.space;
        info_.recorded = {};
    }

    const VolumeInfo& info() const override { return info_; }
    std::string identity() const override { return source_->identity() + " on another grid"; }

private:
    void readFrame(Frame frame, const Box3& box, int /*level*/, std::span<std::byte> out) const override {
        std::ranges::fill(out, std::byte{0});
        sample(frame, box, box, out);
    }

    void sample(Frame frame, const Box3& part, const Box3& box, std::span<std::byte> out) const {
        constexpr std::int64_t kMostVoxelsAtOnce = 1 << 22;
        control_.throwIfCancelled();
        const Box3 stored =
            intersection(mappedCorners(part, toLayer_, 0), Box3::of(source_->info().shape.space));
        if (stored.empty()) {
            return;
        }
        if (stored.voxels() > kMostVoxelsAtOnce) {
            const Axis axis = *std::ranges::find_if(kAxes, [&](Axis each) { return part[each].size() > 1; });
            Box3 first = part;
            Box3 second = part;
            first[axis].end = second[axis].begin = part[axis].begin + part[axis].size() / 2;
            sample(frame, first, box, out);
            sample(frame, second, box, out);
            return;
        }
        const Volume voxels = source_->read(Box::in(frame, stored));
        const std::byte* bytes = voxels.bytes().data();
        const std::size_t size = byteSize(info_.dtype);
        const auto offsetIn = [size](const Box3& outer, const Index3& at) -> std::ptrdiff_t {
            std::int64_t offset = 0;
            for (const Axis axis : kAxes) {
                if (at[axis] < outer[axis].begin || at[axis] >= outer[axis].end) {
                    return -1;
                }
                offset = offset * outer[axis].size() + at[axis] - outer[axis].begin;
            }
            return offset * static_cast<std::int64_t>(size);
        };
        forEachVoxelOf(part, [&](const Index3& at) {
            if (const auto from = offsetIn(stored, voxelAround(toLayer_.apply(toVector(at)))); from >= 0) {
                std::memcpy(out.data() + offsetIn(box, at), bytes + from, size);
            }
        });
    }

    std::shared_ptr<const Source> source_;
    VolumeInfo info_;
    Placement toLayer_;
    JobControl control_;
};

}  // namespace

void StackLayer::placeOn(const VolumeInfo& stack) {
    const VolumeInfo& own = source->info();
    notice.clear();
    const bool isComparable = std::ranges::all_of(kAxes, [&](Axis axis) {
        return own.spacing[axis].has_value() == stack.spacing[axis].has_value() ||
               own.shape.space[axis] == 1 || stack.shape.space[axis] == 1;
    });
    if (!isComparable) {
        place = stack.placement;
        notice =
            own.shape.space == stack.shape.space
                ? ""
                : "The voxel size is known for only one of the two, so “" + name + "” lies voxel on voxel.";
        return;
    }
    place = stack.placement.after(stack.toWorld().inverse()).after(own.toWorld());
    if (intersection(boundsOn(stack.placement), Box3::of(stack.shape.space)).empty()) {
        place = own.placement;
        notice =
            own.world && stack.world
                ? "“" + name + "” was taken at another place, so it is shown from the stack's first voxel."
                : "";
    }
}

Box3 StackLayer::boundsOn(const Placement& grid) const {
    constexpr double kAlmostToTheFace = 0.499;
    return mappedCorners(Box3::of(source->info().shape.space), grid.inverse().after(place), kAlmostToTheFace);
}

std::shared_ptr<const Source> StackLayer::seenOn(const VolumeInfo& grid, const std::stop_token& stop) const {
    return std::make_shared<LayerOnGrid>(*this, grid, stop);
}

}  // namespace voxkiln
