#include "core/ops/measure/colocalize.h"

#include <bit>
#include <map>

#include "core/ops/engine/distribution.h"
#include "core/ops/engine/region.h"
#include "core/ops/objects/labels.h"
#include "core/ops/objects/tally.h"
#include "core/ops/segment/declare.h"
#include "core/ops/segment/known_blocks.h"
#include "core/ops/segment/threshold.h"

namespace voxkiln {
namespace {

/// The step, over one time point. Its inputs are the two channels, and perhaps a mask.
struct Colocalization {
    std::optional<std::array<double, 2>> thresholds;
    bool isForEachObject = false;
    std::array<Recorded, 2> recorded;

    /// Labels where both channels have a value, and the mask is set.
    Field regions(const Sweep& sweep, const std::array<Field, 2>& channels) const {
        const auto both = [&,
                           finite = Field::ofFormula(sweep, "a * 0 + b * 0 == 0", {channels[0], channels[1]},
                                                     {}, DType::UInt32)](const Box3& box) {
            const Patch there{finite.load(box), box};
            for (const Recorded& region : recorded) {
                clearUnrecorded(sweep.context, there, {region, {sweep.frame.t, 0}});
            }
            return there.array;
        };
        Field all{DType::UInt32, both, channels[0].arrays + channels[1].arrays + 1};
        if (sweep.inputs.size() < 3) {
            return all;
        }
        return within(sweep,
                      isForEachObject ? labelsOf(sweep, sweep.inputs[2])
                                      : Field::ofFormula(sweep, "a != 0", {Field::of(sweep, sweep.inputs[2])},
                                                         {}, DType::UInt32),
                      all);
    }

    static double otsuWithin(const Sweep& sweep, const Field& labels, const Field& channel) {
        const Field inside = Field::ofFormula(sweep, "where(b, a, nan)", {channel, labels});
        const Scan scan = [&](const auto& visit) {
            for (const Box3& piece : sweep.pieces(inside.arrays)) {
                visit(inside.load(piece));
            }
        };
        Histogram counts = histogram(sweep.context, DType::Float32, scan);
        // The upper edge of a bin, so that all of the background's last bin stays below.
        const double halfBin = counts.values.size() > 1 ? (counts.values[1] - counts.values[0]) / 2 : 0;
        return otsuThreshold(counts) + halfBin;
    }

