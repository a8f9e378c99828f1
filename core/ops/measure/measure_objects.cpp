#include "core/ops/measure/measure_objects.h"

#include "core/base/error.h"
#include "core/ops/measure/object_tally.h"
#include "core/ops/measure/positions.h"
#include "core/ops/segment/declare.h"
#include "core/ops/segment/host_labels.h"
#include "core/ops/segment/known_blocks.h"

namespace voxkiln {
namespace {

/// Makes the rows. `box` is the part of the stack that was measured.
struct ObjectRows {
    const VolumeInfo& stack;
    Box3 box;
    bool withIntensities = false;

    Table emptyTable() const {
        const bool isPlane = std::ranges::count(stack.shape.space, 1) > 0;
        Table table{{"label", "voxels", isPlane ? "area_um2" : "volume_um3", "z_um", "y_um", "x_um",
                     "depth_um", "height_um", "width_um", "z", "y", "x", "z0", "z1", "y0", "y1", "x0", "x1",
                     "touches_border"}};
        if (withIntensities) {
            table.columns.insert(table.columns.end(), {"mean", "std", "min", "max", "sum"});
        }
        appendWorldColumns(table, stack);
        return table;
    }

    void append(Table& table, const TalliedObject& object) const {
        const std::optional<Vector3> step = voxelSizeOf(stack);
        const auto voxels = static_cast<double>(object.voxels);
        const Vector3 centre = object.centroid();
        std::vector<Table::Cell>& row = table.rows.emplace_back();
        row.reserve(table.columns.size());
        row = {std::int64_t{object.label}, object.voxels,
               step ? Table::Cell(voxels * ((*step)[kZ] * (*step)[kY] * (*step)[kX])) : Table::Cell("")};
        appendPosition(row, centre, stack);
        appendExtent(row, object.bounds.size(), stack);
        row.insert(row.end(), centre.begin(), centre.end());
        for (const Range& range : object.bounds.ranges) {
            row.insert(row.end(), {range.begin, range.end});
        }
        row.emplace_back(std::int64_t{object.touchesEdgeOf(box, stack.shape.space) ? 1 : 0});
        if (withIntensities && object.measured == 0) {
            row.insert(row.end(), 5, std::nan(""));
        } else if (withIntensities) {
            row.insert(row.end(), {object.sum / static_cast<double>(object.measured),
                                   object.standardDeviation(), object.minimum, object.maximum, object.sum});
        }
        appendWorldPosition(row, centre, stack);
    }
};

Task prepareMeasureObjects(const Arguments& arguments) {
    requireSameGrid(arguments);
    Geometry geometry{arguments.input()};
    if (arguments.has("intensity_channel")) {
        if (!arguments.has("intensity")) {
            throw UsageError("intensity_channel= needs intensity=, such as intensity=source");
        }
        geometry.readings =
            readingsOf({alongside(arguments, 0),
                        alongside(arguments, 1, std::llround(arguments.number("intensity_channel")))});
    }
    const auto survey = [stack = arguments.input()](Sweep& sweep) {
        const ObjectRows rows{stack, sweep.box, sweep.inputs.size() > 1};
        Table table = rows.emptyTable();
        forEachObject(sweep, sweep.inputs[0], rows.withIntensities ? &sweep.inputs[1] : nullptr, 1,
                      [&](const TalliedObject& object) {
                          rows.append(table, object);
                          sweep.passOnIfLong(table);
                      });
        return table;
    };
    return {geometry, Tabulated{Measurement{survey}}};
}

double measuresOfBlocks(double /*z*/, double row, double column) {
    const double x = 10 * row + 4;
    return std::array<double, 26>{0, 0, row + 1, 175, 350, 8,     6,     x, 10,  7, 5,   4,   6,
                                  x, 2, 7,       3,   10,  x - 2, x + 3, 0, 100, 0, 100, 100, 17500}
        .at(static_cast<std::size_t>(column));
}

}  // namespace

Table measureObjects(Context& context, const DeviceArray& labels, const Spacing& spacing,
                     const DeviceArray* intensities) {
    if (intensities != nullptr && intensities->size != labels.size) {
        throw UsageError("the intensities must have the size of the labels");
    }
    ObjectTally tally;
    tally.add(asLabels(downloaded(context, labels)), labels.box(),
              intensities != nullptr ? downloaded(context, *intensities) : Volume{});
    const VolumeInfo stack = VolumeInfo::of({.space = labels.size}, labels.dtype, spacing);
    const ObjectRows rows{stack, labels.box(), intensities != nullptr};
    Table table = rows.emptyTable();
    for (const TalliedObject* object : tally.sorted()) {
        rows.append(table, *object);
    }
    return table;
}

Operation measureObjectsOperation() {
    return {
        .name = "measure",
        .label = "Measure objects",
        .family = "Measure",
        .help =
            "Makes a table with a row for each labelled object: its volume, centroid, bounding box, whether "
            "it "
            "touches the edge, and its intensities.",
        .footprint = Footprint::Measured,
        .result = ResultKind::Table,
        .parameters =
            {{.name = "intensity",
              .label = "Intensities from",
              .help = "The source, an earlier step or a file. If it is not given, only shapes are measured.",
              .kind = ParameterKind::Input,
              .isPaired = true},
             {.name = "intensity_channel",
              .label = "Intensity channel",
              .help = "Its channel, counted from 0. If it is not given, that of the labels.",
              .limits = {0, 65535},
              .slider = {0, 7},
              .advanced = true,
              .isWhole = true}},
        .prepare = prepareMeasureObjects,
        .knownAnswer = {.settings = "intensity=source",
                        .input = known::blocks,
                        .result = measuresOfBlocks,
                        .before = {"label"},
                        .spacing = {2, 1, 1}}};
}

}  // namespace voxkiln
