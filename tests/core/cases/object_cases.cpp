// Steps that decide object by object. tests/oracle/test_objects.py and test_nuclei.py compare them with
// scikit-image and with known specimens.

#include <numeric>
#include <set>

#include "tests/core/cases/cases.h"
#include "tests/core/support/reference_filters.h"
#include "tests/core/support/reference_segment.h"

namespace voxkiln::testing {
namespace {

Cases onThreeSizes(const std::function<Case(const Index3&)>& make) {
    return {small(make(kLittle)), make(kOdd), make(kPlane)};
}

Cases fillHolesCases() {
    return onThreeSizes([](const Index3& size) {
        return Case{"",     size,
                    UInt16, UInt8,
                    kExact, [](const ref::Array& input) { return ref::fillHoles(ref::above(input, 16000)); },
                    false,  {"threshold value=16000"}};
    });
}

Cases maximaCases() {
    return onThreeSizes([](const Index3& size) {
        // Tops are single voxels, so their numbers are those in raster order.
        return Case{"prominence=3000", size, UInt16, UInt32, kExact, [](const ref::Array& input) {
                        return ref::components(ref::maxima(input, 3000, 3), 3);
                    }};
    });
}

Cases hysteresisCases() {
    const auto expected = [](const ref::Array& input) {
        const ref::Array labels = ref::components(ref::above(input, 48000), 1);
        const ref::Array bright = ref::combine(labels, ref::above(input, 62000), std::multiplies());
        const std::set<double> kept(bright.values.begin(), bright.values.end());
        return ref::map(labels, [&](double label) { return label != 0 && kept.contains(label) ? 1 : 0; });
    };
    return onThreeSizes([&](const Index3& size) {
        return Case{"low=48000 high=62000", size, UInt16, UInt8, kExact, expected};
    });
}

Cases thresholdObjectsCases() {
    const auto expected = [](const ref::Array& input) {
        const ref::Array labels = ref::components(ref::above(input, 45000), 1);
        std::map<double, std::vector<double>> values;
        for (std::size_t voxel = 0; voxel < input.values.size(); ++voxel) {
            values[labels.values[voxel]].push_back(input.values[voxel]);
        }
        std::map<double, double> limits;
        for (const auto& [label, own] : values) {
            limits[label] =
                label == 0 || own.size() == 1 ? HUGE_VAL : ref::otsu({{1, 1, std::ssize(own)}, own}, true);
        }
        return ref::combine(labels, input,
                            [&](double label, double value) { return value > limits[label] ? label : 0; });
    };
    return {
        small({"", kLittle, UInt16, UInt32, kExact, expected, false, {"threshold value=45000", "label"}})};
}

/// The slabs lie apart and are evenly bright, but for the input's noise.
Cases nucleiCases() {
    const auto make = [](const Index3& size) {
        const auto expected = [](const ref::Array& input) {
            return ref::Array::from(input.size, [](const Index3& at) {
                return at[kX] % 12 >= 4 && at[kX] % 12 < 9 ? at[kX] / 12 + 1 : 0;
            });
        };
        return Case{"diameter=6",
                    size,
                    UInt16,
                    UInt32,
                    kExact,
                    expected,
                    false,
                    {"expression formula='where(x - 12 * floor(x / 12) >= 4 and x - 12 * floor(x / 12) < 9, "
                     "1000, 0) + where(a > 30000, 1, 0)'"}};
    };
    return {small(make({3, 3, 48})), make({1, 3, 1200}), make({2, 2, 600})};
}

Cases compareLabelsCases() {
    return onThreeSizes([](const Index3& size) {
        const auto in = [](const ref::Array& input, const Box3& box) {
            const ref::Array labels = ref::components(ref::above(input, 50000), 1);
            const ref::Array sizes = ref::measureObjects(labels, input, {1, 1, 1}, box);
            const auto count = static_cast<double>(sizes.size[kY]);
            const double share = count / count;
            return ref::Array{{1, 1, 7}, {share, share, share, count, count, count, share}};
        };
        return Case{.settings = "truth=step2",
                    .size = size,
                    .input = UInt16,
                    .result = UInt32,
                    .match = kExact,
                    .expected = [=](const ref::Array& input) { return in(input, Box3::of(input.size)); },
                    .before = {"threshold value=50000", "label"},
                    .expectedIn = in};
    });
}

/// The second channel is the first, mirrored about 32767.5.
Cases colocalizeCases() {
    const auto expected = [](const ref::Array& input) {
        const auto sumWhere = [&](double sign, double low, double high) {
            return std::accumulate(
                input.values.begin(), input.values.end(), 0.0, [&](double sum, double value) {
                    return sum + (value > low && value < high ? (sign > 0 ? value : 65535 - value) : 0);
                });
        };
        const double pearson =
            std::ranges::min(input.values) < std::ranges::max(input.values) ? -1 : std::nan("");
        return ref::Array{{1, 1, 6},
                          {pearson, sumWhere(1, 20000, 55535) / sumWhere(1, 20000, HUGE_VAL),
                           sumWhere(-1, 20000, 55535) / sumWhere(-1, -1, 55535), 20000, 10000,
                           static_cast<double>(input.values.size())}};
    };
    return onThreeSizes([&](const Index3& size) {
        return Case{"thresholds=20000,10000",
                    size,
                    UInt16,
                    UInt16,
                    kLinear,
                    expected,
                    false,
                    {"expression formula=65535-a id=mirrored", "merge_channels input=source other=mirrored"}};
    });
}

}  // namespace

CaseMakers objectCaseMakers() {
    return {{"fill_holes", fillHolesCases},  {"maxima", maximaCases},
            {"hysteresis", hysteresisCases}, {"threshold_objects", thresholdObjectsCases},
            {"nuclei", nucleiCases},         {"compare_labels", compareLabelsCases},
            {"colocalize", colocalizeCases}};
}

}  // namespace voxkiln::testing
