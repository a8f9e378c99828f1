#include "core/ops/segment/spots.h"

#include "core/device/kernel_runner.h"
#include "core/device/memory_pool.h"
#include "core/device/transfers.h"
#include "core/ops/composition.h"
#include "core/ops/engine/distribution.h"
#include "core/ops/engine/specimen.h"
#include "core/ops/filter/gaussian.h"
#include "core/ops/measure/positions.h"
#include "core/ops/objects/exchange.h"

namespace voxkiln {
namespace {

/// As in kernels/segment/peaks.cl.
struct ListedPeak {
    std::array<std::int32_t, 3> index;
    float value;
    std::array<float, 3> before;
    std::array<float, 3> after;
};

Composition spotResponse(Composition steps, const Vector3& sigma) {
    constexpr double kWider = 1.6;
    const Vector3 wide{kWider * sigma[kZ], kWider * sigma[kY], kWider * sigma[kX]};
    steps.gapsAsNan(steps.formula("a - b", {steps.averageOfRecorded(0, gaussianFilter(sigma, 4, {})),
                                            steps.averageOfRecorded(0, gaussianFilter(wide, 4, {}))}));
    return steps;
}

Spot spotAt(const ListedPeak& peak, const Index3& origin) {
    Spot spot{.strength = peak.value};
    for (const Axis axis : kAxes) {
        const double rise = spot.strength - peak.before[axis];
        const double fall = spot.strength - peak.after[axis];
        const double offset = (rise - fall) / (rise + fall) / 2;
        spot.voxel[axis] = origin[axis] + peak.index[axis];
        spot.position[axis] = static_cast<double>(spot.voxel[axis]) + (std::isfinite(offset) ? offset : 0);
    }
    return spot;
}

void tryListing(Context& context, const KernelSpec& kernel);

/// `response` holds `box` and its surroundings, as far as they are in the stack.
std::vector<Spot> spotsIn(Context& context, const Patch& response, const Box3& box, double threshold,
                          const Index3& separation) {
    std::vector<ListedPeak> peaks(256);
    for (std::size_t capacity = 0; peaks.size() > capacity;) {
        capacity = peaks.size();
        const DeviceBuffer count = zeroInt(context);
        const DeviceBuffer listed = context.memory().bufferHolding(std::as_bytes(std::span(peaks)));
        context.kernels().run(
            {.file = "segment/peaks.cl", .name = "list_peaks", .group = {1, 4, 32}, .trial = tryListing},
            {box.size(), 50 + static_cast<double>(product(separation))},
            {response.array, response.array.size, box.relativeTo(response.box).begin(), box.size(),
             separation, static_cast<float>(threshold), count, KernelArgument::toInt(std::ssize(peaks)),
             listed});
        context.transfers().read(listed, std::as_writable_bytes(std::span(peaks)));
        peaks.resize(readInt(context, count));
    }
    std::vector<Spot> spots(peaks.size());
    std::ranges::transform(peaks, spots.begin(),
                           [&](const ListedPeak& peak) { return spotAt(peak, response.box.begin()); });
    std::ranges::sort(spots, {}, &Spot::voxel);
    return spots;
}

void tryListing(Context& context, const KernelSpec& /*kernel*/) {
    const Specimen response(context, DType::Float32, kSpecimenSize, 1e6);
    const Box3 box = response.array.box();
    const std::vector<Spot> spots = spotsIn(context, {response.array, box}, box, 0, {1, 1, 1});
    std::size_t count = 0;
    forEachVoxelOf(box, [&](const Index3& at) {
        const Box3 around = Box3::at(at, {1, 1, 1}).grown({1, 1, 1}, {1, 1, 1});
        if (response(at) == std::ranges::max(response.within(intersection(around, box))) &&
            count++ < spots.size()) {
            expectNumber(static_cast<double>(offsetOf(spots[count - 1].voxel, box.size())),
                         static_cast<double>(offsetOf(at, box.size())));
            expectNumber(spots[count - 1].strength, response(at));
        }
    });
    expectNumber(static_cast<double>(spots.size()), static_cast<double>(count));
}

/// The step, over one frame.
struct SpotSearch {
    VolumeInfo input;
    TiledTask filter;
    Index3 separation{};
    std::optional<double> threshold;
    double signalToNoise = 0;
    bool countsOnly = false;

    Box3 whole() const { return Box3::of(input.shape.space); }
    Box3 around(const Box3& box) const { return intersection(box.grown(separation, separation), whole()); }

    std::vector<Box3> pieces(const Sweep& sweep, const Box3& region) const {
        return sweep.pieces(region, [&](const Box3& piece) {
            Scratch arrays = filter.scratch(around(piece));
            arrays.push_back(filter.inputBox(0, around(piece)).voxels() * byteSize(input.dtype));
            arrays.push_back(around(piece).voxels() * sizeof(float));
            return arrays;
        });
    }

