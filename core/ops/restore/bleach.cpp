#include "core/ops/restore/bleach.h"

#include <algorithm>
#include <cmath>

#include "core/base/error.h"
#include "core/ops/arithmetic/convert.h"
#include "core/ops/declare.h"
#include "core/ops/engine/formula_map.h"
#include "core/ops/engine/region.h"
#include "core/ops/noise/sample.h"
#include "core/ops/restore/float_stack.h"
#include "core/ops/sweep.h"

namespace voxkiln {
namespace {

Box3 onePlaneOf(Box3 box, std::int64_t z) {
    box[kZ] = {z, z + 1};
    return box;
}

/// `factors` has one for each plane of `box`.
DeviceArray scaledPlanes(Context& context, const Patch& input, const Box3& box,
                         const std::vector<double>& factors, double background, const Output& output) {
    const FloatStack column{{std::ssize(factors), 1, 1}, {factors.begin(), factors.end()}};
    const Patch scales{column.upload(context), Box3::at(box.begin(), column.size)};
    return applyFormula(context, voxelFormula("(a - p) * b + p", true), {{input, scales}, box, {background}},
                        output);
}

/// A time point that has drifted shows another part of the specimen than the first, so the two are compared
/// where both were recorded. The rows for that follow the `count` of the series, in two blocks.
struct BleachRows {
    std::int64_t count = 0;

    std::int64_t ownInShared(std::int64_t t) const { return count + t; }
    std::int64_t firstInShared(std::int64_t t) const { return 2 * count + t; }

