#include "app/python/native/bound_pipeline.h"

#include <algorithm>

#include "core/jobs/job_key.h"
#include "core/jobs/provenance.h"
#include "core/ops/task.h"
#include "core/pipeline/barriers.h"

namespace voxkiln::python {

const Registry& builtInOperations() {
    static const Registry registry = Registry::builtIn();
    return registry;
}

BoundPipeline::BoundPipeline(Pipeline pipeline, SourcePointer source,
                             std::map<std::string, SourcePointer> arrays, std::string crop)
    : pipeline_(std::move(pipeline)),
      arrays_(std::move(arrays)),
      graph_(builtInOperations(), pipeline_, std::move(source), resolver()),
      crop_(std::move(crop)),
      box_(wantedBox()) {}

Box BoundPipeline::wantedBox() const {
    Box box = Box::of(result().info.shape);
    box.space = crop_.empty() || awaitsShifts() ? box.space : parseBox(crop_, box.space.size());
    return box;
}

Outcome BoundPipeline::find(SharedDevice& device, const JobControl& control) {
    const SharedDevice::Turn turn(device, control);
    Evaluator evaluator = turn.freshEvaluator();
    graph_ =
        Graph(builtInOperations(), pipeline_, graph_.source().source, resolver(), evaluator.finder(control));
    box_ = wantedBox();
    return {};
}

SourceResolver BoundPipeline::resolver() {
    return [this](const std::string& name) {
        return arrays_.contains(name) ? arrays_.at(name) : files_.resolver()(name);
    };
}

std::vector<std::string> BoundPipeline::notices() const {
    std::vector<std::string> all = files_.notices();
    all.insert(all.end(), graph_.notices().begin(), graph_.notices().end());
    return all;
}

Outcome BoundPipeline::evaluate(SharedDevice& device, const JobControl& control) const {
    const SharedDevice::Turn turn(device, control);
    Evaluation done = filesReadFor(result()).empty()
                          ? turn.keptEvaluator().evaluate(result(), box_, control)
                          : turn.freshEvaluator().evaluate(result(), box_, control);
    if (result().kind != ResultKind::Volume) {
        return {std::move(done.table), std::move(done.report.notices)};
    }
    return {std::move(done.volume), std::move(done.report.notices)};
}

Outcome BoundPipeline::keepOnDevice(const std::shared_ptr<SharedDevice>& device,
                                    const JobControl& control) const {
    const SharedDevice::Turn turn(*device, control);
    std::vector<DeviceArray> frames;
    Report report = evaluateOnDevice(turn.context(), result(), frames, control);
    return {SourcePointer(std::make_shared<ResidentSource>(device, result().info, std::move(frames))),
            std::move(report.notices)};
}

Outcome BoundPipeline::resolve(SharedDevice& device, const JobControl& control) {
    const SharedDevice::Turn turn(device, control);
    Evaluator evaluator = turn.freshEvaluator();
    return {resolveBarriers(evaluator, builtInOperations(), pipeline_, graph_.source().source, resolver(),
                            control)};
}

ExportRequest BoundPipeline::completed(ExportRequest request) const {
    if (box_ != Box::of(result().info.shape)) {
        request.box = box_;
    }
    request.pipelineJson = pipelineRecord(builtInOperations(), pipeline_, request.path);
    request.inputs = files_.paths();
    std::ranges::move(graph_.source().source->origin().files, std::back_inserter(request.inputs));
    if (request.part) {
        request.job = jobKey(result(), request);
    }
    return request;
}

Outcome BoundPipeline::write(SharedDevice* device, const ExportRequest& request,
                             const JobControl& control) const {
    const ExportRequest full = completed(request);
    Report report;
    if (device == nullptr) {
        report = exportResult(nullptr, result(), full, control);
    } else {
        const SharedDevice::Turn turn(*device, control);
        Evaluator evaluator = turn.freshEvaluator();
        report = exportResult(&evaluator, result(), full, control);
    }
    return {!full.part || isResultOfJob(full.path, full.job), std::move(report.notices)};
}

Volume readBox(const Source& source, const Box& box, int level, const JobControl& control) {
    constexpr std::int64_t kSlabBytes = 256 << 20;
    Volume volume(VolumeInfo::of(box.shape(), source.info().dtype));
    const auto planeBytes = static_cast<std::int64_t>(byteSize(source.info().dtype)) * box.space[kY].size() *
                            box.space[kX].size();
    const std::int64_t planes = divideRoundingUp(kSlabBytes, planeBytes);
    std::size_t offset = 0;
    for (std::int64_t number = 0; number < box.frameCount(); ++number) {
        for (std::int64_t z = box.space[kZ].begin; z < box.space[kZ].end; z += planes) {
            control.throwIfCancelled();
            Box3 slab = box.space;
            slab[kZ] = {z, std::min(z + planes, box.space[kZ].end)};
            const std::size_t bytes = slab[kZ].size() * planeBytes;
            source.read(Box::in(box.frame(number), slab), volume.bytes().subspan(offset, bytes), level);
            offset += bytes;
        }
    }
    return volume;
}

}  // namespace voxkiln::python
