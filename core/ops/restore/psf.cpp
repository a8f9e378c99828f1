#include "core/ops/restore/psf.h"

#include <algorithm>
#include <cmath>
#include <numeric>

#include "core/base/error.h"
#include "core/base/text.h"
#include "core/ops/transform/warp_task.h"

namespace voxkiln {
namespace {

/// How many steps fit between two voxels that are `distance` apart.
double stepsWithin(std::int64_t distance, double step) {
    return std::floor(static_cast<double>(distance) / step + 1e-9);
}

/// The sides, without the first and last plane, which the cone of a widefield PSF lights up.
std::vector<float> rimOf(const FloatStack& image) {
    const bool hasSides = image.size[kY] > 1 || image.size[kX] > 1;
    std::vector<float> rim;
    forEachVoxelOf(Box3::of(image.size), [&](const Index3& index) {
        const auto isAtEnd = [&](Axis axis) {
            return image.size[axis] > 1 && (index[axis] == 0 || index[axis] == image.size[axis] - 1);
        };
        if (hasSides ? isAtEnd(kY) || isAtEnd(kX) : image.size[kZ] == 1 || isAtEnd(kZ)) {
            rim.push_back(image[index]);
        }
    });
    return rim;
}

struct RimLevel {
    double level = 0;
    double noise = 0;
    double low = 0;  ///< the first decile

