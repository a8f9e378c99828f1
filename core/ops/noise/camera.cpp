#include "core/ops/noise/camera.h"

#include <numeric>

#include "core/ops/declare.h"
#include "core/ops/noise/roughness.h"
#include "core/ops/noise/sample.h"

namespace voxkiln {
namespace {

constexpr std::int64_t kFewestVoxels = 40;

/// Shows `visit` the voxels of each cell, without NaN. Cells that are mostly missing are left out.
template <class Visit>
void forEachCell(const FloatStack& box, Index3 cell, const Visit& visit) {
    Index3 counts{};
    for (const Axis axis : kAxes) {
        cell[axis] = std::min(cell[axis], box.size[axis]);
        counts[axis] = box.size[axis] / cell[axis];
    }
    std::vector<float> values;
    forEachVoxelOf(Box3::of(counts), [&](const Index3& place) {
        values.clear();
        for (std::int64_t row = 0; row < cell[kZ] * cell[kY]; ++row) {
            const Index3 first{place[kZ] * cell[kZ] + row / cell[kY], place[kY] * cell[kY] + row % cell[kY],
                               place[kX] * cell[kX]};
            std::ranges::copy_if(std::span(box.values).subspan(offsetOf(first, box.size), cell[kX]),
                                 std::back_inserter(values), [](float value) { return !std::isnan(value); });
        }
        if (2 * std::ssize(values) > product(cell)) {
            visit(values);
        }
    });
}

/// Enough for a quantile.
std::vector<float> someOf(const std::vector<float>& values) {
    std::vector<float> some;
    for (std::size_t index = 0; index < values.size(); index += values.size() >> 16 | 1) {
        some.push_back(values[index]);
    }
    return some;
}

/// Beyond three deviations, a value counts as three.
double robustVariance(const std::vector<float>& values) {
    constexpr double kKeptOfNormal = 0.995;
    double variance = HUGE_VAL;
    for (int round = 0; round < 4; ++round) {
        double sum = 0;
        for (const double value : values) {
            sum += std::min(value * value, 9 * variance);
        }
        variance = sum / static_cast<double>(values.size()) / kKeptOfNormal;
    }
    return variance;
}

/// The finest differences of all boxes, each with the brightness around it.
struct Residuals {
    std::vector<float> levels;
    std::vector<float> values;
    std::vector<float> coarser;
    std::vector<float> surroundings;  ///< the plain mean of all that the differences read

    void add(FloatStack box, float highest) {
        // Saturated voxels have no noise. One that is merely the brightest is no loss.
        if (std::ranges::count(box.values, highest) < std::ssize(box.values) / 2) {
            std::ranges::replace(box.values, highest, std::nanf(""));
        }
        const Taps taps = finestDifferences(box.size);
        const FloatStack level = correlated(box, squared(taps));
        const FloatStack around = correlated(box, meanUnder(taps));
        const FloatStack fine = correlated(box, taps);
        const FloatStack coarse = correlated(box, coarserDifferences(box.size));
        for (std::size_t index = 0; index < fine.values.size(); ++index) {
            // Nor has a region that was set to one value.
            constexpr float kRounding = 1e-6F;
            if (std::abs(fine.values[index]) + std::abs(coarse.values[index]) >
                kRounding * std::abs(level.values[index])) {
                levels.push_back(level.values[index]);
                values.push_back(fine.values[index]);
                coarser.push_back(coarse.values[index]);
                surroundings.push_back(around.values[index]);
            }
        }
    }

