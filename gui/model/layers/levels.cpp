#include "gui/model/layers/levels.h"

#include <algorithm>
#include <cmath>

namespace voxkiln {
namespace {

Interval widenedIfEmpty(const Interval& interval) {
    return interval.low < interval.high
               ? interval
               : Interval{interval.low, interval.low + std::max(1.0, std::abs(interval.low) / 1024)};
}

/// A prime, so that the samples do not keep to a few rows or columns whatever the width is.
std::size_t sampleStrideFor(std::int64_t voxels) {
    constexpr std::int64_t kSamples = 50'000;
    const auto isPrime = [](std::int64_t number) {
        for (std::int64_t divisor = 2; divisor * divisor <= number; ++divisor) {
            if (number % divisor == 0) {
                return false;
            }
        }
        return true;
    };
    std::int64_t stride = std::max<std::int64_t>(1, voxels / kSamples);
    while (!isPrime(stride)) {
        ++stride;
    }
    return static_cast<std::size_t>(stride);
}

}  // namespace

std::vector<int> Levels::histogram(const Interval& span, std::size_t bins) const {
    std::vector<int> counts(bins);
    if (samples) {
        for (const double value : *samples) {
            const double part = (value - span.low) / (span.high - span.low);
            if (part >= 0 && part <= 1) {
                ++counts[std::min(static_cast<std::size_t>(part * static_cast<double>(bins)), bins - 1)];
            }
        }
    }
    return counts;
}

LevelMeter::LevelMeter(std::int64_t voxelsToCome) : stride_(sampleStrideFor(voxelsToCome)) {}

void LevelMeter::add(const Volume& part) {
    visitDType(part.info().dtype, [&]<class Voxel>(Voxel) {
        const auto voxels = part.voxels<Voxel>();
        // In the voxels' own type, which lets the compiler use vector instructions.
        Voxel lowest = std::numeric_limits<Voxel>::max();
        Voxel highest = std::numeric_limits<Voxel>::lowest();
        for (const Voxel value : voxels) {
            if (std::is_integral_v<Voxel> || std::isfinite(value)) {
                lowest = std::min(lowest, value);
                highest = std::max(highest, value);
            }
        }
        if (lowest <= highest) {
            range_ = {std::min(range_.low, static_cast<double>(lowest)),
                      std::max(range_.high, static_cast<double>(highest))};
        }
        for (; nextSample_ < voxels.size(); nextSample_ += stride_) {
            if (const auto value = static_cast<double>(voxels[nextSample_]); std::isfinite(value)) {
                samples_.push_back(value);
            }
        }
        nextSample_ -= voxels.size();
    });
}

Levels LevelMeter::levels() const {
    constexpr std::size_t kOutlierRarity = 2000;
    if (range_.low > range_.high) {
        return {};
    }
    const Interval range = widenedIfEmpty(range_);
    if (samples_.empty()) {
        return {range, range, nullptr};
    }
    auto samples = std::make_shared<std::vector<double>>(samples_);
    const auto ranked = [&](std::size_t rank) {
        std::ranges::nth_element(*samples, samples->begin() + static_cast<std::ptrdiff_t>(rank));
        return (*samples)[rank];
    };
    const std::size_t outliers = samples->size() / kOutlierRarity;
    const Interval bulk{ranked(outliers), ranked(samples->size() - 1 - outliers)};
    return {range, bulk.low < bulk.high ? bulk : range, std::move(samples)};
}

Levels measureLevels(const Volume& volume) {
    LevelMeter meter(volume.info().shape.voxels());
    meter.add(volume);
    return meter.levels();
}

}  // namespace voxkiln
