#include "gui/model/layers/plane_sampling.h"

#include <algorithm>

#include "core/ops/engine/grids.h"
#include "core/ops/render/colour_map.h"
#include "gui/model/layers/display.h"

namespace voxkiln {
namespace {

std::vector<std::int64_t> spreadOver(const Range& range, std::int64_t most) {
    const std::int64_t count = std::min(range.size(), most);
    std::vector<std::int64_t> indices(count);
    for (std::int64_t pixel = 0; pixel < count; ++pixel) {
        indices[pixel] = range.begin + (2 * pixel + 1) * range.size() / (2 * count);
    }
    return indices;
}

}  // namespace

PlaneSampling PlaneSampling::of(const Box3& box, Axis normal, std::int64_t mostRows,
                                std::int64_t mostColumns) {
    return {normal, box[normal].begin, spreadOver(box[rowAxisOf(normal)], mostRows),
            spreadOver(box[columnAxisOf(normal)], mostColumns)};
}

void addColours(const Volume& volume, const PlaneSampling& sampling, const ChannelLook& look,
                std::span<std::uint32_t> pixels) {
    const ColourMap colourOf(look);
    const Index3 stride = stridesOf(volume.info().shape.space);
    const std::int64_t rowStride = stride[rowAxisOf(sampling.normal)];
    const std::int64_t columnStride = stride[columnAxisOf(sampling.normal)];
    visitDType(volume.info().dtype, [&]<class Voxel>(Voxel) {
        const Voxel* plane = volume.voxels<Voxel>().data() + sampling.plane * stride[sampling.normal];
        std::uint32_t* pixel = pixels.data();
        const auto voxelAt = [&](std::ptrdiff_t row, std::ptrdiff_t column) {
            const auto within = [](const std::vector<std::int64_t>& indices, std::ptrdiff_t at) {
                return indices[std::clamp<std::ptrdiff_t>(at, 0, std::ssize(indices) - 1)];
            };
            return plane[within(sampling.rows, row) * rowStride +
                         within(sampling.columns, column) * columnStride];
        };
        for (std::ptrdiff_t row = 0; row < std::ssize(sampling.rows); ++row) {
            if (look.coloursObjects && look.outlinesObjects) {
                for (std::ptrdiff_t column = 0; column < std::ssize(sampling.columns); ++column, ++pixel) {
                    const Voxel own = voxelAt(row, column);
                    if (own != voxelAt(row - 1, column) || own != voxelAt(row + 1, column) ||
                        own != voxelAt(row, column - 1) || own != voxelAt(row, column + 1)) {
                        *pixel = addLight(*pixel, colourOf(static_cast<double>(own)));
                    }
                }
                continue;
            }
            const Voxel* voxels = plane + sampling.rows[row] * rowStride;
            for (const std::int64_t column : sampling.columns) {
                *pixel = addLight(*pixel, colourOf(static_cast<double>(voxels[column * columnStride])));
                ++pixel;
            }
        }
    });
}

}  // namespace voxkiln
