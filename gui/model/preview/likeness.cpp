#include "gui/model/preview/likeness.h"

#include "core/ops/measure/similarity.h"
#include "core/volume/memory_source.h"

namespace voxkiln {
namespace {

Box boxInReference(const Box& box, const Shape& result, const Shape& reference) {
    if (reference.space != result.space) {
        throw UsageError("the reference has " + formatSize(reference.space) + " voxels, and the result " +
                         formatSize(result.space));
    }
    if ((reference.t != 1 && reference.t != result.t) || (reference.c != 1 && reference.c != result.c)) {
        throw UsageError("the reference must have as many channels and time points as the result, or one");
    }
    return Box::in({reference.t == 1 ? 0 : box.t.begin, reference.c == 1 ? 0 : box.c.begin}, box.space);
}

}  // namespace

Likeness measureLikeness(const Registry& registry, Evaluator& evaluator, const Preview& preview,
                         const VolumeInfo& result, const Source& reference, const JobControl& control) {
    const auto crop = std::make_shared<MemorySource>(preview.volume);
    auto truth = std::make_shared<MemorySource>(
        toReal(reference.read(boxInReference(preview.box, result.shape, reference.info().shape))));
    const auto measure = [&](const Operation& comparison) {
        const Graph graph(registry,
                          {{{.operation = comparison.name, .settings = {{"other", "./reference"}}}}}, crop,
                          [&](const std::string&) { return truth; });
        // Any other call would empty the cache that the next tile needs.
        const ColumnTable table =
            evaluator.preview(graph.result(), Box::of(crop->info().shape), Accuracy::Exact, control).table;
        constexpr std::size_t kAfterTimeAndChannel = 2;
        return std::get<double>(table.at(0, kAfterTimeAndChannel));
    };
    Likeness likeness{measure(psnrOperation())};
    try {
        likeness.ssim = measure(ssimOperation());
    } catch (const StepError&) {
        likeness.ssim.reset();
    }
    return likeness;
}

}  // namespace voxkiln
