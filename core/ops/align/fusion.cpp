#include "core/ops/align/fusion.h"

#include "core/ops/arithmetic/convert.h"
#include "core/ops/engine/formula_map.h"
#include "core/ops/engine/region.h"
#include "core/ops/engine/rows.h"
#include "core/ops/engine/specimen.h"
#include "core/ops/transform/warp_task.h"

namespace voxkiln {
namespace {

void tryBlendingTiles(Context& context, const KernelSpec& kernel);

class RunningBlend {
public:
    RunningBlend(Context& context, const Box3& box)
        : context_(context), box_(box), mean_(zeros()), weights_(zeros()) {}

    /// `part` is float32, and lies within both this box and `tile`.
    void add(const Patch& part, const Box3& tile) {
        runOverRows(context_, {.file = "align/blend.cl", .name = "blend_tile", .trial = tryBlendingTiles},
                    part.array.size,
                    {part.array, part.array.size, part.box.relativeTo(tile).begin(), tile.size(), mean_,
                     weights_, mean_.size, part.box.relativeTo(box_).begin()});
    }
    const DeviceArray& mean() const { return mean_; }

private:
    DeviceArray zeros() const { return applyFormula(context_, voxelFormula("0"), {.box = box_}); }

    Context& context_;
    Box3 box_;
    DeviceArray mean_;
    DeviceArray weights_;
};

void tryBlendingTiles(Context& context, const KernelSpec& /*kernel*/) {
    const std::array tiles{Specimen(context, DType::Float32, kSpecimenSize, 1000, 1),
                           Specimen(context, DType::Float32, kSpecimenSize, 1000, 2)};
    const std::array boxes{Box3::of(kSpecimenSize), Box3::at({1, 2, 100}, kSpecimenSize)};
    RunningBlend blend(context, hull(boxes[0], boxes[1]));
    blend.add({tiles[0].array, boxes[0]}, boxes[0]);
    blend.add({tiles[1].array, boxes[1]}, boxes[1]);
    const auto answer = [&](const Index3& at) {
        double sum = 0;
        double weights = 0;
        for (std::size_t tile = 0; tile < tiles.size(); ++tile) {
            if (const Box3 voxel = Box3::at(at, {1, 1, 1}); boxes[tile].contains(voxel)) {
                const Index3 inside = voxel.relativeTo(boxes[tile]).begin();
                double weight = 1;
                for (const Axis axis : kAxes) {
                    weight *=
                        static_cast<double>(std::min(inside[axis] + 1, kSpecimenSize[axis] - inside[axis]));
                }
                sum += weight * tiles[tile](inside);
                weights += weight;
            }
        }
        return sum / std::max(weights, 1.0);
    };
    expectVoxels(context, blend.mean(), answer, tiles[0].rounding());
}

struct TileSampler {
    Box3 box;
    Warp warp;
    Recorded recorded;
};

}  // namespace

Box3 LaidTile::box() const {
    return Box3::at(rounded(place), info.shape.space);
}

TiledTask fusionTask(const VolumeInfo& result, const std::vector<LaidTile>& tiles,
                     Interpolation interpolation) {
    const auto samplers = std::make_shared<std::vector<TileSampler>>();
    std::vector<std::size_t> inputs;
    Recorded covered;
    for (const LaidTile& tile : tiles) {
        const Box3 box = tile.box();
        const Placement toTile =
            translation(interpolation == Interpolation::Nearest ? toVector(box.begin()) : tile.place)
                .inverse();
        const Recorded own = tile.info.recorded.seenThrough(translation(toVector(box.begin())).inverse());
        samplers->push_back({box,
                             Warp(tile.info.shape.space, result.shape.space, {toTile},
                                  {interpolation, {BorderMode::Nearest}}),
                             own});
        inputs.push_back(tile.input);
        std::ranges::move(own.within(box).parts, std::back_inserter(covered.parts));
    }
    TiledTask task;
    task.result = result;
    task.result.recorded = covered.simplified(Box3::of(result.shape.space));
    task.precision = Precision::Float32;
    task.mixesChannels = true;
    task.readings = [inputs](Frame frame) {
        std::vector<Reading> readings(inputs.size());
        std::ranges::transform(inputs, readings.begin(), [&](std::size_t input) {
            return Reading{input, frame};
        });
        return readings;
    };
    task.fetchesReadings = true;
    // A step must hold something of its first reading.
    task.inputBox = [](std::size_t, const Box3&) { return Box3::of({1, 1, 1}); };
    task.scratch = [samplers, dtype = tiles.front().info.dtype](const Box3& box) {
        const Warp& warp = samplers->front().warp;
        const Box3& first = samplers->front().box;
        Box3 part = first;
        for (const Axis axis : kAxes) {
            part[axis].end = part[axis].begin + std::min(box[axis].size(), first[axis].size());
        }
        const std::uint64_t read = warp.inputBox(part).voxels() * byteSize(dtype);
        Scratch arrays = warp.scratch(part, dtype);
        arrays.insert(arrays.end(), {box.voxels() * sizeof(float), box.voxels() * sizeof(float),
                                     box.voxels() * sizeof(float), read, read});
        return arrays;
    };
    task.run = [samplers](Context& context, const Tile& tile) {
        RunningBlend blend(context, tile.box);
        for (std::size_t reading = 0; reading < samplers->size(); ++reading) {
            const TileSampler& sampler = (*samplers)[reading];
            if (const Box3 box = intersection(sampler.box, tile.box); !box.empty()) {
                const Box3 read = sampler.warp.inputBox(box);
                const Patch part{sampler.warp.run(context, {tile.fetch(reading, read), read}, box,
                                                  {.dtype = DType::Float32}),
                                 box};
                markUnrecorded(context, part, {sampler.recorded, tile.frame});
                blend.add(part, sampler.box);
            }
        }
        return convert(context, blend.mean(), {{}, tile.dtype, tile.clipFlag});
    };
    return task;
}

}  // namespace voxkiln
