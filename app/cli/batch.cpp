#include "core/jobs/batch.h"

#include <algorithm>

#include "app/cli/commands.h"
#include "app/cli/compute_device.h"
#include "app/cli/remedies.h"
#include "app/cli/steps.h"
#include "core/base/files.h"
#include "core/base/text.h"
#include "core/jobs/batch_inputs.h"
#include "core/store/glob.h"

namespace voxkiln {
namespace {

void reportOutcome(const BatchOutcome& outcome, ConsoleJob& job) {
    const std::string input =
        quotePath(outcome.input) + (outcome.series > 0 ? ", series " + std::to_string(outcome.series) : "");
    if (outcome.status == BatchOutcome::Status::Failed) {
        const std::string words = inCommandLineWords(outcome.problem);
        job.tellNow(words.find(input) == std::string::npos ? input + ": " + words : words);
        return;
    }
    for (const std::string& notice : outcome.notices) {
        job.tellNow(join({input, notice}, ": "));
    }
    job.finish();
    printResult((outcome.status == BatchOutcome::Status::Done ? "written  " : "skipped  ") +
                pathToUtf8(outcome.output) + "\n");
}

}  // namespace

void execute(const BatchCommand& command) {
    if (command.paths.size() < 2 || isPattern(pathFromUtf8(command.paths.back()))) {
        throw UsageError("give the inputs, such as \"raw/*.tif\", and then a folder for the results");
    }
    const Registry registry = Registry::builtIn();
    const RequestedSteps steps(registry, command.steps);
    ComputeDevice device(command.compute);
    StepFiles files(openOptionsOf(command.input));
    const std::string format = lowercase(trim(command.format));
    BatchRequest request{.folder = pathFromUtf8(command.paths.back()),
                         .extension = format.empty() || format.starts_with('.') ? format : "." + format,
                         .open = openOptionsOf(command.input),
                         .everySeries = !command.input.series,
                         .alsoRead = steps.filesRead(),
                         .overwrite = command.overwrite,
                         .compress = command.compress,
                         .pipelineFor = [&](const std::shared_ptr<const Source>& source) {
                             return steps.pipelineFor(source, files);
                         }};
    std::vector<std::filesystem::path> patterns(command.paths.size() - 1);
    std::transform(command.paths.begin(), command.paths.end() - 1, patterns.begin(), pathFromUtf8);
    MatchedInputs matched = matchBatchInputs(patterns, request.folder, request.extension);
    request.inputs = std::move(matched.inputs);

    ConsoleJob job;
    if (const std::size_t count = matched.ownResults.size(); count > 0) {
        job.tellNow("Earlier results in the output folder are not taken as inputs: " +
                    quotePath(matched.ownResults.front()) +
                    (count > 1 ? " and " + std::to_string(count - 1) + " more." : "."));
    }
    std::size_t stacks = 0;
    std::size_t failed = 0;
    runBatch(steps.needDevice() ? &device.open(job) : nullptr, registry, request, job.control(),
             [&](std::size_t, const BatchOutcome& outcome) {
                 ++stacks;
                 failed += outcome.status == BatchOutcome::Status::Failed ? 1 : 0;
                 reportOutcome(outcome, job);
             });
    device.tellTally(job);
    job.finish();
    if (failed > 0) {
        throw FileError(std::to_string(failed) + " of " + std::to_string(stacks) + " inputs failed");
    }
}

}  // namespace voxkiln
