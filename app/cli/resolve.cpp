#include "app/cli/commands.h"
#include "app/cli/compute_device.h"
#include "app/cli/remedies.h"
#include "app/cli/steps.h"
#include "core/base/files.h"
#include "core/jobs/export.h"
#include "core/pipeline/barriers.h"
#include "core/pipeline/pipeline_json.h"

namespace voxkiln {

void execute(const ResolveCommand& command) {
    const Registry registry = Registry::builtIn();
    const RequestedSteps steps(registry, command.steps);
    const std::shared_ptr<const Source> source = openInput(command.input);
    ComputeDevice device(command.compute);
    StepFiles files;
    const Pipeline pipeline = steps.pipelineFor(source, files);
    const Graph graph(registry, pipeline, source, files.resolver());
    ExportRequest destination{
        .path = pathFromUtf8(command.output), .overwrite = command.overwrite, .inputs = files.paths()};
    std::ranges::move(source->origin().files, std::back_inserter(destination.inputs));
    checkDestination(destination);

    ConsoleJob job;
    job.tell(noticesOf(*source, graph.sourceNotices()));
    job.tell(files.notices());
    job.tell(graph.notices());
    savePipeline(
        registry,
        resolveBarriers(device.open(job), registry, pipeline, source, files.resolver(), job.control()),
        destination.path);
    job.finish();
}

}  // namespace voxkiln
