#include "core/ops/measure/measure_objects.h"

#include <unordered_map>

#include "core/base/text.h"
#include "core/ops/measure/nearest_neighbours.h"
#include "core/ops/measure/object_shape.h"
#include "core/ops/measure/positions.h"
#include "core/ops/objects/labels.h"
#include "core/ops/objects/points.h"
#include "core/ops/segment/declare.h"
#include "core/ops/segment/known_blocks.h"

namespace voxkiln {
namespace {

/// The step, over one frame. Its inputs are the labels, and then the intensities of each channel.
struct ObjectSurvey {
    VolumeInfo stack;
    std::vector<std::string> suffixes;  ///< of the columns, for each channel of the intensities
    std::optional<ShapeMeasures> shapes;
    bool medians = false;
    bool nearest = false;
    bool hasNoObjects = false;
    std::function<void(const Sweep&)> checkLabels;

    void addColumnsForChannels(Table& table, const std::vector<std::string>& names) const {
        for (const std::string& suffix : suffixes) {
            for (const std::string& name : names) {
                table.columns.push_back(name + suffix);
            }
        }
    }

    Table emptyTable(bool countsPoints) const {
        const bool isPlane = std::ranges::count(stack.shape.space, 1) > 0;
        Table table{
            split(std::string("label voxels ") + (isPlane ? "area_um2" : "volume_um3") +
                      " z_um y_um x_um depth_um height_um width_um z y x z0 z1 y0 y1 x0 x1 touches_border",
                  ' ')};
        addColumnsForChannels(table, {"mean", "std", "min", "max", "sum"});
        appendWorldColumns(table, stack);
        if (medians) {
            addColumnsForChannels(table, {"median"});
        }
        if (shapes) {
            std::ranges::move(
                split(isPlane ? "diameter_um perimeter_um circularity major_um minor_um"
                              : "diameter_um surface_um2 sphericity major_um middle_um minor_um",
                      ' '),
                std::back_inserter(table.columns));
        }
        table.columns.resize(table.columns.size() + (nearest ? 1 : 0), "nearest_um");
        table.columns.resize(table.columns.size() + (countsPoints ? 1 : 0), "points");
        return table;
    }

    Table::Cell ifCalibrated(double value) const {
        return voxelSizeOf(stack) ? Table::Cell(value) : Table::Cell("");
    }

    void appendCells(TableRow& row, const TalliedObject& object, const Box3& box) const {
        const Vector3 step = voxelSizeOf(stack).value_or(Vector3{});
        const Vector3 centre = object.centroid();
        row.insert(row.end(),
                   {std::int64_t{object.label}, object.voxels,
                    ifCalibrated(static_cast<double>(object.voxels) * (step[kZ] * step[kY] * step[kX]))});
        appendPosition(row, centre, stack);
        appendExtent(row, object.bounds.size(), stack);
        row.insert(row.end(), centre.begin(), centre.end());
        for (const Range& range : object.bounds.ranges) {
            row.insert(row.end(), {range.begin, range.end});
        }
        row.emplace_back(std::int64_t{object.touchesEdgeOf(box, stack.shape.space) ? 1 : 0});
        for (const Summary& values : object.values) {
            row.insert(row.end(), {values.mean, values.deviation, values.minimum, values.maximum,
                                   values.count > 0 ? values.sum : std::nan("")});
        }
        appendWorldPosition(row, centre, stack);
        row.insert(row.end(), object.medians.begin(), object.medians.end());
        if (shapes) {
            row.insert(row.end(), {ifCalibrated(shapes->diameter(object)),
                                   ifCalibrated(shapes->surface(object)), shapes->roundness(object)});
            for (const double length : shapes->axes(object)) {
                row.push_back(ifCalibrated(length));
            }
        }
    }

    std::vector<double> nearestOfEach(const Sweep& sweep, const Field& labels) const {
        const Placement toMicrometres = Placement::scaling(voxelSizeOf(stack).value_or(Vector3{1, 1, 1}));
        std::vector<Vector3> centres;
        forEachObject(sweep, labels, {}, [&](const TalliedObject& object) {
            centres.push_back(toMicrometres.apply(object.centroid()));
        });
        return distancesToNearest(centres);
    }

    std::unordered_map<std::uint32_t, std::int64_t> pointsInEach(const Sweep& sweep,
                                                                 const Field& labels) const {
        std::vector<Index3> voxels;
        for (const TablePoint& point : pointsOf(*sweep.tables.front(), sweep.frame, stack)) {
            if (sweep.box.contains(Box3::at(point.voxel, {1, 1, 1}))) {
                voxels.push_back(point.voxel);
            }
        }
        std::ranges::sort(voxels);
        std::unordered_map<std::uint32_t, std::int64_t> counts;
        for (const double label : fieldAt(sweep, labels, voxels)) {
            ++counts[static_cast<std::uint32_t>(label)];
        }
        return counts;
    }

