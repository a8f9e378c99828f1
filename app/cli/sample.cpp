#include "core/formats/sample.h"

#include "app/cli/commands.h"
#include "app/cli/console.h"
#include "core/base/files.h"
#include "core/jobs/export.h"

namespace voxkiln {

void execute(const SampleCommand& command) {
    const Graph graph(Registry::builtIn(), {}, sampleSource());
    const ExportRequest request{.path = pathFromUtf8(command.output), .overwrite = command.overwrite};
    ConsoleJob job;
    job.tell(exportResult(nullptr, graph.result(), request, job.control()).notices);
    job.finish();
}

}  // namespace voxkiln
