#include "core/ops/spots/spots.h"

#include <map>

#include "core/ops/engine/grids.h"
#include "core/ops/measure/positions.h"
#include "core/ops/objects/exchange.h"
#include "core/ops/objects/labels.h"
#include "core/ops/segment/declare.h"
#include "core/ops/spots/response.h"
#include "core/ops/spots/spot_noise.h"

namespace voxkiln {
namespace {

constexpr std::int64_t kVoxelsOfSlab = 1 << 24;

/// The step, over one frame. Its inputs are the image, and perhaps labels.
struct SpotSearch {
    VolumeInfo input;
    Vector3 sigma{};
    TiledTask filter;
    Index3 separation{};
    std::optional<double> threshold;
    double signalToNoise = 0;
    bool countsOnly = false;
    std::function<void(const Sweep&)> checkLabels;  ///< set if it has labels

    Box3 whole() const { return Box3::of(input.shape.space); }

    Box3 around(const Box3& box) const {
        Index3 reach = threshold ? Index3{} : SpotNoise::reach(sigma);
        std::ranges::transform(reach, separation, reach.begin(), std::ranges::max);
        return intersection(box.grown(reach, reach), whole());
    }

    void appendCells(std::vector<Table::Cell>& row, std::int64_t number, const Spot& spot,
                     double intensity) const {
        row.emplace_back(number);
        appendPosition(row, spot.position, input);
        for (const double value :
             {spot.position[kZ], spot.position[kY], spot.position[kX], intensity, spot.strength}) {
            row.emplace_back(value);
        }
        appendWorldPosition(row, spot.position, input);
    }

    /// With labels, a row for each object.
    Table countsTable(Sweep& sweep, std::map<std::int64_t, std::int64_t> counts, double limit) const {
        if (!checkLabels) {
            return {{"count", "threshold"}, {{counts[0], limit}}};
        }
        Table table{{"count", "threshold", "label"}};
        for (const std::int64_t label : allLabels(sweep, labelsOf(sweep, sweep.inputs[1]))) {
            sweep.addRow(table) = {counts[label], limit, label};
        }
        return table;
    }

    std::vector<Box3> piecesOf(Sweep sweep) const {
        const Store& image = sweep.inputs.front();
        // Small slabs let the upload hide behind the work.
        if (!image.isOnDevice()) {
            sweep.mostPieceVoxels = std::clamp(16 * sweep.box[kY].size() * sweep.box[kX].size(),
                                               kVoxelsOfSlab, 4 * kVoxelsOfSlab);
        }
        return sweep.pieces(sweep.box, [&](const Box3& piece) {
            Scratch arrays = scratchOnStores(filter, {image}, around(piece));
            arrays.insert(arrays.end(), 2,
                          filter.inputBox(0, around(piece)).voxels() * byteSize(input.dtype));
            arrays.push_back(checkLabels ? 3 * piece.voxels() * sizeof(std::uint32_t) : 0);
            return arrays;
        });
    }

    struct Findings {
        std::vector<Spot> spots;
        std::vector<double> intensities;
        std::vector<double> labels;
    };

    Findings findingsOf(const Sweep& sweep, std::vector<Spot> spots, const Patch& image,
                        const Box3& piece) const {
        std::vector<Index3> voxels(spots.size());
        std::ranges::transform(spots, voxels.begin(), &Spot::voxel);
        return {std::move(spots), voxelsAt(sweep.context, image.array, offsetsIn(image.box, voxels)),
                checkLabels ? voxelsAt(sweep.context, labelsOf(sweep, sweep.inputs[1]).load(piece),
                                       offsetsIn(piece, voxels))
                            : std::vector<double>(voxels.size())};
    }