    Table operator()(Sweep& sweep) const {
        if (hasNoObjects) {
            return emptyTable(!sweep.tables.empty());
        }
        checkLabels(sweep);
        sweep.passes = nearest ? 2 : 1;
        const Field labels = labelsOf(sweep, sweep.inputs.front());
        TallyWishes wishes{.shapes = shapes.has_value(), .medians = medians};
        for (const Store& intensities : std::span(sweep.inputs).subspan(1)) {
            wishes.fields.push_back(Field::of(sweep, intensities));
        }
        const std::vector<double> distances = nearest ? nearestOfEach(sweep, labels) : std::vector<double>();
        const bool countsPoints = !sweep.tables.empty();
        const auto points =
            countsPoints ? pointsInEach(sweep, labels) : std::unordered_map<std::uint32_t, std::int64_t>();
        Table table = emptyTable(countsPoints);
        std::size_t number = 0;
        forEachObject(sweep, labels, wishes, [&](const TalliedObject& object) {
            TableRow& row = sweep.addRow(table);
            appendCells(row, object, sweep.box);
            if (nearest) {
                row.push_back(ifCalibrated(distances[number++]));
            }
            if (countsPoints) {
                row.emplace_back(points.contains(object.label) ? points.at(object.label) : 0);
            }
        });
        return table;
    }
};

Task prepareMeasureObjects(const Arguments& arguments) {
    requireSameGrid(arguments);
    const VolumeInfo& stack = arguments.input();
    ObjectSurvey survey{.stack = stack,
                        .medians = arguments.flag("median"),
                        .nearest = arguments.flag("nearest"),
                        .checkLabels = expectContent(arguments, Content::Labels)};
    // A step with channels= passes the other channels on as the images that they were.
    survey.hasNoObjects = arguments.content() == Content::Intensity && !arguments.isTyped("channels") &&
                          std::ranges::any_of(arguments.wholeInput().content.list(stack.shape.c), isDiscrete);
    if (arguments.flag("shape")) {
        survey.shapes.emplace(voxelSizeOf(stack).value_or(Vector3{1, 1, 1}), stack.shape.space);
    }
    if ((survey.shapes || survey.nearest) && !voxelSizeOf(stack)) {
        arguments.tell("the voxel size is unknown, so the columns in micrometres are empty.");
    }
    std::vector readings{alongside(arguments, 0)};
    if (!arguments.has("intensity")) {
        if (arguments.has("intensity_channel") || survey.medians || arguments.flag("all_channels")) {
            throw UsageError(
                "intensity_channel=, all_channels= and median= need intensity=, such as intensity=source");
        }
    } else if (arguments.has("intensity_channel")) {
        readings.push_back(alongside(arguments, 1, std::llround(arguments.number("intensity_channel"))));
        survey.suffixes = {""};
    } else if (const std::int64_t count = arguments.input(1).shape.c;
               arguments.flag("all_channels") || (count != 1 && count != stack.shape.c)) {
        for (std::int64_t c = 0; c < count; ++c) {
            readings.push_back(alongside(arguments, 1, c));
            survey.suffixes.push_back("_c" + std::to_string(c));
        }
    } else {
        readings.push_back(alongside(arguments, 1));
        survey.suffixes = {""};
    }
    return {{.result = stack, .readings = readingsOf(readings)}, Tabulated{Measurement{survey}}};
}

Parameter extraColumnsParameter(const std::string& name, const std::string& label, const std::string& help) {
    return {.name = name, .label = label, .help = help, .kind = ParameterKind::Flag, .defaultValue = "false"};
}

double measuresOfBlocks(double /*z*/, double row, double column) {
    const double x = 10 * row + 4;
    return std::array<double, 26>{0, 0, row + 1, 175, 350, 8,     6,     x, 10,  7, 5,   4,   6,
                                  x, 2, 7,       3,   10,  x - 2, x + 3, 0, 100, 0, 100, 100, 17500}
        .at(static_cast<std::size_t>(column));
}

}  // namespace

Operation measureObjectsOperation() {
    Parameter allChannels =
        extraColumnsParameter("all_channels", "All channels",
                              "Measures the intensities of every channel, in columns such as mean_c1. Labels "
                              "that have other channels than the intensities get these anyway.");
    allChannels.onlyWith = "intensity_channel=";
    return {
        .name = "measure",
        .label = "Measure objects",
        .family = "Measure",
        .help =
            "Makes a table with a row for each labelled object: its volume, centroid, bounding box, whether "
            "it touches the edge, and its intensities.",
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
              .isWhole = true},
             allChannels,
             extraColumnsParameter("median", "Median", "Adds the median intensity."),
             extraColumnsParameter(
                 "shape", "Shape",
                 "Adds the diameter, the surface, the sphericity and the lengths of the axes."),
             extraColumnsParameter("nearest", "Nearest neighbour",
                                   "Adds the distance from the centroid to the nearest other one."),
             {.name = "points",
              .label = "Count points of",
              .help = "Adds how many points of this table lie in the object. It is an earlier step's id, or "
                      "a .csv file.",
              .kind = ParameterKind::Input,
              .advanced = true,
              .takes = ResultKind::Table}},
        .prepare = prepareMeasureObjects,
        .knownAnswer = {.settings = "intensity=source",
                        .input = known::blocks,
                        .result = measuresOfBlocks,
                        .before = {"label"},
                        .spacing = {2, 1, 1}}};
}

}  // namespace voxkiln
