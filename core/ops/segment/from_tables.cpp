#include "core/ops/segment/from_tables.h"

#include <bit>
#include <unordered_map>

#include "core/base/error.h"
#include "core/base/text.h"
#include "core/ops/declare.h"
#include "core/ops/engine/grids.h"
#include "core/ops/engine/host_formula.h"
#include "core/ops/objects/exchange.h"
#include "core/ops/objects/labels.h"
#include "core/ops/objects/points.h"
#include "core/ops/segment/declare.h"
#include "core/ops/segment/known_blocks.h"

namespace voxkiln {
namespace {

/// NaN for a cell that is empty, or says so.
double measurementAt(const ColumnTable& table, std::size_t row, std::size_t column) {
    if (const std::optional<double> number = table.numberAt(row, column)) {
        return *number;
    }
    const auto text = std::get<std::string>(table.at(row, column));
    if (const std::string word = lowercase(text); !word.empty() && word != "nan" && word != "na") {
        throw UsageError("row " + std::to_string(row + 1) + " of the table has " + quote(text) + " for " +
                         quote(table.names()[column]) + ", which is no number");
    }
    return std::nan("");
}

/// The formula's value in the row of each label.
std::unordered_map<std::uint32_t, double> valuesByLabel(const FramedTable& table, const std::string& text,
                                                        Frame frame, const Shape& stack) {
    const std::optional<std::size_t> labels = table.findColumn("label");
    if (!labels) {
        throw UsageError("the table has no column named label");
    }
    std::vector<std::string> names;
    for (const std::string& column : table.table().names()) {
        names.push_back(join(Formula::namesIn(column), "_"));
    }
    const HostFormula formula([&] {
        try {
            return Formula::parse(text, names);
        } catch (const UsageError& error) {
            throw UsageError(error.problem().in("in the formula " + quote(text)));
        }
    }());
    const std::vector<std::size_t> rows = table.rowsOf(frame, stack);
    std::vector<std::vector<double>> columns(names.size(), {0});
    for (std::size_t column = 0; column < names.size(); ++column) {
        if (formula.formula().uses(column) && !rows.empty()) {
            columns[column].resize(rows.size());
            std::ranges::transform(rows, columns[column].begin(), [&](std::size_t row) {
                return measurementAt(table.table(), row, column);
            });
        }
    }
    std::vector<std::vector<double>> room;
    const std::span<const double> results = formula.evaluate(columns, room);
    std::unordered_map<std::uint32_t, double> values;
    for (std::size_t index = 0; index < rows.size(); ++index) {
        const std::uint32_t label = labelAt(table, rows[index], *labels);
        if (!values.emplace(label, results[results.size() == 1 ? 0 : index]).second) {
            throw UsageError("the table has several rows for label " + std::to_string(label) +
                             " in one frame");
        }
    }
    return values;
}

/// Each object that has a row becomes `voxelFor` its label and the formula's value there, as the bits of
/// `own`. All else becomes 0.
TiledTask objectTask(const Arguments& arguments, const std::string& formula, DType own,
                     std::uint32_t (*voxelFor)(std::uint32_t label, double value)) {
    expectContent(arguments, Content::Labels);
    TiledTask task = taskOnSameGrid(arguments, own);
    task.scratch = [](const Box3& box) { return Scratch(2, box.voxels() * sizeof(double)); };
    task.run = [=, stack = arguments.input().shape](Context& context, const Tile& tile) {
        const auto values =
            tile.remembered([&] { return valuesByLabel(*tile.tables[0], formula, tile.frame, stack); });
        const auto voxelOf = [&](std::uint32_t label) {
            const auto found = values->find(label);
            return found == values->end() ? 0 : voxelFor(label, found->second);
        };
        const DeviceArray labels = asLabels(context, partOf(context, tile.inputs.front(), tile.box));
        return shapedAs(context, mapLabels(context, labels, voxelOf, own), {{}, tile.dtype, tile.clipFlag});
    };
    return task;
}

Task prepareSelectObjects(const Arguments& arguments) {
    TiledTask task =
        objectTask(arguments, arguments.text("where"), DType::UInt32,
                   [](std::uint32_t label, double value) { return std::abs(value) > 0 ? label : 0; });
    task.precision = Precision::Integers;
    task.result.content = Content::Labels;
    return task;
}

Task preparePaintObjects(const Arguments& arguments) {
    TiledTask task = objectTask(
        arguments, arguments.text("value"), DType::Float32,
        [](std::uint32_t, double value) { return std::bit_cast<std::uint32_t>(static_cast<float>(value)); });
    task.computesIntensities();
    return task;
}

Task prepareDrawPoints(const Arguments& arguments) {
    TiledTask task = taskOnSameGrid(arguments, DType::UInt32);
    task.precision = Precision::Integers;
    task.result.content = Content::Labels;
    task.inputBox = [](std::size_t, const Box3&) { return Box3::of({1, 1, 1}); };
    task.scratch = [](const Box3& box) { return Scratch(2, box.voxels() * sizeof(std::uint32_t)); };
    task.run = [stack = arguments.input(), radius = arguments.lengths("radius")](Context& context,
                                                                                 const Tile& tile) {
        const auto points = tile.remembered([&] { return pointsOf(*tile.tables[0], tile.frame, stack); });
        Volume labels(VolumeInfo::of({.space = tile.box.size()}, DType::UInt32));
        const std::span voxels = labels.voxels<std::uint32_t>();
        std::ranges::fill(voxels, 0);
        const Index3 reach = rounded(radius);
        for (const TablePoint& point : *points) {
            const Box3 around = intersection(Box3::at(point.voxel, {1, 1, 1}).grown(reach, reach), tile.box);
            forEachVoxelOf(around, [&](const Index3& at) {
                double distance = 0;
                for (const Axis axis : kAxes) {
                    const auto offset = static_cast<double>(at[axis] - point.voxel[axis]);
                    distance += offset == 0 ? 0 : std::pow(offset / radius[axis], 2);
                }
                if (distance <= 1 + 1e-9) {
                    voxels[offsetOf(Box3::at(at, {}).relativeTo(tile.box).begin(), tile.box.size())] =
                        point.label;
                }
            });
        }
        return shapedAs(context, uploaded(context, labels), {{}, tile.dtype, tile.clipFlag});
    };
    return task;
}

Parameter tableParameter(const std::string& help) {
    return {.name = "table",
            .label = "Table",
            .help = help + " It is an earlier step's id, or a .csv file.",
            .kind = ParameterKind::Input,
            .required = true,
            .takes = ResultKind::Table};
}

}  // namespace

Operation selectObjectsOperation() {
    return {
        .name = "select_objects",
        .label = "Select objects by a table",
        .family = "Segment",
        .help = "Keeps the labelled objects whose measurements pass a test. They keep their numbers.",
        .parameters = {tableParameter("A table of the objects, with the column label."),
                       {.name = "where",
                        .label = "Keep where",
                        .help =
                            "A formula of the table's columns, such as mean > 100 and touches_border == 0.",
                        .kind = ParameterKind::Text,
                        .defaultValue = "label > 0"}},
        .prepare = prepareSelectObjects,
        .knownAnswer = {"table=step1 where=label>2",
                        known::numberedBlocks,
                        [](double z, double y, double x) {
                            return known::numberedBlocks(z, y, x) > 2 ? known::numberedBlocks(z, y, x) : 0;
                        },
                        0,
                        {"measure"}}};
}

Operation paintObjectsOperation() {
    return {.name = "paint_objects",
            .label = "Paint objects by a table",
            .family = "Segment",
            .help = "Fills each labelled object with one of its measurements, which makes a map of it.",
            .parameters = {tableParameter("A table of the objects, with the column label."),
                           {.name = "value",
                            .label = "Value",
                            .help = "A column of the table, or a formula of several.",
                            .kind = ParameterKind::Text,
                            .defaultValue = "voxels"}},
            .prepare = preparePaintObjects,
            .knownAnswer = {
                "table=step1 value=voxels/2",
                known::numberedBlocks,
                [](double z, double y, double x) { return known::numberedBlocks(z, y, x) > 0 ? 87.5 : 0; },
                0,
                {"measure"}}};
}

Operation drawPointsOperation() {
    return {
        .name = "draw_points",
        .label = "Draw points",
        .family = "Segment",
        .help = "Makes a numbered ball at each position in a table, to see it or as a seed for watershed.",
        .parameters = {tableParameter("A table with z_um, y_um and x_um, or with z, y and x in voxels."),
                       {.name = "radius",
                        .label = "Radius",
                        .help = "The radius of the ball at each point. With 0, each is one voxel.",
                        .kind = ParameterKind::Lengths,
                        .defaultValue = "0",
                        .limits = {0, 256},
                        .slider = {0, 10}}},
        .prepare = prepareDrawPoints,
        .knownAnswer = {"table=step1 radius=0,0,1",
                        known::point,
                        [](double z, double y, double x) {
                            return z == 5 && y == 15 && std::abs(x - 143) <= 1 ? 1.0 : 0;
                        },
                        0,
                        {"spots sigma=1"}}};
}

}  // namespace voxkiln