    /// Above 1 if neighbours share their noise, which then mostly escapes the finest differences. The darkest
    /// places tell, because a specimen raises the ratio too.
    double sharedFactor() const {
        constexpr double kChance = 1.15;
        constexpr double kMost = 30;
        std::vector<float> some = someOf(surroundings);
        const double dark = quantileOf(some, 0.15);
        std::vector<float> fine;
        std::vector<float> coarse;
        for (std::size_t index = 0; index < values.size(); ++index) {
            if (surroundings[index] <= dark) {
                fine.push_back(values[index]);
                coarse.push_back(coarser[index]);
            }
        }
        const double ratio = robustVariance(coarse) / robustVariance(fine);
        const double doubt = 1 + 10 / std::sqrt(static_cast<double>(fine.size()));
        return ratio > std::max(kChance, doubt) ? std::min(ratio, kMost) : 1;
    }
};

struct NoiseAtLevel {
    double level = 0;
    double variance = 0;
    double weight = 0;
};

/// The bins are narrower in the dark. A bin's weight levels off, or a wide background would decide the slope.
std::vector<NoiseAtLevel> noiseByLevel(const Residuals& residuals) {
    constexpr double kEnough = 1000;
    const std::size_t binCount = std::clamp<std::size_t>(residuals.levels.size() / 200, 1, 32);
    std::vector<float> some = someOf(residuals.levels);
    const double low = quantileOf(some, 0.001);
    const double range = quantileOf(some, 0.9999) - low;
    std::vector<std::vector<float>> bins(binCount);
    std::vector<double> sums(binCount);
    for (std::size_t index = 0; index < residuals.levels.size(); ++index) {
        const double level = residuals.levels[index];
        const double place = range > 0 ? std::sqrt(std::max(level - low, 0.0) / range) : 0;
        const auto bin = std::min(
            static_cast<std::size_t>(std::min(place, 1.0) * static_cast<double>(binCount)), binCount - 1);
        bins.at(bin).push_back(residuals.values[index]);
        sums.at(bin) += level;
    }
    std::vector<NoiseAtLevel> points;
    for (std::size_t bin = 0; bin < binCount; ++bin) {
        const auto count = static_cast<double>(bins.at(bin).size());
        if (const double variance = count < kFewestVoxels ? 0 : robustVariance(bins.at(bin)); variance > 0) {
            points.push_back({sums.at(bin) / count, variance, 1 / (1 / count + 1 / kEnough)});
        }
    }
    return points;
}

struct NoiseLine {
    double slope = 0;
    NoiseAtLevel centre;
    double least = 0;