    Table operator()(Sweep& sweep) const {
        sweep.passes = 3;
        const std::array channels{Field::of(sweep, sweep.inputs[0]), Field::of(sweep, sweep.inputs[1])};
        const Field labels = Field::of(sweep, stored(sweep, regions(sweep, channels)));
        const auto [first, second] = thresholds ? *thresholds
                                                : std::array{otsuWithin(sweep, labels, channels[0]),
                                                             otsuWithin(sweep, labels, channels[1])};
        std::map<std::uint32_t, std::array<Summary, 2>> alone;
        forEachObject(sweep, labels, {{channels[0], channels[1]}}, [&](const TalliedObject& object) {
            alone[object.label] = {object.values[0], object.values[1]};
        });
        // Products about the means lose no digits to a large offset.
        const auto meanOf = [&](std::size_t channel) {
            const auto bits = [&alone, channel](std::uint32_t label) {
                return std::bit_cast<std::uint32_t>(static_cast<float>(alone[label][channel].mean));
            };
            return mapped(sweep, labels, bits, DType::Float32);
        };
        TallyWishes together{
            {Field::ofFormula(sweep, "(a - c) * (b - d)", {channels[0], channels[1], meanOf(0), meanOf(1)})}};
        for (const char* sum : {"where(a > p and b > q, a, 0)", "where(a > p, a, 0)",
                                "where(a > p and b > q, b, 0)", "where(b > q, b, 0)"}) {
            together.fields.push_back(
                Field::ofFormula(sweep, sum, {channels[0], channels[1]}, {first, second}));
        }
        Table table{{"pearson", "manders_1", "manders_2", "threshold_1", "threshold_2", "voxels"}};
        table.columns.resize(table.columns.size() + (isForEachObject ? 1 : 0), "label");
        const auto ratio = [](double part, double whole) { return whole != 0 ? part / whole : std::nan(""); };
        forEachObject(
            sweep, labels, together, [&, limits = std::pair(first, second)](const TalliedObject& object) {
                const auto& [a, b] = alone[object.label];
                const std::vector<Summary>& sums = object.values;
                const double covariance = sums[0].mean - (a.mean - static_cast<float>(a.mean)) *
                                                             (b.mean - static_cast<float>(b.mean));
                sweep.addRow(table) = {std::clamp(ratio(covariance, a.deviation * b.deviation), -1.0, 1.0),
                                       ratio(sums[1].sum, sums[2].sum),
                                       ratio(sums[3].sum, sums[4].sum),
                                       limits.first,
                                       limits.second,
                                       object.voxels};
                table.rows.back().resize(table.columns.size(), std::int64_t{object.label});
            });
        return table;
    }
};

Task prepareColocalize(const Arguments& arguments) {
    requireSameGrid(arguments);
    const VolumeInfo& stack = arguments.wholeInput();
    std::vector<std::int64_t> pair = arguments.indices("pair");
    if (pair.size() != 2) {
        throw UsageError("pair= must name two channels, such as pair=0,1");
    }
    std::vector readings{alongside(arguments, 0, pair[0]), alongside(arguments, 0, pair[1])};
    Colocalization survey{
        .recorded = {stack.withChannels({pair[0]}).recorded, stack.withChannels({pair[1]}).recorded}};
    if (arguments.has("thresholds")) {
        const std::vector<double>& typed = arguments.numbers("thresholds");
        if (typed.size() != 2) {
            throw UsageError("thresholds= must be two numbers, one for each channel");
        }
        survey.thresholds = {typed[0], typed[1]};
    }
    if (arguments.has("mask")) {
        const std::optional<std::int64_t> channel = channelWithObjects(arguments, 1);
        if (!channel) {
            throw UsageError("the mask has several channels; keep one with a select_channels step");
        }
        readings.push_back(alongside(arguments, 1, channel));
        const std::string& rows = arguments.text("rows");
        survey.isForEachObject =
            rows == "auto" ? arguments.wholeInput(1).content[*channel] == Content::Labels : rows == "objects";
    } else if (arguments.text("rows") == "objects") {
        throw UsageError("rows=objects needs labels as mask=");
    }
    return {{.result = stack.withChannels({pair[0]}),
             .precision = Precision::Float32,
             .readings = readingsOf(readings),
             .mixesChannels = true},
            Tabulated{Measurement{survey}}};
}

}  // namespace

Operation colocalizeOperation() {
    return {
        .name = "colocalize",
        .label = "Colocalisation",
        .family = "Measure",
        .help = "Says how far two channels lie in the same places, by Pearson's and Manders' coefficients.",
        .footprint = Footprint::Measured,
        .result = ResultKind::Table,
        .parameters = {{.name = "pair",
                        .label = "Pair",
                        .help = "The two channels, counted from 0.",
                        .kind = ParameterKind::Indices,
                        .defaultValue = "0,1",
                        .isOrdered = true},
                       {.name = "mask",
                        .label = "Mask or labels",
                        .help = "Only voxels that are not 0 in it count: an earlier step or a file.",
                        .kind = ParameterKind::Input,
                        .isPaired = true},
                       {.name = "rows",
                        .label = "Rows",
                        .help = "One for the whole, or one for each object of the mask. auto takes the "
                                "objects if it is known to hold labels.",
                        .kind = ParameterKind::Choice,
                        .defaultValue = "auto",
                        .choices = {"auto", "whole", "objects"}},
                       {.name = "thresholds",
                        .label = "Thresholds",
                        .help = "For Manders' coefficients, the value in each channel above which there is "
                                "signal. If not given, Otsu's method finds them.",
                        .kind = ParameterKind::Numbers,
                        .advanced = true}},
        .prepare = prepareColocalize,
        .knownAnswer = {"",
                        known::blocks,
                        [](double, double, double column) {
                            return column == 2                  ? -1
                                   : column == 3 || column == 4 ? 0
                                   : column == 7                ? known::kVoxels
                                                                : std::nan("");
                        },
                        1e-6,
                        {"expression formula=100-a", "merge_channels other=source"}}};
}

}  // namespace voxkiln
