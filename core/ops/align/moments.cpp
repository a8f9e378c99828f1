#include "core/ops/align/moments.h"

#include "core/device/memory_pool.h"
#include "core/device/transfers.h"
#include "core/ops/engine/specimen.h"
#include "core/ops/transform/bin.h"
#include "core/ops/transform/warp_task.h"

namespace voxkiln {
namespace {

Box3 blockWithin(const Index3& number, const Index3& block, const Index3& size) {
    const Index3 first{number[kZ] * block[kZ], number[kY] * block[kY], number[kX] * block[kX]};
    return intersection(Box3::at(first, block), Box3::of(size));
}

/// One moment of one column, by its definition.
double momentOfColumn(const Specimen& fixed, const Specimen& moving, const Box3& column, int moment) {
    using Signal = std::function<double(const Index3&)>;
    const auto slopeOf = [](const Specimen& of, int axis) -> Signal {
        return [&of, axis](const Index3& at) {
            Index3 before = at;
            Index3 after = at;
            const bool isInside = --before[axis] >= 0 && ++after[axis] < of.array.size[axis];
            return isInside ? (of(after) - of(before)) / 2 : 0;
        };
    };
    const auto covariance = [&](const Signal& a, const Signal& b) {
        Vector3 sums{};
        forEachVoxelOf(column, [&](const Index3& at) {
            sums = {sums[0] + a(at) * b(at), sums[1] + a(at), sums[2] + b(at)};
        });
        return sums[0] - sums[1] * sums[2] / static_cast<double>(column.voxels());
    };
    const Signal f = std::cref(fixed);
    const Signal m = std::cref(moving);
    if (moment < BlockMoments::kSlopeByFixed) {
        return std::array{static_cast<double>(column.voxels()), covariance(f, f), covariance(m, m),
                          covariance(f, m)}
            .at(moment);
    }
    const int axis = (moment - BlockMoments::kSlopeByFixed) % 3;
    const int next = (axis + 1) % 3;
    const Signal slope = slopeOf(fixed, axis);
    return std::array{
        covariance(slope, f), covariance(slope, m), covariance(slope, slopeOf(moving, axis)),
        (covariance(slope, slopeOf(moving, next)) + covariance(slopeOf(fixed, next), slopeOf(moving, axis))) /
            2}
        .at((moment - BlockMoments::kSlopeByFixed) / 3);
}

void tryBlockMoments(Context& context, const KernelSpec& kernel);

/// The moments of each x of each block, one stack above the other.
DeviceArray momentsByColumn(Context& context, const DeviceArray& fixed, const DeviceArray& moving,
                            const Index3& block, bool centresColumns) {
    const Index3 items{divideRoundingUp(fixed.size[kZ], block[kZ]),
                       divideRoundingUp(fixed.size[kY], block[kY]), roundUp(fixed.size[kX], block[kX])};
    DeviceArray sums =
        context.memory().allocate(DType::Float32, {BlockMoments::kMoments * items[kZ], items[kY], items[kX]});
    context.kernels().run({"align/moments.cl", "block_moments", {1, 1, 32}, {}, tryBlockMoments},
                          {items, 150 * static_cast<double>(block[kZ] * block[kY])},
                          {fixed, moving, fixed.size, block, centresColumns ? 1 : 0, sums, items});
    return sums;
}

void tryBlockMoments(Context& context, const KernelSpec& /*kernel*/) {
    constexpr Index3 kSize{5, 3, 35};
    constexpr Index3 kBlock{3, 2, 1};
    constexpr std::int64_t kLayers = 2;
    const Specimen fixed(context, DType::Float32, kSize, 100, 1);
    const Specimen moving(context, DType::Float32, kSize, 100, 2);
    const auto answer = [&](const Index3& at) {
        const Box3 block = blockWithin({at[kZ] % kLayers, at[kY], at[kX]}, kBlock, kSize);
        double sum = 0;
        for (std::int64_t y = block[kY].begin; y < block[kY].end; ++y) {
            Box3 column = block;
            column[kY] = {y, y + 1};
            sum += momentOfColumn(fixed, moving, column, static_cast<int>(at[kZ] / kLayers));
        }
        return sum;
    };
    expectVoxels(context, momentsByColumn(context, fixed.array, moving.array, kBlock, true), answer,
                 2 * fixed.largest * moving.rounding());
}

}  // namespace

std::vector<BlockMoments> blockMoments(Context& context, const DeviceArray& fixed, const DeviceArray& moving,
                                       const Index3& block, bool centresColumns) {
    const DeviceArray sums = bin(context, momentsByColumn(context, fixed, moving, block, centresColumns),
                                 {1, 1, block[kX]}, Binning::Sum);
    std::vector<float> values(product(sums.size));
    context.transfers().read(sums.buffer, std::as_writable_bytes(std::span(values)));
    const Index3 blocks{sums.size[kZ] / BlockMoments::kMoments, sums.size[kY], sums.size[kX]};
    std::vector<BlockMoments> moments;
    forEachVoxelOf(Box3::of(blocks), [&](const Index3& number) {
        const Box3 box = blockWithin(number, block, fixed.size);
        BlockMoments own{translation(toVector(box.begin())).apply(middleOf(box.size()))};
        for (std::int64_t moment = 0; moment < BlockMoments::kMoments; ++moment) {
            own.sums[moment] = values[moment * product(blocks) + offsetOf(number, blocks)];
        }
        if (own.sums[BlockMoments::kCount] > 0) {
            moments.push_back(own);
        }
    });
    return moments;
}

}  // namespace voxkiln
