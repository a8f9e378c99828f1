#include "core/ops/markings/measure_regions.h"

#include <set>

#include "core/base/text.h"
#include "core/ops/engine/grids.h"
#include "core/ops/markings/marking.h"
#include "core/ops/objects/exchange.h"
#include "core/ops/objects/tally.h"
#include "core/ops/segment/declare.h"

namespace voxkiln {
namespace {

constexpr std::array<MarkingKind, 3> kRegionShapes{{{"box", 2, 2}, {"ellipse", 2, 2}, {"polygon", 3}}};

/// A shape in y and x, through all planes or in one.
class DrawnRegion {
public:
    DrawnRegion(Marking marking, const Placement& source, const VolumeInfo& grid)
        : marking_(std::move(marking)),
          toSource_(source.inverse().after(grid.placement)),
          frame_(Box3::at(marking_.points.front(), {1, 1, 1})) {
        for (const Index3& point : marking_.points) {
            frame_ = hull(frame_, Box3::at(point, {1, 1, 1}));
        }
        bounds = mapBox(frame_, source, grid.placement, grid.shape.space);
        const std::int64_t plane = rounded(toSource_.inverse().apply(toVector(marking_.points.front())))[kZ];
        const std::int64_t depth = grid.shape.space[kZ];
        // A projection has all planes in its one.
        bounds[kZ] = marking_.plane && depth > 1 ? Range{plane, plane + 1} : Range{0, depth};
    }

    const Marking& marking() const { return marking_; }

    /// 1 for the voxels whose centres lie in it, and that were recorded.
    Volume mask(const Box3& box, const Recorded& recorded, Frame frame) const {
        Volume mask(VolumeInfo::of({.space = box.size()}, DType::UInt32));
        const std::span voxels = mask.voxels<std::uint32_t>();
        std::ranges::fill(voxels, 0);
        std::vector<std::uint32_t> row(box[kX].size());
        for (std::int64_t y = box[kY].begin; y < box[kY].end; ++y) {
            for (std::int64_t x = box[kX].begin; x < box[kX].end; ++x) {
                row[x - box[kX].begin] = holds(toSource_.apply(toVector({bounds[kZ].begin, y, x}))) ? 1 : 0;
            }
            for (std::int64_t z = box[kZ].begin; z < box[kZ].end; ++z) {
                for (const Range& run : recorded.inRow(frame, z, y, box[kX])) {
                    const Index3 first = Box3::at({z, y, run.begin}, {}).relativeTo(box).begin();
                    std::copy_n(row.begin() + first[kX], run.size(),
                                voxels.begin() + offsetOf(first, box.size()));
                }
            }
        }
        return mask;
    }

    Box3 bounds;  ///< in the voxels of the step's input

private:
    bool holds(const Vector3& point) const {
        if (marking_.word == "polygon") {
            return isInPolygon(point[kY], point[kX]);
        }
        const auto offCentre = [&](Axis axis) {
            const Range& range = frame_[axis];
            return (2 * point[axis] - static_cast<double>(range.begin + range.end - 1)) /
                   static_cast<double>(range.size());
        };
        return (marking_.word == "box" ? std::max(std::abs(offCentre(kY)), std::abs(offCentre(kX)))
                                       : std::hypot(offCentre(kY), offCentre(kX))) <= 1;
    }

    /// Its outline belongs to it.
    bool isInPolygon(double y, double x) const {
        constexpr double kRounding = 1e-6;
        bool isInside = false;
        Vector3 a = toVector(marking_.points.back());
        for (const Index3& corner : marking_.points) {
            const Vector3 b = toVector(corner);
            const double side = (b[kX] - a[kX]) * (y - a[kY]) - (b[kY] - a[kY]) * (x - a[kX]);
            if (std::abs(side) < kRounding &&
                (y - a[kY]) * (y - b[kY]) + (x - a[kX]) * (x - b[kX]) < kRounding) {
                return true;
            }
            isInside = isInside != ((a[kY] > y) != (b[kY] > y) && (side > 0) == (b[kY] > a[kY]));
            a = b;
        }
        return isInside;
    }

