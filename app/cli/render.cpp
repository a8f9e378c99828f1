#include "core/jobs/render.h"

#include "app/cli/commands.h"
#include "app/cli/compute_device.h"
#include "app/cli/remedies.h"
#include "app/cli/steps.h"
#include "core/base/files.h"
#include "core/base/text.h"

namespace voxkiln {
namespace {

double typedNumber(const std::string& option, const std::string& text) {
    if (const std::optional<double> number = parseNumber(text)) {
        return *number;
    }
    throw UsageError(option + " " + quote(text) + " must be a number, with a point for decimals");
}

std::int64_t typedCount(const std::string& option, const std::string& text) {
    if (const std::optional<std::int64_t> number = parseInteger(text)) {
        return *number;
    }
    throw UsageError(option + " " + quote(text) + " must be a whole number");
}

RenderRequest renderRequestOf(const RenderCommand& command) {
    RenderRequest request{.file = {.path = pathFromUtf8(command.output), .overwrite = command.overwrite},
                          .time = typedCount("--time", command.time.value_or("0")),
                          .azimuth = typedNumber("--azimuth", command.azimuth.value_or("0")),
                          .elevation = typedNumber("--elevation", command.elevation.value_or("0")),
                          .perspective = typedNumber("--perspective", command.perspective.value_or("0")),
                          .frames = typedCount("--frames", command.frames.value_or("1")),
                          .gamma = typedNumber("--gamma", command.gamma.value_or("1")),
                          .attenuation = typedNumber("--attenuation", command.attenuation.value_or("0")),
                          .nearest = command.nearest};
    if (command.size) {
        request.size = typedCount("--size", *command.size);
    }
    for (const std::string& channel :
         command.channels ? split(*command.channels, ',') : std::vector<std::string>()) {
        request.channels.push_back(typedCount("--channels", channel));
    }
    for (const std::string& range :
         command.contrast ? split(*command.contrast, ',') : std::vector<std::string>()) {
        const std::vector<std::string> ends = split(range, ':');
        if (ends.size() != 2) {
            throw UsageError("--contrast " + quote(*command.contrast) + " must be ranges such as 100:2000");
        }
        request.contrast.push_back({typedNumber("--contrast", ends[0]), typedNumber("--contrast", ends[1])});
    }
    return request;
}

}  // namespace

void execute(const RenderCommand& command) {
    RenderRequest request = renderRequestOf(command);
    const Registry registry = Registry::builtIn();
    const RequestedSteps steps(registry, command.steps);
    ComputeDevice device(command.compute);
    const std::shared_ptr<const Source> source = openInput(command.input);
    StepFiles files(openOptionsOf(command.input));
    ConsoleJob job;
    const Graph graph(registry, steps.pipelineFor(source, files), source, files.resolver(),
                      [&](const Inquiry& inquiry) {
                          Context& context = device.openContext(job);
                          return Evaluator(context, device.budgetFor(context)).answer(inquiry, job.control());
                      });
    request.file.inputs = files.paths();
    std::ranges::move(source->origin().files, std::back_inserter(request.file.inputs));
    checkRender(graph.result(), request);

    job.tell(noticesOf(*source, graph.sourceNotices()));
    job.tell(files.notices());
    job.tell(graph.notices());
    Context& context = device.openContext(job);
    job.tell(renderPictures(context, device.budgetFor(context), graph.result(), request, job.control()));
    job.finish();
}

}  // namespace voxkiln