    Table operator()(Sweep& sweep) const {
        Context& context = sweep.context;
        sweep.passes = threshold ? 1 : 4;
        Table points{{"spot", "z_um", "y_um", "x_um", "z", "y", "x", "intensity", "strength"}};
        appendWorldColumns(points, input);
        if (checkLabels) {
            checkLabels(sweep);
            points.columns.emplace_back("label");
        }
        const std::optional<SpotNoise> noise =
            threshold ? std::nullopt : std::make_optional<SpotNoise>(sweep, input, sigma, signalToNoise);
        const double least = noise ? noise->lowestLimit() : threshold.value_or(0);
        std::map<std::int64_t, std::int64_t> counts;
        std::int64_t number = 0;
        Findings found;
        const auto noteFindings = [&] {
            for (std::size_t index = 0; index < found.spots.size(); ++index) {
                const auto label = static_cast<std::int64_t>(found.labels[index]);
                if (countsOnly) {
                    ++counts[label];
                } else {
                    std::vector<Table::Cell>& row = sweep.addRow(points);
                    appendCells(row, ++number, found.spots[index], found.intensities[index]);
                    row.resize(points.columns.size(), label);
                }
            }
        };
        const std::vector<Box3> pieces = piecesOf(sweep);
        std::vector<Box3> reads;
        std::ranges::transform(pieces, std::back_inserter(reads),
                               [this](const Box3& piece) { return filter.inputBox(0, around(piece)); });
        streamBoxes(context, sweep.inputs.front(), reads, [&](std::size_t place, const Patch& read) {
            const Box3& piece = pieces[place];
            const Patch response{
                filter.run(context, {.inputs = {read}, .box = around(piece), .frame = sweep.frame}),
                around(piece)};
            noteFindings();  // those of the piece before, while the device filters
            std::vector<Spot> spots = spotsIn(context, response, piece, least, separation);
            found = findingsOf(
                sweep, noise ? noise->standingOut(std::move(spots), response, piece) : std::move(spots), read,
                piece);
            sweep.advanceBy(piece);
        });
        noteFindings();
        return countsOnly ? countsTable(sweep, std::move(counts), noise ? noise->typicalLimit() : least)
                          : points;
    }
};

Task prepareSpots(const Arguments& arguments) {
    requireSameGrid(arguments);
    tellIfGivenLabels(arguments);
    const Vector3 sigma = arguments.lengths("sigma");
    SpotSearch search{
        arguments.input(),
        sigma,
        spotResponse(arguments.input(), sigma),
        arguments.radii("separation"),
        arguments.has("threshold") ? std::optional(arguments.number("threshold")) : std::nullopt,
        arguments.number("snr"),
        arguments.text("table") == "counts",
        arguments.has("within") ? expectContent(arguments, Content::Labels, 1) : nullptr};
    std::ranges::replace(search.separation, 0, 1);
    Geometry geometry{arguments.input(), Precision::Float32};
    if (arguments.has("within")) {
        geometry.readings =
            readingsOf({alongside(arguments, 0), alongside(arguments, 1, channelWithObjects(arguments, 1))});
    }
    geometry.inputBox = [search](std::size_t input, const Box3& box) {
        return input == 1         ? box
               : search.threshold ? search.filter.inputBox(0, search.around(box))
                                  : search.whole();
    };
    return {geometry, Tabulated{Measurement{.how = search, .streamsInput = search.threshold.has_value()}}};
}

double spotOfPoint(double /*z*/, double /*row*/, double column) {
    const double any = std::nan("");
    return std::array{0.0, 0.0, 1.0, 10.0, 15.0, 143.0, 5.0, 15.0, 143.0, known::kBright, any}.at(
        static_cast<std::size_t>(column));
}

}  // namespace

Operation spotsOperation() {
    return {
        .name = "spots",
        .label = "Find spots",
        .family = "Measure",
        .help =
            "Finds small bright spots, and makes a table of their sub-voxel positions or of their number.",
        .footprint = Footprint::Measured,
        .result = ResultKind::Table,
        .parameters =
            {sigmaParameter("The size of a spot, as a standard deviation: about 0.4 times its width.", "1.5"),
             {.name = "threshold",
              .label = "Threshold",
              .help = "The strength that a spot must exceed. If it is not given, each spot is judged against "
                      "the noise around it.",
              .limits = {0, 1e38},
              .isIntensity = true,
              .isDifference = true},
             {.name = "snr",
              .label = "Signal to noise",
              .help = "The threshold, in standard deviations of the filtered stack's noise.",
              .defaultValue = "6",
              .limits = {0, 1e6},
              .slider = {2, 30},
              .onlyWith = "threshold="},
             {.name = "separation",
              .label = "Separation",
              .help =
                  "A spot must be the strongest within this distance along each axis, and at least a voxel.",
              .kind = ParameterKind::Lengths,
              .defaultValue = "1",
              .limits = {0, 64},
              .slider = {1, 10},
              .advanced = true},
             {.name = "table",
              .label = "Table",
              .help = "A row for each spot (points), or for each channel and time point (counts).",
              .kind = ParameterKind::Choice,
              .defaultValue = "points",
              .choices = {"points", "counts"}},
             {.name = "within",
              .label = "Within",
              .help = "Labels, such as nuclei. Each spot gets the number of the object that it lies in, or "
                      "0, and counts are for each object.",
              .kind = ParameterKind::Input,
              .isPaired = true}},
        .prepare = prepareSpots,
        .knownAnswer = {.settings = "sigma=1",
                        .input = known::point,
                        .result = spotOfPoint,
                        .tolerance = 1e-4,
                        .spacing = {2, 1, 1}}};
}

}  // namespace voxkiln
