#include "core/ops/align/correlation.h"

#include <cmath>

#include "core/device/memory_pool.h"
#include "core/device/transfers.h"
#include "core/ops/align/detail.h"
#include "core/ops/engine/formula_map.h"
#include "core/ops/engine/grids.h"
#include "core/ops/engine/rows.h"
#include "core/ops/fourier/real_fft.h"
#include "core/ops/fourier/spectrum_kernels.h"
#include "core/ops/transform/warp_task.h"

namespace voxkiln {
namespace {

/// Two stacks must share so much of the shorter along each axis.
constexpr Vector3 kLeastSharedLength{0.4, 0.12, 0.12};

/// A power of two, or three times one. Each new length costs a plan.
std::int64_t commonFftLength(std::int64_t least) {
    const auto power = static_cast<std::int64_t>(std::bit_ceil(static_cast<std::uint64_t>(least)));
    return power >= 8 && power / 4 * 3 >= least ? power / 4 * 3 : power;
}

/// The fixed level's voxels, continued past its edges, that hold all of the moving one.
Box3 boxOfMoving(const PyramidLevel& fixed, const PyramidLevel& moving, const Placement& toMoving) {
    const Placement toFixed = fixed.placement.inverse().after(toMoving.inverse()).after(moving.placement);
    const Vector3 size = toVector(moving.voxels.size);
    std::optional<Box3> all;
    forEachVoxelOf(Box3::of({2, 2, 2}), [&](const Index3& corner) {
        const Vector3 point =
            Placement::scaling({size[kZ] - 1, size[kY] - 1, size[kX] - 1}).apply(toVector(corner));
        const Box3 voxel = Box3::at(rounded(toFixed.apply(point)), {1, 1, 1});
        all = hull(all.value_or(voxel), voxel);
    });
    return all.value_or(Box3());
}

/// The square root keeps one bright object from outvoting all others.
DeviceArray spectrumToCorrelate(Context& context, const DeviceArray& voxels, const FitRules& rules,
                                const Placement& fromPadded, const Index3& paddedSize) {
    const DetailFilter detailOf(context, formulaOfArrays(context, "not isnan(a)", {voxels}), rules.isFlat);
    const DeviceArray detail =
        rules.centresColumns ? detailOf.varyingAlong(kZ, detailOf(voxels)) : detailOf(voxels);
    const DeviceArray values =
        formulaOfArrays(context, "where(isnan(a), 0, where(a < 0, -sqrt(-a), sqrt(a)))", {detail});
    return realFft(context,
                   Warp(values.size, paddedSize, {fromPadded}, kCopyVoxels).run(context, values, {}));
}

}  // namespace

std::vector<Candidate> correlationPeaks(Context& context, const PyramidLevel& fixed,
                                        const PyramidLevel& moving, const Placement& guess,
                                        const Vector3& reach, const FitRules& rules, std::size_t count) {
    const Index3& size = fixed.voxels.size;
    const Box3 held = boxOfMoving(fixed, moving, guess);
    // With the shift s, the fixed voxel x lies on the voxel x + s of `held`.
    Box3 shifts;
    Index3 padded{};
    for (const Axis axis : kAxes) {
        const auto shorter = static_cast<double>(std::min(size[axis], held[axis].size()));
        const std::int64_t shared =
            std::max<std::int64_t>(std::llround(kLeastSharedLength[axis] * shorter), axis == kZ ? 1 : 3);
        const std::int64_t farthest =
            axis == kZ && rules.isFlat
                ? 0
                : std::llround(std::min(reach[axis] / fixed.placement.steps()[axis], 1e9));
        shifts[axis] = {std::max(held[axis].begin + shared - size[axis], -farthest),
                        std::min(held[axis].end - shared, farthest) + 1};
        // No shift that is wanted may wrap onto another.
        const std::int64_t lowest = held[axis].begin - size[axis] + 1;
        padded[axis] = commonFftLength(std::max(
            {shifts[axis].end - lowest, held[axis].end - shifts[axis].begin, size[axis], held[axis].size()}));
    }
    if (shifts.empty()) {
        return {};
    }
    const Vector3 last = translation({-1, -1, -1}).apply(toVector(size));
    const DeviceArray spectrum =
        spectrumToCorrelate(context, fixed.voxels, rules, Placement::scaling({-1, -1, -1}, last), padded);
    const DeviceArray seen = seenFromFixed(
        context, moving, guess, fixed.placement.after(translation(toVector(held.begin()))), held.size());
    runOverRows(context, multiplySpectraKernel(), spectrum.size,
                {spectrum, spectrumToCorrelate(context, seen, rules, {}, padded), spectrum.size});
    const DeviceArray correlation = inverseRealFft(context, spectrum, padded[kX]);
    std::vector<float> sums(product(padded));
    context.transfers().read(correlation.buffer, std::as_writable_bytes(std::span(sums)));

    // Noise grows with the root of the voxels that overlap.
    std::array<std::vector<std::pair<std::int64_t, double>>, 3> places;
    for (const Axis axis : kAxes) {
        for (std::int64_t shift = shifts[axis].begin; shift < shifts[axis].end; ++shift) {
            const std::int64_t shared =
                std::min(size[axis] + shift, held[axis].end) - std::max(shift, held[axis].begin);
            places[axis].emplace_back((shift + size[axis] - 1 - held[axis].begin) % padded[axis],
                                      1 / std::sqrt(static_cast<double>(shared)));
        }
    }
    const Index3 plane{1, shifts[kY].size(), shifts[kX].size()};
    std::vector<std::pair<double, std::int64_t>> highest(product(plane));
    forEachVoxelOf(Box3::of(shifts.size()), [&](const Index3& at) {
        const auto& [z, y, x] = std::tie(places[kZ][at[kZ]], places[kY][at[kY]], places[kX][at[kX]]);
        const double height =
            sums[offsetOf({z.first, y.first, x.first}, padded)] * z.second * y.second * x.second;
        auto& best = highest[at[kY] * plane[kX] + at[kX]];
        best = height > best.first ? std::pair(height, at[kZ]) : best;
    });
    std::vector<Candidate> peaks;
    forEachVoxelOf(Box3::of(plane), [&](const Index3& at) {
        const std::pair<double, std::int64_t>& own = highest[offsetOf(at, plane)];
        bool isPeak = own.first > 0;
        forEachVoxelOf(intersection(Box3::at(at, {1, 1, 1}).grown({0, 1, 1}, {0, 1, 1}), Box3::of(plane)),
                       [&](const Index3& beside) {
                           isPeak = isPeak && highest[offsetOf(beside, plane)].first <= own.first;
                       });
        if (isPeak) {
            const Index3 shift{shifts[kZ].begin + own.second, shifts[kY].begin + at[kY],
                               shifts[kX].begin + at[kX]};
            peaks.push_back({guess.after(fixed.placement)
                                 .after(translation(toVector(shift)))
                                 .after(fixed.placement.inverse()),
                             own.first});
        }
    });
    std::ranges::stable_sort(peaks, std::greater(), &Candidate::height);
    peaks.resize(std::min(peaks.size(), count));
    return peaks;
}

}  // namespace voxkiln