    double at(double level) const {
        return std::max(centre.variance + slope * (level - centre.level), least);
    }
};

/// Sharp structures only ever add to the differences, so points above the line lose their weight. So do, less
/// quickly, those below it, where a detector nears its limit.
NoiseLine lineThrough(const std::vector<NoiseAtLevel>& points) {
    constexpr double kUsualExcess = 0.1;
    constexpr double kUsualLack = 0.12;
    NoiseLine line{.least = std::ranges::min(points, {}, &NoiseAtLevel::variance).variance / 2};
    for (int round = 0; round < 20; ++round) {
        std::vector<double> weights;
        NoiseAtLevel sums;
        for (const NoiseAtLevel& point : points) {
            const double expected = round == 0 ? point.variance : line.at(point.level);
            const double excess = std::max(point.variance / expected - 1, 0.0) / kUsualExcess;
            const double lack = std::max(1 - point.variance / expected, 0.0) / kUsualLack;
            const double weight = weights.emplace_back(
                point.weight / std::pow(expected / line.least * (1 + excess * excess), 2) /
                (1 + lack * lack));
            sums = {sums.level + weight * point.level, sums.variance + weight * point.variance,
                    sums.weight + weight};
        }
        line.centre = {sums.level / sums.weight, sums.variance / sums.weight};
        double covariance = 0;
        double spread = 0;
        for (std::size_t index = 0; index < points.size(); ++index) {
            const double away = points[index].level - line.centre.level;
            covariance += weights[index] * away * (points[index].variance - line.centre.variance);
            spread += weights[index] * away * away;
        }
        line.slope = spread > 0 ? std::max(covariance / spread, 0.0) : 0;
    }
    return line;
}

struct Moments {
    double count = 0;
    double mean = 0;
    double second = 0;
    double third = 0;
};

std::vector<Moments> momentsOfCells(const std::vector<FloatStack>& boxes) {
    std::vector<Moments> cells;
    for (const FloatStack& box : boxes) {
        forEachCell(box, {2, 8, 8}, [&](const std::vector<float>& values) {
            Moments& cell = cells.emplace_back(Moments{static_cast<double>(values.size())});
            cell.mean = std::accumulate(values.begin(), values.end(), 0.0) / cell.count;
            for (const float value : values) {
                const double away = value - cell.mean;
                cell.second += away * away / cell.count;
                cell.third += away * away * away / cell.count;
            }
        });
    }
    std::ranges::sort(cells, {}, &Moments::mean);
    return cells;
}

/// Those that chance alone could tell from the darkest, together.
Moments darkestOf(const std::vector<Moments>& sorted, const NoiseLine& noise) {
    const auto first = std::ranges::find_if(sorted, [](const Moments& cell) { return cell.second > 0; });
    if (first == sorted.end()) {
        return {};
    }
    const Moments& low = first[(sorted.end() - first) / 200];
    const double limit = low.mean + 5 * std::sqrt(noise.at(low.mean) / low.count);
    constexpr double kCalm = 1.25;
    Moments sums;
    std::vector<float> thirds;
    const double unit = std::pow(first->second, 1.5);  // keeps them within a float's range
    for (auto cell = first; cell != sorted.end() && cell->mean <= limit; ++cell) {
        sums = {sums.count + cell->count, sums.mean + cell->count * cell->mean,
                sums.second + cell->count * cell->second};
        if (cell->second < kCalm * noise.at(cell->mean)) {
            thirds.push_back(static_cast<float>(cell->third / unit));
        }
    }
    // The median of the calm ones, because the faintest fringe of a specimen would skew a cell far more than
    // its photons do.
    return {sums.count, sums.mean / sums.count, sums.second / sums.count,
            thirds.empty() ? HUGE_VAL : quantileOf(thirds, 0.5) * unit};
}

/// Photons skew the noise and read noise does not, so the skew says how much light the darkest parts get.
double offsetUnder(const CameraModel& camera, const Moments& dark, double lowestMean) {
    constexpr double kLeastShareOfDark = 0.25;
    const double doubt = 2.5 * std::sqrt(6 * std::pow(dark.second, 3) / dark.count);
    const double light =
        std::min((std::max(dark.third, 0.0) + doubt) / camera.gain, camera.darkVariance) / camera.gain;
    const double offset = camera.dark - light;
    const bool hasDarkerParts = lowestMean < offset - 3 * std::sqrt(camera.darkVariance);
    return camera.gain > 0 && offset > kLeastShareOfDark * std::abs(camera.dark) && !hasDarkerParts ? offset
                                                                                                    : 0;
}

Task prepareCamera(const Arguments& arguments) {
    const auto measure = [](Context&, const Sample& sample, const Tile&) {
        const CameraModel& camera = sample.camera;
        return Table{
            {"offset", "gain", "read_noise", "noise"},
            {{camera.offset, camera.gain, camera.readNoise(), std::sqrt(camera.varianceAt(camera.mean))}}};
    };
    return {{.result = arguments.input()},
            Tabulated{Measurement{Measurement::Sampled{measure}, arguments.choice<Scope>("scope")}}};
}

}  // namespace

CameraModel CameraModel::of(const std::vector<FloatStack>& boxes) {
    const std::vector<Moments> cells = momentsOfCells(boxes);
    CameraModel camera;
    for (const Moments& cell : cells) {
        camera.mean += cell.mean / static_cast<double>(cells.size());
    }
    float highest = -HUGE_VALF;
    for (const FloatStack& box : boxes) {
        highest = std::accumulate(box.values.begin(), box.values.end(), highest,
                                  [](float a, float b) { return b > a ? b : a; });
    }
    Residuals residuals;
    for (const FloatStack& box : boxes) {
        if (std::ranges::max(box.size) >= 3) {
            residuals.add(box, highest);
        }
    }
    std::vector<NoiseAtLevel> points =
        residuals.levels.empty() ? std::vector<NoiseAtLevel>() : noiseByLevel(residuals);
    if (points.empty()) {
        return camera;
    }
    for (const double factor = residuals.sharedFactor(); NoiseAtLevel & point : points) {
        point.variance *= factor;
    }
    const NoiseLine line = lineThrough(points);
    const Moments dark = darkestOf(cells, line);
    if (dark.count > 0) {
        camera.gain = line.slope;
        camera.dark = dark.mean;
        camera.darkVariance = line.at(dark.mean);
        camera.offset = offsetUnder(camera, dark, cells[cells.size() / 200].mean);
    }
    return camera;
}

Measurement CameraModel::measurement() {
    const auto measure = [](Context&, const Sample& sample, const Tile&) {
        const CameraModel& own = sample.camera;
        return Table{{"noise", "gain", "dark", "dark_variance"},
                     {{std::sqrt(own.varianceAt(own.mean)), own.gain, own.dark, own.darkVariance}}};
    };
    return {.how = Measurement::Sampled{measure}, .reportedColumns = 1};
}

CameraModel CameraModel::measuredFor(const Tile& tile) {
    return {tile.measuredValue(1), tile.measuredValue(2), tile.measuredValue(3)};
}

Operation cameraOperation() {
    return {.name = "camera",
            .label = "Camera noise",
            .family = "Measure",
            .help =
                "Makes a table of the offset, gain and read noise that the stack's noise points to. The "
                "restoring steps take their defaults from these.",
            .footprint = Footprint::Measured,
            .result = ResultKind::Table,
            .parameters = {scopeParameter()},
            .prepare = prepareCamera,
            .knownAnswer = {"", known::edge, [](double, double, double) { return 0.0; }}};
}

}  // namespace voxkiln
