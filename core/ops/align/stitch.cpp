#include "core/ops/align/stitch.h"

#include <cmath>
#include <deque>
#include <set>

#include "core/base/error.h"
#include "core/base/text.h"
#include "core/ops/align/fusion.h"
#include "core/ops/align/shift_table.h"
#include "core/ops/align/tile_links.h"
#include "core/ops/engine/grids.h"
#include "core/ops/transform/warp_task.h"

namespace voxkiln {
namespace {

enum class TileOrder { Rows, RowsSnake, Columns, ColumnsSnake };

void checkGridOfTiles(const Value& value) {
    const auto& lengths = std::get<std::vector<double>>(value);
    if (lengths.size() != 2 || !std::ranges::all_of(lengths, [](double length) {
            return length >= 1 && length <= 1e4 && length == std::floor(length);
        })) {
        throw UsageError("give the number of rows and of columns, such as 3,4");
    }
}

std::int64_t tilesOfGrid(const Arguments& arguments) {
    return arguments.has("grid") ? std::llround(arguments.numbers("grid")[0] * arguments.numbers("grid")[1])
                                 : 0;
}

void placeOnGridOfTiles(const Arguments& arguments, TilePlan& plan) {
    if (tilesOfGrid(arguments) != std::ssize(plan.tiles)) {
        throw UsageError("the grid has " + std::to_string(tilesOfGrid(arguments)) +
                         " places, but there are " + std::to_string(plan.tiles.size()) + " tiles");
    }
    const auto order = arguments.choice<TileOrder>("order");
    const bool goesDown = order == TileOrder::Columns || order == TileOrder::ColumnsSnake;
    const bool snakes = order == TileOrder::RowsSnake || order == TileOrder::ColumnsSnake;
    const std::int64_t inLine = std::llround(arguments.numbers("grid")[goesDown ? 0 : 1]);
    const double pitch = 1 - arguments.number("overlap") / 100;
    const Vector3 size = toVector(plan.tiles.front().shape.space);
    for (std::int64_t tile = 0; tile < std::ssize(plan.tiles); ++tile) {
        const std::int64_t line = tile / inLine;
        const std::int64_t along = snakes && line % 2 == 1 ? inLine - 1 - tile % inLine : tile % inLine;
        plan.places.push_back(Placement::scaling({0, pitch * size[kY], pitch * size[kX]})
                                  .apply(toVector({0, goesDown ? along : line, goesDown ? line : along})));
    }
    plan.doubt = arguments.isTyped("overlap") ? 0.15 : 0.35;
}

void placeByStage(const Arguments& arguments, TilePlan& plan) {
    constexpr double kSparsestMosaic = 1000;
    const Placement fromWorld = arguments.input().toWorld().inverse();
    std::set<Index3> apart;
    Box3 all;
    for (const VolumeInfo& tile : plan.tiles) {
        Vector3& place = plan.places.emplace_back(fromWorld.after(tile.toWorld()).apply({}));
        // The focus of a single plane is no place in a stack.
        place[kZ] = tile.shape.space[kZ] >= kFewestPlanesToMatchDepth && tile.spacing[kZ] ? place[kZ] : 0;
        const Box3 box = Box3::at(rounded(place), tile.shape.space);
        all = apart.empty() ? box : hull(all, box);
        apart.insert(box.begin());
    }
    if (apart.size() == 1 && plan.tiles.size() > 1) {
        throw UsageError("the file does not say where its " + std::to_string(plan.tiles.size()) +
                         " tiles lie; give their rows and columns as grid=, and their overlap=");
    }
    const Vector3 size = toVector(all.size());
    if (size[kZ] * size[kY] * size[kX] >
        kSparsestMosaic *
            static_cast<double>(std::ssize(plan.tiles) * product(plan.tiles.front().shape.space))) {
        throw UsageError(
            "the tiles lie too far apart to be one mosaic; check the voxel size, or give grid= and overlap=");
    }
    plan.doubt = 0.1;
    plan.isFromStage = true;
}

TilePlan planOfTiles(const Arguments& arguments) {
    TilePlan plan;
    for (std::size_t tile = 0; tile < arguments.tileNames().size(); ++tile) {
        const VolumeInfo& own = plan.tiles.emplace_back(arguments.wholeInput(tile + 1));
        const VolumeInfo& first = plan.tiles.front();
        const bool hasSameVoxels = std::ranges::all_of(kAxes, [&](Axis axis) {
            return std::abs(own.placement.steps()[axis] / first.placement.steps()[axis] - 1) < 1e-3;
        });
        if (own.dtype != first.dtype || own.shape.t != first.shape.t || own.shape.c != first.shape.c ||
            !hasSameVoxels) {
            throw UsageError(quote(arguments.tileNames()[tile]) + " differs from " +
                             quote(arguments.tileNames().front()) +
                             " in its voxel size, type, channels or time points");
        }
    }
    arguments.has("grid") ? placeOnGridOfTiles(arguments, plan) : placeByStage(arguments, plan);
    return plan;
}

Found rowsOfTiles(const TilePlan& plan, const std::vector<std::string>& names, const PlacedTiles& placed,
                  std::vector<std::string> notices = {}) {
    ShiftTable table(plan.tiles.front(), Motion::Translation, {"tile", "name"});
    const Placement toSpace = Placement::scaling(plan.tiles.front().placement.steps());
    for (std::int64_t tile = 0; tile < std::ssize(names); ++tile) {
        const Vector3 shift = translation(plan.places[tile]).inverse().apply(placed.places[tile]);
        table.add({tile, names[tile]}, translation(toSpace.apply(shift)), placed.qualities[tile]);
    }
    return table.found(std::move(notices));
}

Found matchTiles(const Inspection& inspection, const TilePlan& plan, const std::vector<std::string>& names,
                 Frame frame) {
    const PlacedTiles placed = placeTiles(inspection, plan, frame);
    std::vector<std::string> unmatched;
    for (std::size_t tile = 0; tile < names.size(); ++tile) {
        if (!placed.qualities[tile]) {
            unmatched.push_back(quote(names[tile]));
        }
    }
    const std::string where = plan.isFromStage ? " where the stage says" : " where the grid says";
    const std::string ending = where + (plan.isFromStage ? "." : "; check grid=, order= and overlap=.");
    std::vector<std::string> notices;
    if (unmatched.size() == names.size()) {
        notices.push_back("no tile matches its neighbour in channel " + std::to_string(frame.c) +
                          ", so all stay" + ending);
    } else if (!unmatched.empty()) {
        notices.push_back("nothing in " + listOfFew(unmatched) + " matches a neighbour, so " +
                          (unmatched.size() == 1 ? "it stays" : "they stay") + ending);
    }
    if (placed.groups > 1) {
        notices.push_back("the tiles match only within " + std::to_string(placed.groups) +
                          " separate groups, so each group lies" + ending);
    }
    if (!placed.stageAxes.empty()) {
        notices.push_back("the tiles match only if the stage " + placed.stageAxes +
                          ", so they are laid out that way.");
    }
    return rowsOfTiles(plan, names, placed, notices);
}

/// The rows of shifts= may be in any order.
std::vector<Vector3> shiftsOfTiles(const FramedTable& table, std::size_t tiles) {
    const std::optional<std::size_t> column = table.findColumn("tile");
    if (!column || !(table.findColumn("dy") || table.findColumn("dx"))) {
        throw UsageError("the table of shifts needs the columns tile, dy and dx");
    }
    std::map<double, Vector3> byNumber;
    for (std::size_t row = 0; row < table.table().rowCount(); ++row) {
        byNumber[table.finiteAt(row, *column)] = shiftInRow(table, row);
    }
    std::vector<Vector3> shifts(tiles);
    for (std::size_t tile = 0; tile < tiles; ++tile) {
        const auto found = byNumber.find(static_cast<double>(tile));
        if (found == byNumber.end() || table.table().rowCount() != tiles) {
            throw UsageError("the table of shifts must have one row for each of the tiles 0 to " +
                             std::to_string(tiles - 1));
        }
        if (std::ranges::any_of(found->second,
                                [](double voxels) { return std::abs(voxels) > kLongestAxis; })) {
            throw UsageError("the table of shifts moves tile " + std::to_string(tile) + " impossibly far");
        }
        shifts[tile] = found->second;
    }
    return shifts;
}

Finding findTileShifts(const Arguments& arguments) {
    const TilePlan plan = planOfTiles(arguments);
    const std::vector<std::string>& names = arguments.tileNames();
    const Frame frame{0, channelSetting(arguments, "channel", plan.tiles.front())};
    const PlacedTiles asPlanned{plan.places, std::vector<std::optional<double>>(names.size())};
    if (!arguments.has("grid") && (arguments.isTyped("overlap") || arguments.isTyped("order"))) {
        arguments.tell("overlap= and order= have no effect without grid=.");
    }
    if (arguments.has("shifts")) {
        return {{arguments.knownTable("shifts")}};
    }
    if (names.size() == 1) {
        return {rowsOfTiles(plan, names, asPlanned,
                            {"the stack is a single tile, so there is nothing to join."})};
    }
    Finding finding{rowsOfTiles(plan, names, asPlanned)};
    if (arguments.flag("refine")) {
        finding.find = [plan, names, frame](const Inspection& inspection) {
            return matchTiles(inspection, plan, names, frame);
        };
        finding.identity = join({std::to_string(frame.c), formatNumber(plan.doubt),
                                 std::string(reinterpret_cast<const char*>(plan.places.data()),
                                             plan.places.size() * sizeof(Vector3))},
                                " ");
    }
    return finding;
}

/// Like the squares of a chessboard, as far as the tiles allow.
std::array<std::vector<LaidTile>, 2> alternateTiles(const TilePlan& plan,
                                                    const std::vector<LaidTile>& tiles) {
    std::vector<std::vector<std::size_t>> neighbours(tiles.size());
    for (const auto& [first, second] : neighbouringTiles(plan)) {
        neighbours[first].push_back(second);
        neighbours[second].push_back(first);
    }
    std::array<std::vector<LaidTile>, 2> sets;
    std::vector<bool> isTaken(tiles.size());
    for (std::size_t start = 0; start < tiles.size(); ++start) {
        for (std::deque<std::pair<std::size_t, std::size_t>> waiting{
                 {start, sets[0].size() > sets[1].size() ? 1 : 0}};
             !waiting.empty(); waiting.pop_front()) {
            const auto [tile, set] = waiting.front();
            if (!isTaken[tile]) {
                isTaken[tile] = true;
                sets[set].push_back(tiles[tile]);
                for (const std::size_t next : neighbours[tile]) {
                    waiting.emplace_back(next, 1 - set);
                }
            }
        }
    }
    return sets;
}

Task prepareStitch(const Arguments& arguments) {
    TilePlan plan = planOfTiles(arguments);
    VolumeInfo result = plan.tiles.front();
    if (std::ranges::count(result.content.list(result.shape.c), Content::Intensity) < result.shape.c &&
        plan.tiles.size() > 1) {
        throw UsageError(
            "masks and labels cannot be blended; stitch the images, and find the objects afterwards");
    }
    const std::vector<Vector3> shifts = shiftsOfTiles(arguments.found(), plan.tiles.size());
    // The first tile lies on whole voxels.
    const Vector3 pivot = translation(shifts.front()).apply(plan.places.front());
    std::vector<LaidTile> tiles;
    Box3 all;
    for (std::size_t tile = 0; tile < shifts.size(); ++tile) {
        plan.places[tile] =
            translation(pivot).inverse().after(translation(shifts[tile])).apply(plan.places[tile]);
        tiles.push_back({tile + 1, plan.tiles[tile], plan.places[tile]});
        all = tile == 0 ? tiles.back().box() : hull(all, tiles.back().box());
    }
    const Placement fromMosaic = translation(toVector(all.begin()));
    for (LaidTile& tile : tiles) {
        tile.place = fromMosaic.inverse().apply(tile.place);
    }
    const auto interpolation = arguments.choice<Interpolation>("interpolation");
    placeOnGrid(result, arguments.input());
    result.spacing = plan.tiles.front().spacing;
    result.placement =
        Placement::scaling(plan.tiles.front().placement.steps()).after(translation(pivot)).after(fromMosaic);
    result.shape.space = all.size();
    result.dtype = arguments.resultType(result.dtype);
    if (!isValidShape(result.shape)) {
        throw UsageError("a mosaic of " + formatSize(all.size()) + " voxels is too large");
    }
    TiledTask task = fusionTask(result, tiles, interpolation);
    if (tiles.size() > 1) {
        for (const std::vector<LaidTile>& set : alternateTiles(plan, tiles)) {
            task.overlay.push_back(std::make_shared<const Task>(fusionTask(result, set, interpolation)));
        }
    }
    return task;
}

}  // namespace

Operation stitchOperation() {
    Parameter interpolation = interpolationParameter();
    interpolation.help =
        "Nearest puts each tile on whole voxels, which keeps its values and its noise. The others also apply "
        "the fraction of a voxel.";
    interpolation.defaultValue = "nearest";
    interpolation.advanced = true;
    return {.name = "stitch",
            .label = "Stitch tiles",
            .family = kAlignFamily,
            .help =
                "Joins the tiles of a file or folder into one stack, and blends the seams. It must be the "
                "first step.",
            .footprint = Footprint::Mapped,
            .parameters = withShiftTable(
                {channelToMatchParameter("channel", "Match channel",
                                         "The channel in which neighbours are matched, counted from 0."),
                 {.name = "grid",
                  .label = "Rows, columns",
                  .help = "How many rows and columns of tiles there are, such as 3,4. If not given, the "
                          "stage positions are used.",
                  .kind = ParameterKind::Numbers,
                  .check = checkGridOfTiles},
                 {.name = "overlap",
                  .label = "Overlap",
                  .help = "With a grid: about how much of a tile it shares with its neighbour, in percent.",
                  .defaultValue = "10",
                  .limits = {0, 90},
                  .slider = {0, 50}},
                 {.name = "order",
                  .label = "Order",
                  .help = "With a grid: how the tiles follow each other from the top left. A snake turns "
                          "back on every second line.",
                  .kind = ParameterKind::Choice,
                  .defaultValue = "rows",
                  .choices = {"rows", "rows_snake", "columns", "columns_snake"}},
                 {.name = "refine",
                  .label = "Match neighbours",
                  .help = "If off, the tiles stay where the stage or the grid puts them.",
                  .kind = ParameterKind::Flag,
                  .defaultValue = "true",
                  .advanced = true},
                 {.name = "shifts",
                  .label = "Shifts",
                  .help = "A table that table=shifts has made, to use in place of matching: a .csv file or "
                          "an earlier step's id.",
                  .kind = ParameterKind::Input,
                  .advanced = true,
                  .takes = ResultKind::Transform},
                 interpolation}),
            .prepare = prepareStitch,
            .knownAnswer = {"", known::ramp, known::ramp},
            .find = findTileShifts,
            .expectedTiles = tilesOfGrid};
}

}  // namespace voxkiln
