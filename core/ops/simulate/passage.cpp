#include "core/ops/simulate/passage.h"

#include <algorithm>

#include "core/base/error.h"
#include "core/device/kernel_runner.h"
#include "core/device/memory_pool.h"
#include "core/ops/fourier/parameters.h"

namespace voxkiln {
namespace {

/// How many planes are fetched at a time on the way to a tile.
constexpr std::int64_t kPlanesPerFetch = 8;

/// The light where the last tile began, for a next one that overlaps it, and where it ended.
using Waypoints = std::array<Wavefront, 2>;

Wavefront copyOfLight(Context& context, const Wavefront& light) {
    const DeviceArray field = context.memory().allocate(DType::Complex64, light.field.size);
    context.kernels().copy(light.field, field.box(), field, {});
    return {field, light.plane};
}

Wavefront lightBefore(Context& context, const Propagator& propagator, const Tile& tile, std::int64_t plane) {
    if (const auto* kept = std::any_cast<Waypoints>(tile.memo)) {
        for (const Wavefront& light : {(*kept)[1], (*kept)[0]}) {
            if (light.plane <= plane) {
                return copyOfLight(context, light);
            }
        }
    }
    return propagator.enter(context, tile.inputs.size() > 1 ? tile.inputs[1].array : DeviceArray{});
}

void catchUp(Context& context, const Propagator& propagator, const Tile& tile, Wavefront& light,
             std::int64_t plane) {
    const Patch& own = tile.inputs.front();
    while (light.plane < std::min(plane, own.box[kZ].begin)) {
        const std::int64_t last = std::min({light.plane + kPlanesPerFetch, plane, own.box[kZ].begin});
        const Box3 box = mediumFor(propagator, {light.plane + 1, last + 1});
        propagator.advance(context, light, {tile.fetch(0, box), box}, last);
    }
    propagator.advance(context, light, own, plane);
}

}  // namespace

std::vector<Parameter> mediumParameters() {
    return {
        {.name = "wavelength",
         .label = "Wavelength (µm)",
         .help = "The wavelength of the light in vacuum, in micrometres.",
         .defaultValue = "0.5",
         .limits = {0.01, 100},
         .slider = {0.35, 1.1}},
        {.name = "medium_index",
         .label = "Index of the medium",
         .help = "The refractive index where the stack is 0.",
         .defaultValue = "1",
         .limits = {0.5, 5},
         .slider = {1, 1.6}},
        {.name = "index_scale",
         .label = "Index for a voxel of 1",
         .help = "Voxels times this are added to the refractive index. An imaginary part in them absorbs.",
         .defaultValue = "1",
         .limits = {-1e6, 1e6},
         .slider = {0, 0.1}},
        {.name = "absorption_scale",
         .label = "Absorption for a voxel of 1",
         .help = "Voxels times this are added to the imaginary part of the index.",
         .defaultValue = "0",
         .limits = {0, 1e6},
         .slider = {0, 0.005}}};
}

std::vector<Parameter> withPropagationMethod(std::vector<Parameter> own) {
    own.insert(
        own.end(),
        {{.name = "propagator",
          .label = "Propagator",
          .help = "Exact for light at any angle, or Fresnel's approximation.",
          .kind = ParameterKind::Choice,
          .defaultValue = "exact",
          .choices = {"exact", "fresnel"},
          .advanced = true},
         {.name = "mean_index",
          .label = "Mean index",
          .help = "Diffracts at the medium's index, at each plane's mean, or at the mean where the light is.",
          .kind = ParameterKind::Choice,
          .defaultValue = "none",
          .choices = {"none", "global", "local"},
          .advanced = true},
         {.name = "substeps",
          .label = "Steps for each plane",
          .help = "With more, the light is followed more closely between the planes.",
          .defaultValue = "1",
          .limits = {1, 1000},
          .slider = {1, 8},
          .advanced = true,
          .isWhole = true},
         {.name = "grid",
          .label = "Computing grid",
          .help =
              "Points along y,x from the first voxel to the last. If it is not given, the voxels themselves.",
          .kind = ParameterKind::Numbers,
          .limits = {1, 32768},
          .advanced = true,
          .isWhole = true,
          .check =
              [](const Value& value) {
                  if (std::get<std::vector<double>>(value).size() != 2) {
                      throw UsageError("expected y,x");
                  }
              }},
         {.name = "start",
          .label = "First plane",
          .help = "The plane at which the light enters, from 0. Those before it stay dark.",
          .defaultValue = "0",
          .limits = {0, kLongestAxis},
          .slider = {0, 100},
          .advanced = true,
          .isWhole = true},
         fftLibraryParameter()});
    return own;
}

Propagation propagationOf(const Arguments& arguments) {
    Propagation settings{.wavelength = arguments.number("wavelength"),
                         .mediumIndex = arguments.number("medium_index"),
                         .scale = {arguments.number("index_scale"), arguments.number("absorption_scale")},
                         .firstPlane = std::llround(arguments.number("start")),
                         .fresnel = arguments.text("propagator") == "fresnel",
                         .mean = arguments.choice<MeanIndex>("mean_index"),
                         .substeps = std::llround(arguments.number("substeps")),
                         .library = arguments.choice<FftLibrary>("library")};
    for (const Axis axis : kAxes) {
        const std::optional<double> step = arguments.input().spacing[axis];
        if (!step && arguments.input().shape.space[axis] > 1) {
            throw UsageError("the voxel size along " + axisName(axis) + " is unknown, and light needs it",
                             Remedy::SetVoxelSize);
        }
        settings.spacing[axis] = step.value_or(1);
        if (axis != kZ && arguments.has("grid")) {
            settings.grid[axis] = std::llround(arguments.numbers("grid").at(axis - 1));
        }
    }
    return settings;
}

Box3 mediumFor(const Propagator& propagator, const Range& planes) {
    Box3 box = Box3::of(propagator.stackSize());
    box[kZ] = {std::max<std::int64_t>(planes.begin - 1, 0), planes.end};
    return box;
}

Scratch passageScratch(const Propagator& propagator, DType medium) {
    Scratch scratch = propagator.scratch();
    const std::uint64_t field = scratch.front();
    const Index3& size = propagator.stackSize();
    const std::uint64_t fetched =
        std::min(kPlanesPerFetch + 1, size[kZ]) * size[kY] * size[kX] * byteSize(medium);
    // What is fetched is first computed, and then copied.
    scratch.insert(scratch.end(), {field, field, fetched, fetched});
    return scratch;
}

void followLight(Context& context, const Propagator& propagator, const Tile& tile, const Range& planes,
                 const std::function<void(const Wavefront&)>& visit) {
    const std::int64_t first = std::max(planes.begin, propagator.firstPlane());
    if (first >= planes.end) {
        return;
    }
    Wavefront light = lightBefore(context, propagator, tile, first);
    catchUp(context, propagator, tile, light, first);
    const Wavefront atFirst = copyOfLight(context, light);
    visit(light);
    propagator.advance(context, light, tile.inputs.front(), planes.end - 1, [&] { visit(light); });
    if (tile.memo != nullptr) {
        *tile.memo = Waypoints{atFirst, light};
    }
}

}  // namespace voxkiln
