#include "core/ops/generate/generator.h"

#include "core/base/error.h"

namespace voxkiln {

std::vector<Parameter> withSeedAndShape(std::vector<Parameter> own) {
    own.push_back(seedParameter());
    own.push_back({.name = "shape",
                   .label = "Shape",
                   .help = "z,y,x, or y,x for one plane. If it is not given, that of the input.",
                   .kind = ParameterKind::Numbers,
                   .limits = {1, kLongestAxis},
                   .isWhole = true,
                   .check = [](const Value& value) {
                       if (const auto count = std::get<std::vector<double>>(value).size();
                           count != 2 && count != 3) {
                           throw UsageError("expected z,y,x or y,x");
                       }
                   }});
    return own;
}

TiledTask generatorTask(const Arguments& arguments) {
    TiledTask task = taskOnSameGrid(arguments, DType::Float32);
    task.result.content = Content::Intensity;
    task.result.recorded = {};
    if (arguments.has("shape")) {
        const std::vector<double>& lengths = arguments.numbers("shape");
        task.result.shape.space = {lengths.size() == 3 ? std::llround(lengths[0]) : 1,
                                   std::llround(lengths[lengths.size() - 2]), std::llround(lengths.back())};
    }
    task.inputBox = [](std::size_t, const Box3&) { return Box3::of({1, 1, 1}); };
    return task;
}

std::uint32_t seedOf(const Arguments& arguments) {
    return static_cast<std::uint32_t>(arguments.number("seed"));
}

}  // namespace voxkiln
