#include "core/ops/simulate/beam_propagation.h"

#include "core/base/error.h"
#include "core/device/kernel_runner.h"
#include "core/device/memory_pool.h"
#include "core/ops/arithmetic/convert.h"
#include "core/ops/declare.h"
#include "core/ops/simulate/passage.h"

namespace voxkiln {
namespace {

/// The light in `box` of the stack, with the tile's type.
DeviceArray lightIn(Context& context, const Propagator& propagator, const Tile& tile, const Box3& box) {
    const DType own = tile.dtype == DType::Complex64 ? DType::Complex64 : DType::Float32;
    DeviceArray result = context.memory().allocate(own, box.size());
    // One dark point, which repeats.
    const Wavefront darkness{{context.memory().tableOf(std::array<float, 2>{}), DType::Complex64, {1, 1, 1}}};
    for (std::int64_t z = box[kZ].begin; z < std::min(propagator.firstPlane(), box[kZ].end); ++z) {
        propagator.give(context, darkness, result, z - box[kZ].begin, box.begin());
    }
    followLight(context, propagator, tile, box[kZ], [&](const Wavefront& light) {
        propagator.give(context, light, result, light.plane - box[kZ].begin, box.begin());
    });
    return tile.dtype == own ? result : convert(context, result, {{}, tile.dtype, tile.clipFlag});
}

Propagation beamSettingsOf(const Arguments& arguments) {
    Propagation settings = propagationOf(arguments);
    settings.beam = {arguments.choice<BeamKind>("beam"),
                     arguments.number("waist"),
                     arguments.number("na"),
                     arguments.numbers("rings"),
                     static_cast<int>(arguments.number("lattice_points")),
                     arguments.number("lattice_spread")};
    if (arguments.has("focus")) {
        settings.focus = arguments.number("focus");
    }
    settings.offset = arguments.lengths("offset");
    settings.margin = arguments.radii("margin");
    const Index3& size = arguments.input().shape.space;
    if (arguments.has("field") != (settings.beam.kind == BeamKind::Given)) {
        throw UsageError("beam=file and field= go together");
    }
    if (const Index3 plane{1, size[kY], size[kX]};
        arguments.has("field") && arguments.input(1).shape.space != plane) {
        throw UsageError("field= must be one plane of " + formatSize(plane) + " voxels, and is " +
                         formatSize(arguments.input(1).shape.space));
    }
    return settings;
}

Task prepareBeamPropagation(const Arguments& arguments) {
    const Propagator propagator(arguments.input().shape.space, beamSettingsOf(arguments));
    TiledTask task =
        taskOnSameGrid(arguments, arguments.text("output") == "field" ? DType::Complex64 : DType::Float32);
    if (arguments.text("output") != "field" && task.result.dtype == DType::Complex64) {
        throw UsageError("an intensity is not complex; leave out dtype=, or use output=field");
    }
    task.computesIntensities();
    task.result.recorded = {};
    Box whole = Box::of(task.result.shape);
    if (arguments.text("planes") == "last") {
        whole.space[kZ].begin = whole.space[kZ].end - 1;
        task.result = task.result.cropped(whole);
    }
    const auto inStack = [skipped = whole.space[kZ].begin](Box3 box) {
        box[kZ] = {box[kZ].begin + skipped, box[kZ].end + skipped};
        return box;
    };
    task.inputBox = [propagator, inStack](std::size_t input, const Box3& box) {
        return mediumFor(propagator, input == 0 ? inStack(box)[kZ] : Range{0, 1});
    };
    task.scratch = [propagator, medium = arguments.input().dtype,
                    dtype = task.result.dtype](const Box3& box) {
        Scratch scratch = passageScratch(propagator, medium);
        scratch.push_back(
            dtype == DType::Complex64 || dtype == DType::Float32 ? 0 : box.voxels() * sizeof(float));
        return scratch;
    };
    task.run = [propagator, inStack](Context& context, const Tile& tile) {
        return lightIn(context, propagator, tile, inStack(tile.box));
    };
    return task;
}

std::vector<Parameter> beamParameters() {
    std::vector<Parameter> all{
        {.name = "beam",
         .label = "Beam",
         .help = "The light that enters. A sheet is thin along y; focused means an evenly lit pupil.",
         .kind = ParameterKind::Choice,
         .defaultValue = "plane",
         .choices = {"plane", "gaussian", "focused", "bessel", "sheet", "lattice", "file"}},
        {.name = "na",
         .label = "Numerical aperture",
         .help = "The numerical aperture of a focused beam or a sheet.",
         .defaultValue = "0.3",
         .limits = {0.001, 5},
         .slider = {0.02, 1}},
        {.name = "waist",
         .label = "Waist (µm)",
         .help = "The radius at the focus where the amplitude is 1 / e, in micrometres.",
         .defaultValue = "2",
         .limits = {0.001, 1e6},
         .slider = {0.5, 20},
         .onlyWith = "beam=gaussian"},
        {.name = "field",
         .label = "Field",
         .help = "One plane of real or complex amplitudes, as large as those of the stack.",
         .kind = ParameterKind::Input,
         .onlyWith = "beam=file"},
        {.name = "rings",
         .label = "Rings",
         .help =
             "The inner and outer NA of each ring in the pupil of a Bessel beam, or of the one of a lattice.",
         .kind = ParameterKind::Numbers,
         .defaultValue = "0.4,0.5",
         .limits = {0, 5},
         .advanced = true},
        {.name = "lattice_points",
         .label = "Lattice points",
         .help = "How many spots lie on the ring: 4 for a square lattice, 6 for a hexagonal one.",
         .defaultValue = "6",
         .limits = {1, 64},
         .slider = {2, 12},
         .onlyWith = "beam=lattice",
         .isWhole = true},
        {.name = "lattice_spread",
         .label = "Lattice spread",
         .help = "The sigma of each spot along y, in radians. More makes the sheet thinner.",
         .defaultValue = "0.1",
         .limits = {0.0001, 2},
         .slider = {0.01, 0.5},
         .onlyWith = "beam=lattice"},
        {.name = "focus",
         .label = "Focus (µm)",
         .help = "Its depth from plane 0, in micrometres. If it is not given, the middle of the stack.",
         .limits = {-1e4, 1e4},
         .slider = {0, 100}},
        {.name = "offset",
         .label = "Offset",
         .help = "Moves the beam from the middle of y and x.",
         .kind = ParameterKind::Lengths,
         .defaultValue = "0",
         .limits = {-1e6, 1e6},
         .slider = {-100, 100},
         .advanced = true}};
    std::ranges::copy(mediumParameters(), std::back_inserter(all));
    all.insert(
        all.end(),
        {{.name = "output",
          .label = "Output",
          .help = "The intensity, or the complex field.",
          .kind = ParameterKind::Choice,
          .defaultValue = "intensity",
          .choices = {"intensity", "field"},
          .advanced = true},
         {.name = "planes",
          .label = "Planes",
          .help = "All of them, or only the light that leaves.",
          .kind = ParameterKind::Choice,
          .defaultValue = "all",
          .choices = {"all", "last"},
          .advanced = true},
         {.name = "margin",
          .label = "Absorbing margin",
          .help = "Is added around y and x. Without it, light that leaves one side comes in at the other.",
          .kind = ParameterKind::Lengths,
          .defaultValue = "0",
          .limits = {0, 4096},
          .slider = {0, 128},
          .advanced = true}});
    return withPropagationMethod(all);
}

}  // namespace

DeviceArray propagateBeam(Context& context, const DeviceArray& medium, const Propagation& settings,
                          const Output& output, const DeviceArray& given) {
    const Tile tile{.inputs = {{medium, medium.box()}, {given, given.box()}},
                    .dtype = output.dtype.value_or(DType::Float32),
                    .clipFlag = output.clipFlag};
    return lightIn(context, Propagator(medium.size, settings), tile, output.region.value_or(medium.box()));
}

Operation beamPropagationOperation() {
    return {.name = "beam_propagation",
            .label = "Beam propagation",
            .family = "Simulate",
            .help =
                "Sends light along z through the stack, read as changes in refractive index, and shows where "
                "it goes.",
            .footprint = Footprint::Whole,
            .parameters = beamParameters(),
            .prepare = prepareBeamPropagation,
            // Beer and Lambert's law. So small a grid is quick to plan.
            .knownAnswer = {
                .settings = "index_scale=0.001 absorption_scale=0.0001 grid=4,8",
                .input = [](double, double, double) { return 100.0; },
                .result = [](double z, double, double) { return std::exp(-0.08 * std::numbers::pi * z); },
                .tolerance = 1e-4,
                .spacing = {1, 1, 1}},
            .alsoTakes = {DType::Complex64}};
}

}  // namespace voxkiln
