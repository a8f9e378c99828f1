#include "core/ops/restore/psf_steps.h"

#include "core/base/error.h"
#include "core/ops/arithmetic/convert.h"
#include "core/ops/generate/generator.h"
#include "core/ops/restore/beads.h"
#include "core/ops/restore/psf_choice.h"

namespace voxkiln {
namespace {

/// A PSF is made whole, and lies at the origin.
TiledTask psfTask(const Arguments& arguments, const Index3& size, const Spacing& spacing) {
    TiledTask task = taskOnSameGrid(arguments, DType::Float32);
    task.result.content = Content::Intensity;
    task.result.shape.space = resampledPsfSize(size, {1, 1, 1}, size);
    task.result.spacing = spacing;
    task.result.placement = Placement::of(spacing);
    task.result.world.reset();
    task.result.isPlacedWithoutUnit = false;
    task.result.recorded = {};
    task.computedBox = [size](const Box3&) { return Box3::of(size); };
    task.precision = Precision::Float32;
    return task;
}

Task prepareOpticalPsf(const Arguments& arguments) {
    const Microscope optics = microscopeOf(arguments);
    Vector3 step = optics.nyquistSpacing();
    for (const Axis axis : kAxes) {
        step[axis] = arguments.has("voxel_size") ? arguments.numbers("voxel_size")[axis]
                                                 : arguments.input().spacing[axis].value_or(step[axis]);
    }
    const TiledTask shaped = generatorTask(arguments);
    const Index3 size = arguments.has("shape") ? shaped.result.shape.space : optics.psfSize(step);
    TiledTask task = psfTask(arguments, size, {step[kZ], step[kY], step[kX]});
    task.inputBox = shaped.inputBox;
    task.scratch = [size](const Box3&) { return Scratch{product(size) * sizeof(float)}; };
    task.run = [=](Context& context, const Tile& tile) {
        return convert(context, optics.psf(step, size).weights.upload(context),
                       {{}, tile.dtype, tile.clipFlag});
    };
    return task;
}

/// The share of the Airy pattern's peak, at a quarter of lambda / NA from it.
double airyAtNyquistSteps(double /*z*/, double /*y*/, double x) {
    // 2 J1(v) / v, as a series.
    const double v = std::numbers::pi / 2 * (x - 4);
    double sum = 0;
    double term = 1;
    for (int m = 1; m < 30; ++m) {
        sum += term;
        term *= -v * v / (4 * m * (m + 1));
    }
    return sum * sum;
}

std::vector<Parameter> beadParameters() {
    return {
        {.name = "size",
         .label = "Size",
         .help =
             "The box around each bead; 31 voxels if not given. Beads with another inside it are left out.",
         .kind = ParameterKind::Sizes,
         .limits = {1, 511},
         .slider = {9, 101}},
        {.name = "threshold",
         .label = "Threshold",
         .help = "The faintest bead to look at, as a share of the brightest.",
         .defaultValue = "0.25",
         .limits = {0.001, 1},
         .slider = {0.05, 1}}};
}

BeadSearch beadSearchOf(const Arguments& arguments) {
    BeadSearch search{.threshold = arguments.number("threshold")};
    search.saturation = arguments.input().saturationOf(0);
    search.window = arguments.has("size") ? arguments.sizes("size") : search.window;
    for (const Axis axis : kAxes) {
        search.window[axis] = arguments.input().shape.space[axis] == 1 ? 1 : search.window[axis];
    }
    return search;
}

Task prepareBeadPsf(const Arguments& arguments) {
    const BeadSearch search = beadSearchOf(arguments);
    const Box3 stack = Box3::of(arguments.input().shape.space);
    TiledTask task = psfTask(arguments, search.window, arguments.input().spacing);
    task.inputBox = [stack](std::size_t, const Box3&) { return stack; };
    const auto average = [search, stack](Sweep& sweep) {
        const DeviceArray mean = BeadField(sweep, stack, search).average().weights.upload(sweep.context);
        Store psf = sweep.makeStore(mean.dtype, mean.box());
        psf.save(sweep.context, mean, mean.box());
        return psf;
    };
    return {task.geometry(), Swept{average}};
}

Task prepareBeadWidths(const Arguments& arguments) {
    const VolumeInfo& input = arguments.input();
    const bool isCalibrated = std::ranges::all_of(
        kAxes, [&](Axis axis) { return input.spacing[axis] || input.shape.space[axis] == 1; });
    Table empty{{"bead"}};
    for (const char* prefix : {"", "fwhm_"}) {
        for (const Axis axis : kAxes) {
            empty.columns.push_back(prefix + axisName(axis) + (isCalibrated ? "_um" : ""));
        }
    }
    empty.columns.insert(empty.columns.end(), {"height", "status"});
    const auto survey = [empty, search = beadSearchOf(arguments),
                         toUnits = isCalibrated ? input.placement : Placement{}](Sweep& sweep) {
        Table table = empty;
        const BeadField field(sweep, sweep.box, search);
        for (const Bead& bead : field.beads()) {
            std::vector<Table::Cell> row{std::int64_t{std::ssize(table.rows) + 1}};
            const Vector3 centre = toUnits.apply(bead.centre);
            row.insert(row.end(), centre.begin(), centre.end());
            for (const Axis axis : kAxes) {
                row.emplace_back(bead.width[axis] * toUnits.steps()[axis]);
            }
            row.insert(row.end(), {bead.height, bead.statusName()});
            table.rows.push_back(std::move(row));
        }
        return table;
    };
    return {{input}, Tabulated{Measurement{survey}}};
}

/// 2 x 4 x 4 voxels at half its height of 1.
double knownBead(double z, double y, double x) {
    const auto tent = [](double offset) { return std::max(1 - std::abs(offset) / 4, 0.0); };
    return tent(2 * z) * tent(y) * tent(x);
}

double twoKnownBeads(double z, double y, double x) {
    return 100 + 6400 * knownBead(z - 5, y - 10, x - 50) + 3200 * knownBead(z - 5, y - 10, x - 200);
}

}  // namespace

Operation psfOperation() {
    std::vector<Parameter> parameters = withSeedAndShape(microscopeParameters());
    std::erase_if(parameters, [](const Parameter& parameter) { return parameter.name == "seed"; });
    std::ranges::find(parameters, "na", &Parameter::name)->defaultValue = "1.4";
    parameters.back().help =
        "z,y,x, or y,x for the plane of focus. If it is not given, large enough for the PSF.";
    parameters.push_back({.name = "voxel_size",
                          .label = "Voxel size (um)",
                          .help =
                              "z,y,x in micrometres. If not given, that of the input, or else the largest "
                              "that loses no detail.",
                          .kind = ParameterKind::Numbers,
                          .limits = {1e-4, 1e3},
                          .check = [](const Value& value) {
                              if (std::get<std::vector<double>>(value).size() != kAxes.size()) {
                                  throw UsageError("expected z,y,x");
                              }
                          }});
    return {.name = "psf",
            .label = "PSF from optics",
            .family = "Restore",
            .help =
                "Makes the point spread function of a widefield, confocal or light-sheet microscope. Its "
                "voxels sum to 1.",
            .footprint = Footprint::Whole,
            .parameters = parameters,
            .prepare = prepareOpticalPsf,
            .knownAnswer = {"vectorial=false shape=1,9",
                            known::point,
                            airyAtNyquistSteps,
                            1e-4,
                            {},
                            {"project axis=x method=max", "expression input=step1 formula=a/b b=step2"}},
            .isGenerator = true,
            .upgrade = [](std::map<std::string, std::string>& settings, int version) {
                keepEarlierOptics(settings, version);
                if (version == 1) {
                    settings.emplace("na", "1.4");
                }
            }};
}

Operation beadPsfOperation() {
    return {.name = "bead_psf",
            .label = "PSF from beads",
            .family = "Restore",
            .help = "Finds the single beads in a stack, and averages them into a point spread function.",
            .footprint = Footprint::Whole,
            .parameters = beadParameters(),
            .prepare = prepareBeadPsf,
            .knownAnswer = {"size=9,11,11", twoKnownBeads,
                            [](double z, double y, double x) { return knownBead(z - 4, y - 5, x - 5) / 32; },
                            1e-7}};
}

Operation beadWidthsOperation() {
    return {.name = "bead_widths",
            .label = "Bead widths (FWHM)",
            .family = "Restore",
            .help =
                "Makes a table of each bead's place and full widths at half maximum, and says whether it is "
                "fit for a PSF.",
            .footprint = Footprint::Measured,
            .result = ResultKind::Table,
            .parameters = beadParameters(),
            .prepare = prepareBeadWidths,
            .knownAnswer = {"", twoKnownBeads,
                            [](double, double row, double column) {
                                return std::array<double, 11>{
                                    0, 0, row + 1,          5,           10, 50 + 150 * row, 2,
                                    4, 4, 6400 / (row + 1), std::nan("")}
                                    .at(static_cast<std::size_t>(column));
                            },
                            1e-6}};
}

}  // namespace voxkiln