    /// The mean that each would have in the field of the first.
    std::vector<double> comparableMeans(const Table& measured, double background) const {
        // The estimate for a preview has measured only some.
        std::vector<double> means(firstInShared(count), std::nan(""));
        for (const auto& row : measured.rows) {
            means[std::get<std::int64_t>(row[0])] = std::get<double>(row[1]);
        }
        for (std::int64_t t = 1; t < count; ++t) {
            const double first = means[firstInShared(t)] - background;
            if (first > 0 && means[0] > background && std::isfinite(first)) {
                means[t] =
                    background + (means[0] - background) * (means[ownInShared(t)] - background) / first;
            }
        }
        means.resize(count);
        return means;
    }
};

/// A row for the frame, or one for each of its planes: the place in the series, the mean, and the background.
/// That of the first row counts.
Table surveyMeans(const Sweep& sweep, bool overTime, const BleachRows& rows,
                  std::optional<double> background) {
    if (!background) {
        const auto read = [&](std::size_t, const Box3& box) { return sweep.inputs.front().read(box); };
        background = overTime && sweep.frame.t > 0
                         ? 0
                         : takeSample({sweep.box, *sweep.recorded, {sweep.frame}, read}).camera.offset;
    }
    Table table{{"index", "starting_brightness", "background"}};
    Sweep part = sweep;
    const auto addMean = [&](std::int64_t index) {
        table.rows.push_back(
            {index, summarise(sweep.context, sweep.inputs[0].dtype(), part.scan(part.inputs.front())).mean,
             *background});
    };
    const std::int64_t own = sweep.frame.t;
    const Range series = overTime ? Range{own, own + 1} : sweep.box[kZ];
    for (std::int64_t index = series.begin; index < series.end; ++index) {
        part.box = overTime ? sweep.box : onePlaneOf(sweep.box, index);
        addMean(index);
        sweep.advanceBy(part.box);
    }
    const auto fieldAt = [&](std::int64_t t) {
        return sweep.recorded->around({t, sweep.frame.c}, sweep.box);
    };
    const Range others = !overTime ? Range{} : own == 0 ? Range{1, rows.count} : series;
    const Recorded firstField = fieldAt(0);
    for (std::int64_t t = others.begin; t < others.end; ++t) {
        if (const Recorded field = fieldAt(t); field != firstField) {
            const Recorded shared = field.sharedWith(firstField);
            part.recorded = &shared;
            addMean(own == 0 ? rows.firstInShared(t) : rows.ownInShared(t));
            sweep.advance(0);
        }
    }
    return table;
}

Task prepareBleach(const Arguments& arguments) {
    const Shape& shape = arguments.input().shape;
    const std::string& along = arguments.text("along");
    const bool overTime = along == "t" || (along == "auto" && shape.t > 1);
    if (along == "t" && shape.t == 1 && shape.space[kZ] > 1) {
        throw UsageError("the stack has one time point; if its planes are the series, set along=z");
    }
    const auto method = arguments.choice<BleachCorrection::Method>("method");
    const auto background =
        arguments.has("background") ? std::optional(arguments.number("background")) : std::nullopt;
    TiledTask task = taskOnSameGrid(arguments, DType::Float32);
    task.computesIntensities();
    if (along == "auto" && !overTime && shape.space[kZ] > 1) {
        arguments.tell("the stack has one time point, so its planes are taken as the series.");
    }
    const BleachRows rows{overTime ? shape.t : shape.space[kZ]};
    task.measurement = {[=](Sweep& sweep) { return surveyMeans(sweep, overTime, rows, background); },
                        overTime ? Scope::Channel : Scope::Frame};
    task.scratch = [](const Box3& box) { return Scratch{box[kZ].size() * sizeof(float)}; };
    task.run = [=, recorded = arguments.input().recorded](Context& context, const Tile& tile) {
        const BleachCorrection correction{method, tile.measuredValue(2)};
        const std::vector<double> factors =
            correction.factors(rows.comparableMeans(*tile.measured, correction.background));
        std::vector<double> own;
        for (std::int64_t z = tile.box[kZ].begin; z < tile.box[kZ].end; ++z) {
            own.push_back(factors[overTime ? tile.frame.t : z]);
        }
        DeviceArray scaled =
            scaledPlanes(context, tile.inputs[0], tile.box, own, correction.background, tile.output());
        clearUnrecorded(context, {scaled, tile.box}, {recorded, tile.frame});
        return scaled;
    };
    return task;
}

}  // namespace

std::vector<double> BleachCorrection::factors(const std::vector<double>& means) const {
    std::vector<double> result(means.size(), 1);
    std::vector<std::size_t> lit;
    double middle = 0;
    for (std::size_t index = 0; index < means.size(); ++index) {
        if (means[index] > background && std::isfinite(means[index])) {
            lit.push_back(index);
            middle += static_cast<double>(index);
            result[index] = (means[lit.front()] - background) / (means[index] - background);
        }
    }
    if (method == Method::Ratio || lit.size() < 2) {
        return result;
    }
    // The least-squares line through the logarithms.
    double covariance = 0;
    double variance = 0;
    for (const std::size_t index : lit) {
        const double offset = static_cast<double>(index) - middle / static_cast<double>(lit.size());
        covariance += offset * std::log(result[index]);
        variance += offset * offset;
    }
    for (std::size_t index = 0; index < means.size(); ++index) {
        result[index] = std::exp(covariance / variance * static_cast<double>(index));
    }
    return result;
}

DeviceArray correctBleaching(Context& context, const DeviceArray& input, const BleachCorrection& correction,
                             const Output& output) {
    std::vector<double> means;
    for (std::int64_t z = 0; z < input.size[kZ]; ++z) {
        const DeviceArray plane = convert(context, input, {onePlaneOf(input.box(), z)});
        means.push_back(summarise(context, input.dtype, scanOf(plane)).mean);
    }
    const Box3 box = output.region.value_or(input.box());
    if (!input.box().contains(box)) {
        throw UsageError("the box " + formatBox(box) + " passes the edge of the stack");
    }
    const std::vector<double> factors = correction.factors(means);
    return scaledPlanes(context, {input, input.box()}, box,
                        {factors.begin() + box[kZ].begin, factors.begin() + box[kZ].end},
                        correction.background, output);
}

Operation bleachOperation() {
    return {
        .name = "bleach_correction",
        .label = "Bleach correction",
        .family = "Restore",
        .help = "Makes up for fading, by scaling each time point to the brightness of the first.",
        .footprint = Footprint::Measured,
        .parameters = {{.name = "method",
                        .label = "Method",
                        .help = "With ratio, all get the same mean. With exponential, only a fitted decay is "
                                "undone, so that real changes remain.",
                        .kind = ParameterKind::Choice,
                        .defaultValue = "ratio",
                        .choices = {"ratio", "exponential"}},
                       {.name = "background",
                        .label = "Background",
                        .help = "The camera's offset, which does not fade and is kept. If it is not given, "
                                "it is estimated from the noise.",
                        .limits = {-1e38, 1e38},
                        .isIntensity = true},
                       {.name = "along",
                        .label = "Along",
                        .help = "Over time or from plane to plane. With auto, over time if there are several "
                                "time points.",
                        .kind = ParameterKind::Choice,
                        .defaultValue = "auto",
                        .choices = {"auto", "t", "z"},
                        .advanced = true}},
        .prepare = prepareBleach,
        .knownAnswer = {"along=z", known::ramp,
                        [](double z, double y, double x) {
                            const auto mean = [](double plane) {
                                return known::ramp(plane, known::kLast[kY] / 2, known::kLast[kX] / 2);
                            };
                            return known::ramp(z, y, x) * mean(0) / mean(z);
                        },
                        0.01},
        .upgrade = [](std::map<std::string, std::string>& settings, int version) {
            if (version == 1) {
                settings.emplace("background", "0");
            }
        }};
}

}  // namespace voxkiln
