#include "gui/model/layers/plane_sampling.h"

#include <algorithm>

#include "core/ops/engine/grids.h"
#include "gui/model/layers/colour_map.h"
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

/// Adds byte by byte, and stops each at 255.
std::uint32_t addLight(std::uint32_t a, std::uint32_t b) {
    const std::uint32_t lowBits = (a & 0x7f7f7f7fU) + (b & 0x7f7f7f7fU);
    const std::uint32_t carries = ((a & b) | ((a | b) & lowBits)) & 0x80808080U;
    return (lowBits ^ ((a ^ b) & 0x80808080U)) | (carries >> 7U) * 0xffU;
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
        for (const std::int64_t row : sampling.rows) {
            const Voxel* voxels = plane + row * rowStride;
            for (const std::int64_t column : sampling.columns) {
                *pixel = addLight(*pixel, colourOf(static_cast<double>(voxels[column * columnStride])));
                ++pixel;
            }
        }
    });
}

}  // namespace voxkiln
