#include "core/ops/noise/sample.h"
#include "core/ops/noise/roughness.h"

#include <algorithm>
#include <cmath>
#include <map>
#include <set>

namespace voxkiln {
namespace {

constexpr Index3 kLargestBox{32, 64, 64};
constexpr std::int64_t kSampledVoxels = 1 << 20;
constexpr std::int64_t kMostBoxes = 64;
constexpr std::int64_t kSearchedVoxels = 1 << 23;

FloatStack floatsIn(const SampledStack& stack, std::size_t frame, const Box3& box) {
    const Volume volume = stack.read(frame, box);
    const Recorded recorded = stack.recorded.around(stack.frames[frame], box);
    FloatStack floats{box.size(), std::vector(box.voxels(), std::nanf(""))};
    visitDType(volume.info().dtype, [&]<class Voxel>(Voxel) {
        const std::span voxels = volume.voxels<Voxel>();
        const auto asFloat = [](Voxel voxel) {
            const auto value = static_cast<float>(voxel);
            return std::isfinite(value) ? value : std::nanf("");
        };
        for (std::int64_t row = 0; row < box[kZ].size() * box[kY].size(); ++row) {
            const std::int64_t z = box[kZ].begin + row / box[kY].size();
            const std::int64_t y = box[kY].begin + row % box[kY].size();
            for (const Range& run : recorded.inRow(stack.frames[frame], z, y, box[kX])) {
                const std::int64_t first = row * box[kX].size() + run.begin - box[kX].begin;
                std::ranges::transform(voxels.subspan(first, run.size()), floats.values.begin() + first,
                                       asFloat);
            }
        }
    });
    return floats;
}

/// The boxes that a sample is chosen from. The last of an axis overlaps the one before.
struct BoxGrid {
    Box3 whole;
    Index3 size{};
    Index3 counts{};

    explicit BoxGrid(const Box3& box) : whole(box) {
        for (const Axis axis : kAxes) {
            size[axis] = std::min(kLargestBox[axis], box[axis].size());
            counts[axis] = std::max<std::int64_t>((box[axis].size() + size[axis] * 3 / 4) / size[axis], 1);
        }
    }

