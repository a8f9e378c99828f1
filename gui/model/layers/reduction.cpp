#include "gui/model/layers/reduction.h"

#include <algorithm>
#include <cmath>
#include <limits>
#include <numeric>

#include "core/volume/raw_layout.h"

namespace voxkiln {
namespace {

constexpr std::int64_t kVoxelsPerRead = std::int64_t{1} << 24;
/// Several, or a chunked file would decode each chunk once for every plane; few, or Cancel would lag.
constexpr std::int64_t kPlanesPerRead = 16;

Index3 reducedSize(const Index3& size, const Index3& factors) {
    return {divideRoundingUp(size[kZ], factors[kZ]), divideRoundingUp(size[kY], factors[kY]),
            divideRoundingUp(size[kX], factors[kX])};
}

/// From the indices of blocks of `factors` voxels, counted from `corner`, to those of the voxels.
Placement placementOfBlocks(const Vector3& factors, const Index3& corner) {
    Vector3 firstCentre{};
    for (const Axis axis : kAxes) {
        firstCentre[axis] = static_cast<double>(corner[axis]) + (factors[axis] - 1) / 2;
    }
    return Placement::scaling(factors, firstCentre);
}

/// A box of the full stack as it lies in one of the stored levels.
struct BoxInLevel {
    BoxInLevel(const Source& source, const Box3& full, int level) : box(full) {
        placement = source.info().placement;
        if (level == 0) {
            return;
        }
        const Index3 size = source.levels().at(level).space;
        Vector3 factors{};
        for (const Axis axis : kAxes) {
            factors[axis] =
                static_cast<double>(source.info().shape.space[axis]) / static_cast<double>(size[axis]);
        }
        const Placement toFull = placementOfBlocks(factors, {});
        placement = placement.after(toFull);
        box = mapBox(full, {}, toFull, size);
        for (const Axis axis : kAxes) {
            box[axis].end = full[axis].size() == 1 ? box[axis].begin + 1 : box[axis].end;
        }
    }

