#include "core/ops/arithmetic/custom.h"

#include "core/base/error.h"
#include "core/base/files.h"
#include "core/base/text.h"
#include "core/device/memory_pool.h"
#include "core/ops/declare.h"
#include "core/ops/engine/padded_floats.h"
#include "core/ops/engine/rows.h"

namespace voxkiln {
namespace {

constexpr std::uint64_t kLargestCustomSource = 1 << 20;
/// So that a function which reads a parameter that was not given finds 0.
constexpr std::size_t kMostCustomParameters = 64;

Index3 windowOf(const CustomFilter& filter) {
    return {2 * filter.halo[kZ] + 1, 2 * filter.halo[kY] + 1, 2 * filter.halo[kX] + 1};
}

Task prepareCustom(const Arguments& arguments) {
    const CustomFilter filter{arguments.has("file")
                                  ? readTextFile(pathFromUtf8(arguments.text("file")), kLargestCustomSource)
                                  : arguments.text("code"),
                              arguments.has("options") ? arguments.text("options") : "",
                              arguments.numbers("parameters"), arguments.radii("halo"), borderOf(arguments)};
    if (trim(filter.source).empty()) {
        throw UsageError("the source is empty; it must define the function filter");
    }
    if (filter.parameters.size() > kMostCustomParameters) {
        throw UsageError("parameters= takes " + std::to_string(kMostCustomParameters) + " numbers at most");
    }
    TiledTask task = windowTask(arguments, DType::Float32, windowOf(filter), filter.border.mode);
    task.computesIntensities();
    arguments.dependsOn(digest(filter.source));
    task.scratch = [window = windowOf(filter)](const Box3& box) {
        return Scratch{windowsOver(box, window).voxels() * sizeof(float)};
    };
    task.run = [filter](Context& context, const Tile& tile) {
        return applyCustom(context, tile.input(), filter, tile.output(), tile.inputs[0].box.begin());
    };
    return task;
}

}  // namespace

DeviceArray applyCustom(Context& context, const DeviceArray& input, const CustomFilter& filter,
                        const Output& output, const Index3& origin) {
    const Box3 region = output.region.value_or(input.box());
    DeviceArray result = context.memory().allocate(output.dtype.value_or(DType::Float32), region.size());
    const DeviceArray padded =
        paddedFloats(context, input, windowsOver(region, windowOf(filter)), filter.border);
    std::vector<float> parameters(filter.parameters.begin(), filter.parameters.end());
    parameters.resize(std::max(parameters.size(), kMostCustomParameters));
    const KernelSpec spec{.file = "custom/filter.cl",
                          .name = "run_custom_filter",
                          .defines = {{"IN", "float32"},
                                      {"OUT", dtypeName(result.dtype)},
                                      {"SOURCE_DIGEST", digest(filter.source)}},
                          // The log then counts the user's own lines.
                          .generate = [source = filter.source] { return "\n#line 1\n" + source + "\n\n"; },
                          .includes = {"types.cl", "custom/window.cl"},
                          .options = filter.options,
                          .isUsersCode = true};
    const Index3 corner{origin[kZ] + region[kZ].begin, origin[kY] + region[kY].begin,
                        origin[kX] + region[kX].begin};
    runOverRows(context, spec, result.size,
                {padded, padded.size, filter.halo, corner, context.memory().tableOf(parameters), result,
                 result.size, output.clipFlag},
                200 + 20 * static_cast<double>(product(windowOf(filter))));
    return result;
}

Operation customOperation() {
    return {
        .name = "custom",
        .label = "Custom OpenCL",
        .family = "Arithmetic",
        .help =
            "Computes each voxel with your own OpenCL C function: float filter(Window window, __global "
            "const float* parameters).",
        .parameters = withBorder(
            {{.name = "file",
              .label = "Source file",
              .help = "A file that defines the function.",
              .kind = ParameterKind::File},
             {.name = "code",
              .label = "Source",
              .help = "The function itself, instead of a file.",
              .kind = ParameterKind::Text,
              .defaultValue = "float filter(Window w, __global const float* p) { return at(w, 0, 0, 0); }",
              .onlyWith = "file="},
             {.name = "halo",
              .label = "Halo",
              .help = "How far at(window, dz, dy, dx) may reach. It is rounded to whole voxels.",
              .kind = ParameterKind::Lengths,
              .defaultValue = "0",
              .limits = {0, 1000},
              .slider = {0, 10}},
             {.name = "parameters",
              .label = "Parameters",
              .help = "Up to 64 numbers for the function.",
              .kind = ParameterKind::Numbers,
              .defaultValue = "0",
              .limits = {-1e38, 1e38}},
             {.name = "options",
              .label = "Build options",
              .help = "For the OpenCL compiler, such as -DSTEPS=3.",
              .kind = ParameterKind::Text,
              .advanced = true}}),
        .prepare = prepareCustom,
        .knownAnswer = {"code='float filter(Window w, __global const float* p) { return p[0] * at(w, 0, "
                        "1, 0) + w.x; }' halo=1 parameters=2",
                        known::ramp,
                        [](double z, double y, double x) { return 2 * known::ramp(z, y + 1, x) + x; }},
        .runsUserCode = true};
}

}  // namespace voxkiln
