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

std::string extensionFrom(std::string_view typed) {
    const std::string format = lowercase(trim(typed));
    return format.empty() || format.starts_with('.') ? format : "." + format;
}

BatchExtra parseExtra(const std::string& typed) {
    const std::vector<std::string> parts = split(typed, '=');
    if (parts.size() != 2 || parts[0].empty() || parts[1].empty()) {
        throw UsageError("--also " + quote(typed) + " must be STEP_ID=EXTENSION, such as step1=.ome.tif");
    }
    return {parts[0], extensionFrom(parts[1])};
}

void reportOutput(const std::filesystem::path& output, BatchOutcome::Status status) {
    printResult((status == BatchOutcome::Status::Done ? "written  " : "skipped  ") + pathToUtf8(output) +
                "\n");
}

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
    reportOutput(outcome.output, outcome.status);
    for (const auto& [output, status] : outcome.extras) {
        reportOutput(output, status);
    }
}

}  // namespace

void execute(const BatchCommand& command) {
    if (command.paths.size() < 2 || (command.paths.back().find_first_of("*?") != std::string::npos &&
                                     isPattern(pathFromUtf8(command.paths.back())))) {
        throw UsageError("give the inputs, such as \"raw/*.tif\", and then a folder for the results");
    }
    const Registry registry = Registry::builtIn();
    const RequestedSteps steps(registry, command.steps);
    ComputeDevice device(command.compute);
    StepFiles files(openOptionsOf(command.input));
    BatchRequest request{.folder = pathFromUtf8(command.paths.back()),
                         .extension = extensionFrom(command.format),
                         .open = openOptionsOf(command.input),
                         .everySeries = !command.input.series,
                         .alsoRead = steps.filesRead(),
                         .overwrite = command.overwrite,
                         .compress = command.compress,
                         .sharded = command.sharded,
                         .pipelineFor = [&](const std::shared_ptr<const Source>& source) {
                             return steps.pipelineFor(source, files);
                         }};
    std::ranges::transform(command.also, std::back_inserter(request.extras), parseExtra);
    if (command.table) {
        request.table = pathFromUtf8(*command.table);
    }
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
    const std::size_t joined = runBatch(steps.needDevice() ? &device.open(job) : nullptr, registry, request,
                                        job.control(), [&](std::size_t, const BatchOutcome& outcome) {
                                            ++stacks;
                                            failed += outcome.status == BatchOutcome::Status::Failed ? 1 : 0;
                                            reportOutcome(outcome, job);
                                        });
    device.tellTally(job);
    job.finish();
    std::string aboutTable;
    if (request.table) {
        aboutTable = joined > 0 ? "; their rows are missing from " + quotePath(*request.table)
                                : ", so " + quotePath(*request.table) + " was not written";
        if (joined > 0) {
            reportOutput(*request.table, BatchOutcome::Status::Done);
        }
    }
    if (failed > 0) {
        throw FileError(std::to_string(failed) + " of " + std::to_string(stacks) + " inputs failed" +
                        aboutTable);
    }
}

}  // namespace voxkiln