    static RimLevel of(const FloatStack& image) {
        constexpr double kDeviationsToNinthDecile = 1.2816;
        std::vector<float> rim = rimOf(image);
        const double median = quantileOf(rim, 0.5);
        return {median, (quantileOf(rim, 0.9) - median) / kDeviationsToNinthDecile, quantileOf(rim, 0.1)};
    }
};

/// A background is a level that most of the image has, far below the peak. The tails of a computed PSF or
/// of a small kernel are not, and must stay as they are.
std::optional<double> backgroundOf(const FloatStack& image) {
    constexpr std::int64_t kShortestWithRim = 9;
    const RimLevel rim = RimLevel::of(image);
    // The cone of a widefield PSF can light most of a narrow image, but not all planes alike.
    const std::int64_t area = image.size[kY] * image.size[kX];
    std::vector<float> levels;
    for (auto plane = image.values.begin(); plane != image.values.end(); plane += area) {
        const FloatStack one{{1, image.size[kY], image.size[kX]}, {plane, plane + area}};
        levels.push_back(static_cast<float>(RimLevel::of(one).level));
    }
    const double darkest = std::min(rim.level, quantileOf(levels, 0.05));
    std::vector<float> all = image.values;
    // Noise about 0 is what remains where another program has subtracted the level.
    const bool isFlat = rim.low < 0 || (darkest > 0 && quantileOf(all, 0.5) <= 1.2 * darkest);
    const bool hasPeak = std::ranges::max(all) - rim.level > 6 * rim.noise;
    return std::ranges::max(image.size) >= kShortestWithRim && isFlat && hasPeak ? std::optional(rim.level)
                                                                                 : std::nullopt;
}

/// The mean of each voxel and its 26 neighbours.
FloatStack neighbourhoodMeans(FloatStack image) {
    for (const Axis axis : kAxes) {
        const FloatStack before = image;
        forEachVoxelOf(Box3::of(image.size), [&](const Index3& index) {
            Index3 low = index;
            Index3 high = index;
            low[axis] = std::max<std::int64_t>(index[axis] - 1, 0);
            high[axis] = std::min(index[axis] + 1, image.size[axis] - 1);
            image[index] = (before[low] + before[index] + before[high]) / 3;
        });
    }
    return image;
}

/// Of equal voxels, the one nearest to `near`.
Index3 brightestIn(const FloatStack& image, const Box3& box, const Index3& near) {
    const auto rank = [&](const Index3& index) {
        const Index3 offset{index[kZ] - near[kZ], index[kY] - near[kY], index[kX] - near[kX]};
        return std::pair(image[index],
                         -std::inner_product(offset.begin(), offset.end(), offset.begin(), std::int64_t{0}));
    };
    Index3 best = box.begin();
    forEachVoxelOf(box, [&](const Index3& index) { best = rank(index) > rank(best) ? index : best; });
    return best;
}

/// On a broad top, noise decides which voxel is brightest. A PSF that was centred already stays as it is.
Index3 centreOf(const FloatStack& image, const Index3& peak, const Index3& middle) {
    if (image[middle] < 0.9F * image[peak]) {
        return peak;
    }
    const Vector3 centroid =
        image.centroidAbove(image[peak] / 3, Box3::of(image.size)).value_or(toVector(peak));
    const auto distance = [&](const Vector3& place) {
        return std::hypot(place[kZ] - centroid[kZ], place[kY] - centroid[kY], place[kX] - centroid[kX]);
    };
    return distance(toVector(middle)) < distance(toVector(peak)) ? middle : peak;
}

/// Noise that is merely cut off at 0 can outweigh the bead, so only what is joined to `seed` through voxels
/// that stand out from the noise is kept. That also drops other beads.
FloatStack beadAlone(const FloatStack& image, const FloatStack& means, const Index3& seed,
                     double background) {
    const RimLevel rim = RimLevel::of(means);
    // In a tight image the bead itself reaches the rim's means, which cannot be noisier than its voxels.
    const std::vector<float> voxels = rimOf(image);
    double squares = 0;
    for (const float value : voxels) {
        squares += std::pow(value - background, 2);
    }
    const double scatter = std::sqrt(squares / static_cast<double>(voxels.size()));
    const double threshold = std::clamp(rim.level + 3 * rim.noise, background, background + 3 * scatter);
    FloatStack bead = FloatStack::zeros(image.size);
    std::vector<bool> reached(image.values.size());
    std::vector<Index3> front;
    const auto reach = [&](const Index3& index) {
        reached[offsetOf(index, image.size)] = true;
        bead[index] = static_cast<float>(image[index] - background);
        front.push_back(index);
    };
    for (reach(seed); !front.empty();) {
        const Index3 from = front.back();
        front.pop_back();
        forEachVoxelOf(boxAround(from, {1, 1, 1}, image.size), [&](const Index3& index) {
            if (!reached[offsetOf(index, image.size)] && means[index] > threshold) {
                reach(index);
            }
        });
    }
    return bead;
}

}  // namespace

Psf Psf::normalised(FloatStack weights, const Index3& centre) {
    double sum = 0;
    for (float& weight : weights.values) {
        weight = std::max(weight, 0.0F);
        sum += weight;
    }
    if (!(sum > 0)) {
        throw UsageError(
            "the PSF has no voxel above its background; choose another file, or lower psf_background=");
    }
    for (float& weight : weights.values) {
        weight = static_cast<float>(weight / sum);
    }
    return {std::move(weights), centre};
}

Psf Psf::resampled(const Vector3& step, const Index3& size) const {
    FloatStack result = FloatStack::zeros(resampledPsfSize(weights.size, step, size));
    Index3 middle{};
    for (const Axis axis : kAxes) {
        const std::int64_t length = result.size[axis];
        const std::int64_t before = std::llround(stepsWithin(centre[axis], step[axis]));
        const std::int64_t full = std::llround(stepsWithin(weights.size[axis] - 1, step[axis])) + 1;
        middle[axis] = before - std::clamp<std::int64_t>(before - length / 2, 0, full - length);
    }
    forEachVoxelOf(Box3::of(result.size), [&](const Index3& index) {
        Vector3 place = toVector(centre);
        for (const Axis axis : kAxes) {
            place[axis] += static_cast<double>(index[axis] - middle[axis]) * step[axis];
        }
        result[index] = weights.covers(place) ? static_cast<float>(weights.sample(place)) : 0;
    });
    return normalised(std::move(result), middle);
}

std::optional<std::array<std::vector<float>, 3>> Psf::factors() const {
    constexpr double kRounding = 1e-6;
    std::array<std::vector<double>, 3> sums;
    Index3 shift{};
    for (const Axis axis : kAxes) {
        const std::int64_t reach = std::max(centre[axis], weights.size[axis] - 1 - centre[axis]);
        sums[axis].resize(2 * reach + 1);
        shift[axis] = reach - centre[axis];
    }
    const auto sumAt = [&](const Index3& index, Axis axis) -> double& {
        return sums[axis][index[axis] + shift[axis]];
    };
    forEachVoxelOf(Box3::of(weights.size), [&](const Index3& index) {
        std::ranges::for_each(kAxes, [&](Axis axis) { sumAt(index, axis) += weights[index]; });
    });
    double error = 0;
    forEachVoxelOf(Box3::of(weights.size), [&](const Index3& index) {
        error += std::abs(weights[index] - sumAt(index, kZ) * sumAt(index, kY) * sumAt(index, kX));
    });
    if (error > kRounding) {
        return {};
    }
    const auto line = [&](Axis axis) { return std::vector<float>(sums[axis].begin(), sums[axis].end()); };
    return {{line(kZ), line(kY), line(kX)}};
}

Vector3 Psf::widths() const {
    const Index3 peak = brightestIn(weights, Box3::of(weights.size), centre);
    Vector3 found{};
    for (const Axis axis : kAxes) {
        const double width = weights.widthAtHalfMaximum(toVector(peak), axis);
        found[axis] = std::isnan(width) ? static_cast<double>(weights.size[axis] - 1) : width;
    }
    return found;
}

Index3 resampledPsfSize(const Index3& size, const Vector3& step, const Index3& most) {
    Index3 result{};
    double voxels = 1;
    for (const Axis axis : kAxes) {
        const double length =
            std::min(stepsWithin(size[axis] - 1, step[axis]) + 1, static_cast<double>(most[axis]));
        result[axis] = std::llround(length);
        voxels *= length;
    }
    if (voxels > kLargestPsf) {
        throw UsageError("the PSF would have " + formatSize(result) +
                         " voxels, which is too many; check the voxel sizes, or make the PSF smaller");
    }
    return result;
}

Psf measuredPsf(FloatStack image, const PsfCleaning& cleaning) {
    if (const auto broken = std::ranges::count_if(image.values, [](float v) { return !std::isfinite(v); })) {
        throw UsageError("the PSF has NaN or infinite voxels (" + std::to_string(broken) + " of " +
                         std::to_string(image.values.size()) + "); choose another file");
    }
    if (std::ranges::max(image.values) <= 0) {
        throw UsageError("the PSF has no voxel above zero; choose another file");
    }
    const Box3 whole = Box3::of(image.size);
    const Index3 middle{image.size[kZ] / 2, image.size[kY] / 2, image.size[kX] / 2};
    const std::optional<double> background = cleaning.keepsAllVoxels ? std::nullopt
                                             : cleaning.background   ? cleaning.background
                                                                     : backgroundOf(image);
    Box3 nearPeak = whole;
    if (background) {
        // A hot pixel is not the bead.
        const FloatStack means = neighbourhoodMeans(image);
        const Index3 seed = brightestIn(means, whole, middle);
        nearPeak = boxAround(seed, {2, 2, 2}, image.size);
        image = beadAlone(image, means, seed, *background);
    }
    const Index3 centre =
        cleaning.centresOnPeak ? centreOf(image, brightestIn(image, nearPeak, middle), middle) : middle;
    return Psf::normalised(std::move(image), centre);
}

}  // namespace voxkiln
