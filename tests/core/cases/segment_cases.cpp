#include <cmath>

#include "tests/core/cases/cases.h"
#include "tests/core/support/reference_segment.h"

namespace voxkiln::testing {
namespace {

/// Rows of several words, the last of them not full.
constexpr Index3 kWordsWide{4, 6, 70};
/// Exact in binary, so that the reference has the same ties.
constexpr Vector3 kVoxelSize{1.25, 0.5, 0.25};

/// A step on the mask of about that share of the voxels.
Case onMask(const std::string& settings, const Index3& size, double share, DType result, Case::Match match,
            const std::function<ref::Array(const ref::Array& mask)>& expected) {
    const double limit = std::round(65535 * (1 - share));
    return {.settings = settings,
            .size = size,
            .input = UInt16,
            .result = result,
            .match = match,
            .expected = [=](const ref::Array& input) { return expected(ref::above(input, limit)); },
            .before = {"threshold value=" + formatNumber(limit)},
            .spacing = {kVoxelSize[kZ], kVoxelSize[kY], kVoxelSize[kX]}};
}

Case onLabels(const std::string& settings, const Index3& size, double share, DType result, Case::Match match,
              const std::function<ref::Array(const ref::Array& labels)>& expected) {
    Case made = onMask(settings, size, share, result, match,
                       [=](const ref::Array& mask) { return expected(ref::components(mask, 1)); });
    made.before.emplace_back("label");
    return made;
}

Cases labelCases() {
    const auto make = [](const Index3& size, double share, int connectivity) {
        return onMask("connectivity=" + std::to_string(connectivity), size, share, UInt32, kExact,
                      [=](const ref::Array& mask) { return ref::components(mask, connectivity); });
    };
    // The shares are near those at which objects start to span the stack, where they wind most.
    Cases cases{small(make(kWordsWide, 0.3, 1)),
                small(make(kWordsWide, 0.1, 3)),
                make(kOdd, 0.31, 1),
                make(kOdd, 0.14, 2),
                make(kOdd, 0.1, 3),
                make(kPlane, 0.59, 1),
                make(kPlane, 0.4, 2),
                make({1, 2, 640}, 0.6, 3),
                make({3, 5, 64}, 1, 1),
                make(kLittle, 0, 1),
                make({1, 1, 1}, 1, 1),
                as(UInt8, make(kOdd, 0.2, 1))};
    for (const Index3& size : kLongAxes) {
        cases.push_back(make(size, 0.7, 1));
    }
    return cases;
}

Cases distanceCases() {
    const auto make = [](const Index3& size, double share) {
        return onMask("", size, share, Float32, kOfResult,
                      [](const ref::Array& mask) { return ref::distances(mask, kVoxelSize); });
    };
    return {small(make(kWordsWide, 0.97)),
            make(kOdd, 0.998),
            make(kLittle, 0.4),
            make(kPlane, 0.999),
            make({1, 1, 300}, 0.98),
            make({300, 2, 1}, 0.98),
            make(kLittle, 0),
            as(UInt8, onMask("units=voxels", kWordsWide, 0.99, Float32, kExact, [](const ref::Array& mask) {
                   return ref::distances(mask, {1, 1, 1});
               }))};
}

Cases watershedCases() {
    const auto make = [](const Index3& size, int connectivity, double sign) {
        return Case{.settings = "input=source seeds=seeds mask=mask invert=" +
                                std::string(sign < 0 ? "true" : "false") +
                                " connectivity=" + std::to_string(connectivity),
                    .size = size,
                    .input = UInt16,
                    .result = UInt32,
                    .match = kExact,
                    .expected =
                        [=](const ref::Array& input) {
                            return ref::watershed(ref::map(input, [=](double value) { return sign * value; }),
                                                  ref::components(ref::above(input, 63000), 1),
                                                  ref::above(input, 15000), connectivity);
                        },
                    .before = {"threshold value=15000 id=mask", "threshold value=63000 input=source",
                               "label id=seeds"}};
    };
    return {small(make(kLittle, 1, 1)), make(kOdd, 2, -1), make(kPlane, 3, 1)};
}

Cases splitCases() {
    const auto make = [](const Index3& size, double share, double prominence, int connectivity) {
        return onMask(
            "prominence=" + formatNumber(prominence) + "um connectivity=" + std::to_string(connectivity),
            size, share, UInt32, kExact,
            [=](const ref::Array& mask) { return ref::split(mask, prominence, kVoxelSize, connectivity); });
    };
    return {small(make(kLittle, 0.9, 0.1, 3)), make(kWordsWide, 0.9, 0.25, 1),
            make({1, 30, 40}, 0.95, 0.3, 2), make(kLittle, 0.2, 5, 1), make(kLittle, 0.9, 0, 3)};
}

Cases filterObjectsCases() {
    const auto make = [](const std::string& settings, const Index3& size, double least, double most,
                         bool keep) {
        return onLabels(settings, size, 0.25, UInt32, kExact, [=](const ref::Array& labels) {
            return ref::filterObjects(labels, least, most, keep);
        });
    };
    return {small(make("min_size=0.3125", kLittle, 2, HUGE_VAL, true)),
            make("units=voxels min_size=2 max_size=9 border=remove", kOdd, 2, 9, false),
            make("max_size=0.5 border=remove", kPlane, 0, 4, false)};
}

/// `voxelFor` gets each voxel's label, and the size of its object.
Cases casesWithTable(const std::string& settings, DType result,
                     double (*voxelFor)(double label, double voxels)) {
    const auto make = [&](const Index3& size) {
        Case made = onLabels(settings, size, 0.25, result, kExact, [=](const ref::Array& labels) {
            std::map<double, double> voxels;
            for (const double label : labels.values) {
                ++voxels[label];
            }
            return ref::map(labels,
                            [&](double label) { return label == 0 ? 0 : voxelFor(label, voxels[label]); });
        });
        made.before.emplace_back("measure id=objects");
        return made;
    };
    return {small(make(kLittle)), make(kOdd), make(kPlane)};
}

Cases selectObjectsCases() {
    return casesWithTable("table=objects where=voxels>2", UInt32,
                          [](double label, double voxels) { return voxels > 2 ? label : 0; });
}

Cases paintObjectsCases() {
    return casesWithTable("table=objects value=voxels/4", Float32,
                          [](double, double voxels) { return voxels / 4; });
}

/// Each voxel above a limit is an object of its own in these, and so its own centroid.
Cases drawPointsCases() {
    const auto make = [](const Index3& size) {
        const auto sparse = [](const ref::Array& input) {
            return ref::Array::from(input.size, [&](const Index3& at) {
                return input.at(at) > 40000 && (at[kZ] + at[kY] + at[kX]) % 2 == 0 ? 1 : 0;
            });
        };
        return Case{.settings = "table=points",
                    .size = size,
                    .input = UInt16,
                    .result = UInt32,
                    .match = kExact,
                    .expected = [=](const ref::Array& input) { return ref::components(sparse(input), 1); },
                    .before = {"expression formula='a > 40000 and floor((z+y+x)/2) == (z+y+x)/2'", "label",
                               "measure id=points"},
                    .spacing = {kVoxelSize[kZ], kVoxelSize[kY], kVoxelSize[kX]}};
    };
    return {small(make(kLittle)), make(kOdd), make(kPlane)};
}

Cases objectProbabilityCases() {
    const auto make = [](const Index3& size, double share) {
        return onLabels("", size, share, Float32, kOfResult,
                        [](const ref::Array& labels) { return ref::objectProbability(labels, kVoxelSize); });
    };
    return {small(make(kLittle, 0.9)), make(kWordsWide, 0.3), make({1, 30, 40}, 0.55)};
}

/// The suite looks at the first channel; tests/oracle/test_segment.py has every ray.
Cases starDistancesCases() {
    const auto make = [](const Index3& size, double share, const Index3& grid) {
        const Vector3 ray = size[kZ] == 1 ? Vector3{0, 0, 1} : Vector3{-1, 0, 0};
        return onLabels("rays=5 grid=" + listOf(grid), size, share, Float32, kExact,
                        [=](const ref::Array& labels) { return ref::starDistances(labels, ray, grid); });
    };
    return {small(make(kLittle, 0.8, {1, 2, 3})), make(kOdd, 0.97, {1, 1, 1}), make(kPlane, 0.99, {1, 2, 2})};
}

Cases measureObjectsCases() {
    const auto make = [](const Index3& size) {
        Case made = onLabels("intensity=source", size, 0.25, UInt32, kExact, {});
        made.expectedIn = [](const ref::Array& input, const Box3& box) {
            return ref::measureObjects(ref::components(ref::above(input, 49151), 1), input, kVoxelSize, box);
        };
        made.expected = [size, in = made.expectedIn](const ref::Array& input) {
            return in(input, Box3::of(size));
        };
        return made;
    };
    return {small(make(kLittle)), make(kOdd), make(kPlane)};
}

Cases spotsCases() {
    const auto make = [](const Index3& size) {
        const auto in = [](const ref::Array& input, const Box3& box) {
            return ref::spots(input, 0.5, 6000, box);
        };
        return Case{.settings = "sigma=0.5 threshold=6000",
                    .size = size,
                    .input = UInt16,
                    .result = UInt16,
                    .match = kLinear,
                    .expected = [=](const ref::Array& input) { return in(input, Box3::of(size)); },
                    .expectedIn = in};
    };
    return {small(make({2, 5, 60})), make(kOdd), make(kPlane)};
}

}  // namespace

CaseMakers segmentCaseMakers() {
    return {{"label", labelCases},
            {"distance", distanceCases},
            {"watershed", watershedCases},
            {"split", splitCases},
            {"filter_objects", filterObjectsCases},
            {"select_objects", selectObjectsCases},
            {"paint_objects", paintObjectsCases},
            {"draw_points", drawPointsCases},
            {"object_probability", objectProbabilityCases},
            {"star_distances", starDistancesCases},
            {"measure", measureObjectsCases},
            {"spots", spotsCases}};
}

}  // namespace voxkiln::testing