    Box3 at(const Index3& place) const {
        Index3 corner{};
        for (const Axis axis : kAxes) {
            corner[axis] =
                std::min(whole[axis].begin + place[axis] * size[axis], whole[axis].end - size[axis]);
        }
        return Box3::at(corner, size);
    }
};

struct Glimpse {
    double mean = HUGE_VAL;
    double contrast = 0;  ///< less where part of the box is missing
};

void addGlimpse(Glimpse& glimpse, const FloatStack& band, const Range& columns) {
    double count = 0;
    double sum = 0;
    double squares = 0;
    for (std::int64_t y = 0; y < band.size[kY]; ++y) {
        for (const double value :
             std::span(band.values).subspan(y * band.size[kX] + columns.begin, columns.size())) {
            if (!std::isnan(value)) {
                ++count;
                sum += value;
                squares += value * value;
            }
        }
    }
    const double share = count / static_cast<double>(band.size[kY] * columns.size());
    if (const double variance = squares / count - std::pow(sum / count, 2); variance > 0) {
        glimpse.contrast = std::max(glimpse.contrast, share * std::sqrt(variance));
        glimpse.mean = share > 0.5 ? std::min(glimpse.mean, sum / count) : glimpse.mean;
    }
}

/// A few planes, or of large ones each n-th band of rows, show where the specimen is.
std::map<Index3, Glimpse> search(const SampledStack& stack, const BoxGrid& grid) {
    const Index3 size = stack.box.size();
    const std::int64_t planes = std::min(kSearchedPlanes, size[kZ]);
    const std::int64_t stride =
        std::min(divideRoundingUp(planes * size[kY] * size[kX], kSearchedVoxels), grid.counts[kY]);
    std::map<Index3, Glimpse> seen;
    for (std::int64_t plane = 0; plane < planes; ++plane) {
        const std::int64_t z = (2 * plane + 1) * size[kZ] / (2 * planes);
        for (std::int64_t row = plane % stride; row < grid.counts[kY]; row += stride) {
            Index3 place{std::min(z / grid.size[kZ], grid.counts[kZ] - 1), row, 0};
            Box3 band = grid.at(place);
            band[kZ] = {stack.box[kZ].begin + z, stack.box[kZ].begin + z + 1};
            band[kX] = stack.box[kX];
            const FloatStack voxels = floatsIn(stack, plane % stack.frames.size(), band);
            for (; place[kX] < grid.counts[kX]; ++place[kX]) {
                addGlimpse(seen[place], voxels, grid.at(place).relativeTo(band)[kX]);
            }
        }
    }
    return seen;
}

std::set<Index3> choose(const std::map<Index3, Glimpse>& seen, std::int64_t count) {
    std::vector<std::pair<Index3, Glimpse>> boxes(seen.begin(), seen.end());
    std::set<Index3> chosen;
    std::ranges::stable_sort(boxes, {}, [](const auto& box) { return box.second.mean; });
    for (std::int64_t dark = 0; dark < std::min(count / 8, std::ssize(boxes)); ++dark) {
        chosen.insert(boxes[dark].first);
    }
    // The others by even steps through their power above that of the calmest, so that a lone cell is found.
    const double calm = boxes.front().second.contrast;
    const auto weightOf = [calm](const auto& box) {
        return std::pow(std::max(box.second.contrast - calm, 0.0), 2);
    };
    std::ranges::stable_sort(boxes, std::greater(), [](const auto& box) { return box.second.contrast; });
    double total = 0;
    for (const auto& box : boxes) {
        total += weightOf(box);
    }
    const double step = total / static_cast<double>(count - std::ssize(chosen));
    double owed = step;
    for (const auto& box : boxes) {
        if (owed >= step && std::ssize(chosen) < count &&
            (weightOf(box) > 0.01 * step || chosen.size() < 2)) {
            chosen.insert(box.first);
            owed -= step;
        }
        owed += weightOf(box);
    }
    return chosen;
}

/// They would count as noise of their own, and as fine detail.
void removeHotPixels(FloatStack& box) {
    constexpr double kMediansAway = 18;  // 12 deviations
    const std::int64_t width = box.size[kX];
    if (width < 3 || box.size[kY] < 3) {
        return;
    }
    FloatStack plane{{1, box.size[kY], width}, {}};
    const auto middle = box.values.begin() + offsetOf({box.size[kZ] / 2, 0, 0}, box.size);
    plane.values.assign(middle, middle + product(plane.size));
    const double limit =
        kMediansAway * medianMagnitude(correlated(plane, finestDifferences(plane.size)).values);
    for (std::int64_t row = 0; row < box.size[kZ] * box.size[kY] && limit > 0; ++row) {
        const std::int64_t y = row % box.size[kY];
        float* voxel = &box.values[row * width];
        const std::int64_t up = y > 0 ? -width : width;
        const std::int64_t down = y + 1 < box.size[kY] ? width : -width;
        for (std::int64_t x = 0; x < width; ++x, ++voxel) {
            if (*voxel - voxel[up] > limit) {
                const auto [low, high] = std::minmax(
                    {voxel[up], voxel[down], voxel[x > 0 ? -1 : 1], voxel[x + 1 < width ? 1 : -1]});
                const bool isAlone =
                    high - box.values[row * width + (x + 3) % width] < limit && high - low < limit;
                *voxel = isAlone && *voxel - high > limit ? (low + high) / 2 : *voxel;
            }
        }
    }
}

}  // namespace

Sample takeSample(const SampledStack& stack) {
    const BoxGrid grid(stack.box);
    const std::int64_t count = std::min(kSampledVoxels / product(grid.size), kMostBoxes);
    std::set<Index3> places;
    if (product(grid.counts) <= count) {
        forEachVoxelOf(Box3::of(grid.counts), [&](const Index3& place) { places.insert(place); });
    } else {
        places = choose(search(stack, grid), count);
    }
    Sample sample;
    const std::size_t rounds = std::clamp<std::size_t>(count / places.size(), 1, stack.frames.size());
    for (const Index3& place : places) {
        for (std::size_t round = 0; round < rounds; ++round) {
            sample.boxes.push_back(
                floatsIn(stack, sample.boxes.size() % stack.frames.size(), grid.at(place)));
            removeHotPixels(sample.boxes.back());
        }
    }
    sample.camera = CameraModel::of(sample.boxes);
    return sample;
}

}  // namespace voxkiln