    Marking marking_;
    Placement toSource_;
    Box3 frame_;  ///< in the source's voxels
};

struct RegionSurvey {
    std::vector<DrawnRegion> regions;
    Recorded recorded;

    Summary valuesIn(const DrawnRegion& region, Sweep part) const {
        Summary values;
        part.box = intersection(part.box, region.bounds);
        const Field mask{DType::UInt32, [&](const Box3& box) {
                             return uploaded(part.context, region.mask(box, recorded, part.frame));
                         }};
        if (!part.box.empty()) {
            forEachObject(part, mask, {{Field::of(part, part.inputs.front())}},
                          [&](const TalliedObject& object) { values = object.values.front(); });
        }
        return values;
    }

    Table operator()(Sweep& sweep) const {
        sweep.passes = static_cast<double>(regions.size());
        Table table{{"region", "voxels", "mean", "std", "min", "max", "sum"}};
        for (const DrawnRegion& region : regions) {
            if (region.marking().isIn(sweep.frame)) {
                const Summary values = valuesIn(region, sweep);
                std::vector<Table::Cell>& row = table.rows.emplace_back();
                row.emplace_back(region.marking().name);
                row.emplace_back(values.count);
                for (const double value :
                     {values.mean, values.deviation, values.minimum, values.maximum, values.sum}) {
                    row.emplace_back(values.count > 0 ? value : std::nan(""));
                }
            }
        }
        return table;
    }
};

Task prepareMeasureRegions(const Arguments& arguments) {
    const VolumeInfo& stack = arguments.input();
    RegionSurvey survey{.recorded = stack.recorded};
    std::set<std::string> names;
    std::optional<Box3> all;
    for (Marking& marking : markingsOf(arguments, "regions")) {
        marking.name = marking.name.empty() ? "Region " + std::to_string(names.size() + 1) : marking.name;
        if (!names.insert(marking.name).second) {
            throw UsageError("two regions are named " + quote(marking.name));
        }
        if (marking.plane.value_or(kZ) != kZ) {
            throw UsageError("regions are drawn in y and x, so their plane can only be z");
        }
        const Box3 bounds =
            survey.regions.emplace_back(marking, arguments.source().info().placement, stack).bounds;
        all = hull(all.value_or(bounds), bounds);
    }
    const auto needed = [all = all.value_or(Box3())](std::size_t, const Box3& box) {
        return intersection(box, all).empty() ? Box3::at(box.begin(), {1, 1, 1}) : intersection(box, all);
    };
    return {{.result = stack, .inputBox = needed}, Tabulated{Measurement{survey}}};
}

double regionOfEdge(double /*z*/, double /*row*/, double column) {
    return std::array<double, 9>{0, 0, std::nan(""), 80, 255, 245, 10, 500, 20400}.at(
        static_cast<std::size_t>(column));
}

}  // namespace

Operation measureRegionsOperation() {
    return {
        .name = "measure_regions",
        .label = "Measure regions",
        .family = "Measure",
        .help =
            "Makes a table of the intensity in boxes, ellipses and polygons that you draw, at each time "
            "point.",
        .footprint = Footprint::Measured,
        .result = ResultKind::Table,
        .parameters = {{.name = "regions",
                        .label = "Regions",
                        .help = "Such as 'Cell: ellipse 0,10,20 0,40,60; Background: box 0,0,0 0,9,9'. Each "
                                "goes through all planes, or with plane=z through that of its first point.",
                        .kind = ParameterKind::Text,
                        .check = [](const Value& text) { parseMarkings(formatValue(text), kRegionShapes); },
                        .holdsMarkings = true}},
        .prepare = prepareMeasureRegions,
        .knownAnswer = {"regions='box 0,3,98 0,4,101'", known::edge, regionOfEdge, 1e-6}};
}

}  // namespace voxkiln
