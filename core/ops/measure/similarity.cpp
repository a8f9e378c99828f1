#include "core/ops/measure/similarity.h"

#include "core/base/error.h"
#include "core/base/text.h"
#include "core/ops/composition.h"

namespace voxkiln {
namespace {

constexpr std::int64_t kSsimWindow = 7;

/// The step's input is a, and the reference b.
std::shared_ptr<const Task> probeOf(const std::vector<VolumeInfo>& inputs, std::string_view formula) {
    if (inputs[0].shape.space != inputs[1].shape.space) {
        throw UsageError("cannot compare a stack of " + formatSize(inputs[0].shape.space) + " with one of " +
                         formatSize(inputs[1].shape.space));
    }
    Composition steps(inputs);
    steps.formula(formula, {0, 1});
    return std::make_shared<const Task>(steps.task());
}

Summary summaryOf(Context& context, const Scan& scan) {
    return summarise(context, DType::Float32, scan);
}

Task comparisonTask(const std::vector<VolumeInfo>& inputs, Measurement::Scanned scanned) {
    return {{inputs[0], Precision::Float32}, Tabulated{Measurement{std::move(scanned)}}};
}

Task psnrTask(const std::vector<VolumeInfo>& inputs, std::optional<double> range) {
    Measurement::Scanned errors;
    errors.probes = {probeOf(inputs, "a - b"), probeOf(inputs, "b")};
    errors.measure = [range](Context& context, const std::vector<Scan>& scans) {
        const Summary error = summaryOf(context, scans[0]);
        const Summary reference = range ? Summary{.maximum = *range} : summaryOf(context, scans[1]);
        const double span = reference.maximum - reference.minimum;
        const double meanSquare = error.mean * error.mean + error.deviation * error.deviation;
        return Table{{"psnr_db", "mse", "range"},
                     {{10 * std::log10(span * span / meanSquare), meanSquare, span}}};
    };
    return comparisonTask(inputs, errors);
}

enum SsimFact { kReferenceMean, kInputMean, kGain, kFittedMean, kSpan };

/// The similarity around each voxel, and NaN where its window passes the edge.
TiledTask ssimMap(const std::vector<VolumeInfo>& inputs, std::optional<double> range, bool scaled) {
    Index3 window{};
    std::string inside = "1";
    for (const Axis axis : kAxes) {
        const std::int64_t length = inputs[0].shape.space[axis];
        if (length > 1 && length < kSsimWindow) {
            throw UsageError("it needs 7 voxels along " + axisName(axis) + ", and the stack has " +
                             std::to_string(length));
        }
        window[axis] = std::min(length, kSsimWindow);
        inside += length == 1 ? ""
                              : join({" and ", axisName(axis), " >= 3 and ", axisName(axis), " < ",
                                      std::to_string(length - 3)},
                                     "");
    }
    // Both lose their mean first, or the variance of bright data would drown in rounding.
    Composition steps(inputs);
    const auto facts = [](auto... columns) {
        return Composition::Constants(
            [=](const Tile& tile) { return std::array<double, 4>{tile.measuredValue(columns)...}; });
    };
    const auto x = steps.formula("a - p", {1}, facts(kReferenceMean));
    const auto y = steps.formula("(a - p) * q", {0}, facts(kInputMean, kGain));
    const auto mean = [&](Composition::Value of) {
        return steps.separable(of, {.fold = Fold::Mean, .window = window, .border = {BorderMode::Nearest}});
    };
    const std::vector means{mean(x), mean(y), mean(steps.formula("a * a + b * b", {x, y})),
                            mean(steps.formula("a * b", {x, y}))};
    const auto count = static_cast<double>(product(window));
    steps.formula(
        "where(" + inside +
            ", (2 * (a + p) * (b + q) + (0.01 * r)^2) / ((a + p)^2 + (b + q)^2 + (0.01 * r)^2)"
            " * (2 * s * (d - a * b) + (0.03 * r)^2) / (s * (c - a * a - b * b) + (0.03 * r)^2), nan)",
        means, Composition::Constants([count](const Tile& tile) {
            return std::array{tile.measuredValue(kReferenceMean), tile.measuredValue(kFittedMean),
                              tile.measuredValue(kSpan), count / (count - 1)};
        }));
    Measurement::Scanned fit;
    fit.probes = {probeOf(inputs, "b"), probeOf(inputs, "a"), probeOf(inputs, "a - b")};
    fit.measure = [range, scaled](Context& context, const std::vector<Scan>& scans) {
        const Summary reference = summaryOf(context, scans[0]);
        const Summary input = summaryOf(context, scans[1]);
        const auto variance = [](const Summary& of) { return of.deviation * of.deviation; };
        const double gain =
            !scaled ? 1
            : input.deviation == 0
                ? 0
                : (variance(reference) + variance(input) - variance(summaryOf(context, scans[2]))) / 2 /
                      variance(input);
        return Table{{"reference_mean", "input_mean", "gain", "fitted_mean", "range"},
                     {{reference.mean, input.mean, gain, scaled ? reference.mean : input.mean,
                       range.value_or(reference.maximum - reference.minimum)}}};
    };
    TiledTask task = steps.task();
    task.measurement = {fit};
    return task;
}

Task ssimTask(const std::vector<VolumeInfo>& inputs, std::optional<double> range, bool scaled) {
    Measurement::Scanned mean;
    mean.probes = {std::make_shared<const Task>(ssimMap(inputs, range, scaled))};
    mean.measure = [](Context& context, const std::vector<Scan>& scans) {
        const Summary similarity = summaryOf(context, scans[0]);
        return Table{{"ssim", "count"}, {{similarity.mean, similarity.count}}};
    };
    return comparisonTask(inputs, mean);
}

/// What the evaluator does with probes, for arrays that are on the device already.
Table measureResident(Context& context, const Task& task, const std::vector<Patch>& inputs) {
    std::vector<Scan> scans;
    const Measurement::Scanned& scanned = *task.measurement()->scanned();
    for (const auto& probe : scanned.probes) {
        const Table facts = probe->measures() ? measureResident(context, *probe, inputs) : Table{};
        scans.push_back(
            scanOf(probe->tiled()->run(context, {inputs, inputs[0].box, DType::Float32, nullptr, &facts})));
    }
    return scanned.measure(context, scans);
}

double compareResident(Context& context, const DeviceArray& input, const DeviceArray& reference,
                       const std::function<Task(const std::vector<VolumeInfo>&)>& bind) {
    const Task task = bind({VolumeInfo::of({.space = input.size}, input.dtype),
                            VolumeInfo::of({.space = reference.size}, reference.dtype)});
    return std::get<double>(
        measureResident(context, task, {{input, input.box()}, {reference, reference.box()}}).rows[0][0]);
}

std::vector<Parameter> comparisonParameters() {
    return {{.name = "other",
             .label = "Reference",
             .help = "The true stack: a file, a step's id or source.",
             .kind = ParameterKind::Input,
             .required = true,
             .isPaired = true},
            {.name = "range",
             .label = "Data range",
             .help = "The span of possible values. If it is not given, that of the reference.",
             .limits = {1e-30, 1e18},
             .isIntensity = true,
             .isDifference = true}};
}

std::optional<double> rangeOf(const Arguments& arguments) {
    return arguments.has("range") ? std::optional(arguments.number("range")) : std::nullopt;
}

}  // namespace

double peakSignalToNoise(Context& context, const DeviceArray& input, const DeviceArray& reference,
                         std::optional<double> range) {
    return compareResident(context, input, reference,
                           [&](const auto& inputs) { return psnrTask(inputs, range); });
}

double structuralSimilarity(Context& context, const DeviceArray& input, const DeviceArray& reference,
                            std::optional<double> range, bool scaled) {
    return compareResident(context, input, reference,
                           [&](const auto& inputs) { return ssimTask(inputs, range, scaled); });
}

Operation psnrOperation() {
    return {
        .name = "psnr",
        .label = "Compare: PSNR",
        .family = "Measure",
        .help =
            "Makes a table of the peak signal-to-noise ratio and the mean squared error against a reference.",
        .footprint = Footprint::Measured,
        .result = ResultKind::Table,
        .parameters = comparisonParameters(),
        .prepare = [](const Arguments& arguments) -> Task {
            return psnrTask(arguments.inputs(), rangeOf(arguments));
        },
        .knownAnswer = {
            "other=source",
            known::edge,
            [](double, double, double column) {
                return std::array{0.0, 0.0, 20.0, 49.0 * 49, 490.0}.at(static_cast<std::size_t>(column));
            },
            1e-9,
            {"subtract other=49"}}};
}

Operation ssimOperation() {
    std::vector<Parameter> parameters = comparisonParameters();
    parameters.push_back(
        {.name = "scaled",
         .label = "Fit brightness first",
         .help = "Fits the stack's brightness and contrast to the reference before comparing.",
         .kind = ParameterKind::Flag,
         .defaultValue = "false"});
    return {.name = "ssim",
            .label = "Compare: SSIM",
            .family = "Measure",
            .help =
                "Makes a table of the structural similarity to a reference, which is 1 for equal stacks. It "
                "leaves out 3 voxels at each face.",
            .footprint = Footprint::Measured,
            .result = ResultKind::Table,
            .parameters = parameters,
            .prepare = [](const Arguments& arguments) -> Task {
                return ssimTask(arguments.inputs(), rangeOf(arguments), arguments.flag("scaled"));
            },
            // Flat stacks of 100 and 50 differ in brightness alone.
            .knownAnswer = {"other=source range=1000",
                            [](double, double, double) { return 100.0; },
                            [](double, double, double column) {
                                return std::array{0.0, 0.0, 10100.0 / 12600, 4.0 * 15 * 284}.at(
                                    static_cast<std::size_t>(column));
                            },
                            1e-6,
                            {"subtract other=50"}}};
}

}  // namespace voxkiln