    Box3 box;
    Placement placement;
};

template <class Voxel>
Voxel brighterOf(Voxel most, Voxel next) {
    return next > most || std::isnan(most) ? next : most;
}

/// Raises the voxels of `target` that those of `part` fall into. `part` counts from the box's corner.
template <class Voxel>
void keepBrightest(const Voxel* voxels, const Box3& part, const Index3& factors, Volume& target) {
    const Index3& size = target.info().shape.space;
    const std::int64_t width = part[kX].size();
    std::vector<Voxel> merged(width);
    for (std::int64_t z = part[kZ].begin; z < part[kZ].end; ++z) {
        Voxel* plane = target.voxels<Voxel>().data() + z / factors[kZ] * size[kY] * size[kX];
        for (std::int64_t y = part[kY].begin; y < part[kY].end;) {
            Voxel* brightest = plane + y / factors[kY] * size[kX] + part[kX].begin / factors[kX];
            // Whole rows first, which vector instructions do many times faster than short blocks.
            std::copy_n(voxels, width, merged.begin());
            for (++y, voxels += width; y < part[kY].end && y % factors[kY] != 0; ++y, voxels += width) {
                std::transform(merged.begin(), merged.end(), voxels, merged.begin(),
                               [](Voxel most, Voxel next) { return brighterOf(most, next); });
            }
            std::int64_t blockEnd = factors[kX] - part[kX].begin % factors[kX];
            for (std::int64_t x = 0; x < width; blockEnd += factors[kX], ++brightest) {
                Voxel most = *brightest;
                for (const std::int64_t end = std::min(blockEnd, width); x < end; ++x) {
                    most = brighterOf(most, merged[x]);
                }
                *brightest = most;
            }
        }
    }
}

/// The planes to read: all of them in slabs, or the middle one of every `planeStep`.
std::vector<Range> planesToRead(const Range& depth, std::int64_t planeStep) {
    std::vector<Range> slabs;
    for (std::int64_t z = depth.begin; z < depth.end;) {
        const std::int64_t next =
            std::min(depth.end, planeStep > 1 ? z + planeStep : roundUp(z + 1, kPlanesPerRead));
        const std::int64_t middle = std::midpoint(z, next);
        slabs.push_back(planeStep > 1 ? Range{middle, middle + 1} : Range{z, next});
        z = next;
    }
    return slabs;
}

}  // namespace

PictureReduction planReduction(const Source& source, const Box3& box, const ReductionLimits& limits) {
    PictureReduction reduction;
    BoxInLevel stored(source, box, 0);
    while (limits.readsCoarseLevels && stored.box.voxels() > limits.mostVoxelsRead &&
           reduction.level + 1 < std::ssize(source.levels())) {
        stored = {source, box, ++reduction.level};
    }
    const Index3 size = stored.box.size();
    const Vector3 steps = stored.placement.steps();
    Index3& factors = reduction.factors;
    for (const Axis axis : kAxes) {
        factors[axis] = divideRoundingUp(size[axis], limits.longestSide);
    }
    const auto coarseness = [&](Axis axis) {
        return factors[axis] >= size[axis] ? std::numeric_limits<double>::infinity()
                                           : steps[axis] * static_cast<double>(factors[axis]);
    };
    while (product(reducedSize(size, factors)) > limits.mostVoxels) {
        // Axes that are equally fine grow together, so that square pixels stay square.
        const double finest = std::min({coarseness(kZ), coarseness(kY), coarseness(kX)});
        for (const Axis axis : kAxes) {
            factors[axis] += coarseness(axis) <= finest * 1.01 ? 1 : 0;
        }
    }
    reduction.planeStep = std::min(size[kZ], divideRoundingUp(product(size), limits.mostVoxelsRead));
    factors[kZ] = roundUp(factors[kZ], reduction.planeStep);
    return reduction;
}

Volume toReal(const Volume& volume) {
    if (volume.info().dtype != DType::Complex64) {
        return volume;
    }
    VolumeInfo info = volume.info();
    info.dtype = DType::Float32;
    Volume magnitudes(info);
    std::ranges::transform(volume.voxels<std::complex<float>>(), magnitudes.voxels<float>().begin(),
                           [](std::complex<float> voxel) { return std::abs(voxel); });
    return magnitudes;
}

ChannelPicture readReduced(const Source& source, Frame frame, const Box3& box,
                           const PictureReduction& reduction, const JobControl& control) {
    const BoxInLevel stored(source, box, reduction.level);
    const auto [deep, high, wide] = reduction.factors;
    VolumeInfo info = source.info().cropped(Box::in(frame, box));
    info.shape.space = reducedSize(stored.box.size(), reduction.factors);
    info.placement = stored.placement.after(
        placementOfBlocks({static_cast<double>(deep), static_cast<double>(high), static_cast<double>(wide)},
                          stored.box.begin()));
    info.dtype = info.dtype == DType::Complex64 ? DType::Float32 : info.dtype;
    Volume reduced(info);
    visitDType(info.dtype, [&]<class Voxel>(Voxel) {
        using Limits = std::numeric_limits<Voxel>;
        std::ranges::fill(reduced.voxels<Voxel>(),
                          Limits::has_quiet_NaN ? Limits::quiet_NaN() : Limits::lowest());
    });

    const std::int64_t voxelsToRead = std::max<std::int64_t>(1, stored.box.voxels() / reduction.planeStep);
    std::int64_t voxelsRead = 0;
    LevelMeter meter(voxelsToRead);
    Box3 slab = stored.box;
    Volume buffer;
    for (const Range& planes : planesToRead(stored.box[kZ], reduction.planeStep)) {
        slab[kZ] = planes;
        for (const Box3& part : splitIntoRuns(slab, kVoxelsPerRead)) {
            control.throwIfCancelled();
            if (buffer.bytes().empty() || buffer.info().shape.space != part.size()) {
                buffer = Volume(VolumeInfo::of({.space = part.size()}, source.info().dtype));
            }
            source.read(Box::in(frame, part), buffer.bytes(), reduction.level);
            const Volume voxels = toReal(buffer);
            meter.add(voxels);
            visitDType(info.dtype, [&]<class Voxel>(Voxel) {
                keepBrightest(voxels.voxels<Voxel>().data(), part.relativeTo(stored.box), reduction.factors,
                              reduced);
            });
            voxelsRead += part.voxels();
            if (control.onProgress) {
                control.onProgress({"Reading", std::min(1.0, static_cast<double>(voxelsRead) /
                                                                 static_cast<double>(voxelsToRead))});
            }
        }
    }
    return {reduced, meter.levels()};
}

}  // namespace voxkiln