    Patch response(const Sweep& sweep, const Box3& box) const {
        const Box3 read = filter.inputBox(0, box);
        return {filter.run(sweep.context, {{{sweep.inputs.front().load(sweep.context, read), read}},
                                           box,
                                           DType::Float32,
                                           {},
                                           {},
                                           sweep.frame}),
                box};
    }

    /// Spots are too few to move the quartiles of the response, which therefore tell the noise.
    double thresholdFromNoise(const Sweep& sweep) const {
        constexpr double kQuartilesInSigmas = 1.3489795003921634;
        // For a stack without noise, where rounding alone would make spots.
        constexpr double kLeastOfHighest = 1e-3;
        const std::vector<Box3> boxes = pieces(sweep, whole());
        const DeviceArray kept = boxes.size() == 1 ? response(sweep, whole()).array : DeviceArray{};
        const auto scan = [&](const auto& visit) {
            for (const Box3& box : boxes) {
                visit(kept.buffer ? kept : response(sweep, box).array);
            }
        };
        const std::vector<double> at = percentiles(sweep.context, DType::Float32, scan, {25, 75, 100});
        return std::max(signalToNoise * (at[1] - at[0]) / kQuartilesInSigmas, kLeastOfHighest * at[2]);
    }

    void appendRows(const Sweep& sweep, Table& table, std::int64_t number, const std::vector<Spot>& spots,
                    const Box3& box) const {
        const Volume voxels = sweep.inputs.front().read(box);
        for (const Spot& spot : spots) {
            std::vector<Table::Cell>& row = table.rows.emplace_back(1, ++number);
            appendPosition(row, spot.position, input);
            row.insert(row.end(), spot.position.begin(), spot.position.end());
            row.emplace_back(voxels.at({}, Box3::at(spot.voxel, {}).relativeTo(box).begin()));
            row.emplace_back(spot.strength);
            appendWorldPosition(row, spot.position, input);
            sweep.passOnIfLong(table);
        }
    }

    Table operator()(Sweep& sweep) const {
        const double limit = threshold ? *threshold : thresholdFromNoise(sweep);
        Table points{{"spot", "z_um", "y_um", "x_um", "z", "y", "x", "intensity", "strength"}};
        appendWorldColumns(points, input);
        std::int64_t count = 0;
        for (const Box3& piece : pieces(sweep, sweep.box)) {
            const std::vector<Spot> spots =
                spotsIn(sweep.context, response(sweep, around(piece)), piece, limit, separation);
            if (!countsOnly && !spots.empty()) {
                appendRows(sweep, points, count, spots, piece);
            }
            count += std::ssize(spots);
            sweep.advanceBy(piece);
        }
        return countsOnly ? Table{{"count", "threshold"}, {{count, limit}}} : points;
    }
};

Index3 atLeastOne(Index3 radii) {
    std::ranges::replace_if(
        radii, [](std::int64_t radius) { return radius < 1; }, 1);
    return radii;
}

Task prepareSpots(const Arguments& arguments) {
    const SpotSearch search{
        arguments.input(),
        spotResponse(Composition(arguments.inputs(), BorderMode::Reflect), arguments.lengths("sigma")).task(),
        atLeastOne(arguments.radii("separation")),
        arguments.has("threshold") ? std::optional(arguments.number("threshold")) : std::nullopt,
        arguments.number("snr"),
        arguments.text("table") == "counts"};
    Geometry geometry{arguments.input(), Precision::Float32};
    geometry.inputBox = [search](std::size_t, const Box3& box) {
        return search.threshold ? search.filter.inputBox(0, search.around(box)) : search.whole();
    };
    return {geometry, Tabulated{Measurement{search}}};
}

double spotOfPoint(double /*z*/, double /*row*/, double column) {
    const double any = std::nan("");
    return std::array{0.0, 0.0, 1.0, 10.0, 15.0, 143.0, 5.0, 15.0, 143.0, known::kBright, any}.at(
        static_cast<std::size_t>(column));
}

}  // namespace

std::vector<Spot> findSpots(Context& context, const DeviceArray& input, const Vector3& sigma,
                            double threshold, const Index3& separation) {
    const DeviceArray response = spotResponse({input, BorderMode::Reflect}, sigma).apply(context, input, {});
    return spotsIn(context, {response, input.box()}, input.box(), threshold, atLeastOne(separation));
}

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
              .help =
                  "The strength that a spot must exceed. If it is not given, it follows the measured noise.",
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
              .choices = {"points", "counts"}}},
        .prepare = prepareSpots,
        .knownAnswer = {.settings = "sigma=1",
                        .input = known::point,
                        .result = spotOfPoint,
                        .tolerance = 1e-4,
                        .spacing = {2, 1, 1}}};
}

}  // namespace voxkiln
