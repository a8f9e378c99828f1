#include "core/io/batch.h"

#include <algorithm>

#include "app/cli/commands.h"
#include "app/cli/compute_device.h"
#include "app/cli/steps.h"
#include "core/base/files.h"
#include "core/base/text.h"
#include "core/io/glob.h"

namespace voxkiln {
namespace {

std::vector<std::filesystem::path> inputsMatching(std::span<const std::string> patterns) {
    std::vector<std::filesystem::path> inputs;
    for (const std::string& pattern : patterns) {
        const std::filesystem::path path = pathFromUtf8(pattern);
        const std::vector<std::filesystem::path> matches =
            isPattern(path) ? expandGlob(path) : std::vector{path};
        if (matches.empty()) {
            throw FileError("no file matches " + quote(pattern));
        }
        inputs.insert(inputs.end(), matches.begin(), matches.end());
    }
    return inputs;
}

void reportOutcome(const BatchOutcome& outcome, ConsoleJob& job) {
    const std::string input = quotePath(outcome.input);
    if (outcome.status == BatchOutcome::Status::Failed) {
        job.tellNow(outcome.problem.find(input) == std::string::npos ? input + ": " + outcome.problem
                                                                     : outcome.problem);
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
    StepFiles files(openOptionsOf(command.input).reach);
    const std::string format = lowercase(trim(command.format));
    const BatchRequest request{
        .inputs = inputsMatching(std::span(command.paths).first(command.paths.size() - 1)),
        .folder = pathFromUtf8(command.paths.back()),
        .extension = format.empty() || format.starts_with('.') ? format : "." + format,
        .open = openOptionsOf(command.input),
        .overwrite = command.overwrite,
        .compress = command.compress,
        .pipelineFor = [&](const std::shared_ptr<const Source>& source) {
            return steps.pipelineFor(source, files);
        }};

    ConsoleJob job;
    const std::vector<BatchOutcome> outcomes =
        runBatch(steps.needDevice() ? &device.open(job) : nullptr, registry, request, job.control(),
                 [&](std::size_t, const BatchOutcome& outcome) { reportOutcome(outcome, job); });
    device.tellTally(job);
    job.finish();
    if (const auto failed =
            std::ranges::count(outcomes, BatchOutcome::Status::Failed, &BatchOutcome::status)) {
        throw FileError(std::to_string(failed) + " of " + std::to_string(outcomes.size()) + " inputs failed");
    }
}

}  // namespace voxkiln
