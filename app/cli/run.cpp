#include "app/cli/commands.h"
#include "app/cli/compute_device.h"
#include "app/cli/remedies.h"
#include "app/cli/steps.h"
#include "core/base/files.h"
#include "core/base/path_forms.h"
#include "core/base/text.h"
#include "core/formats/open.h"
#include "core/jobs/destination.h"
#include "core/jobs/job_manifest.h"
#include "core/jobs/provenance.h"
#include "core/pipeline/pipeline_json.h"
#include "core/store/paths.h"
#include "core/volume/blank_source.h"

namespace voxkiln {
namespace {

namespace fs = std::filesystem;

Part parsePart(const std::string& typed) {
    const std::vector<std::string> numbers = split(typed, '/');
    const Part part{parseInteger(numbers.front()).value_or(0), parseInteger(numbers.back()).value_or(0)};
    if (numbers.size() != 2 || part.number < 1 || part.number > part.count) {
        throw UsageError("--part " + quote(typed) + " must be K/N with K from 1 to N, such as 3/8");
    }
    return part;
}

/// Checked before the job, so that a long run does not fail at its very end.
void checkPipelineDestination(const fs::path& path, ExportRequest request) {
    if (path.empty()) {
        throw UsageError("--save-pipeline needs the name of a file");
    }
    if (trueNameOf(path) == trueNameOf(request.path)) {
        throw UsageError("--save-pipeline names the output file; choose another name");
    }
    request.path = path;
    checkDestination(request);
}

ExportRequest exportRequestOf(const RunCommand& command, const Graph& graph, const StepFiles& files) {
    ExportRequest request{.path = pathFromUtf8(command.output),
                          .overwrite = command.overwrite,
                          .inputs = files.paths(),
                          .compress = command.compress,
                          .sharded = command.sharded};
    std::ranges::move(graph.source().source->origin().files, std::back_inserter(request.inputs));
    if (command.crop) {
        request.box = Box::of(graph.result().info.shape);
        request.box->space = parseBox(*command.crop, graph.result().info.shape.space);
    }
    if (command.part) {
        request.part = parsePart(*command.part);
    }
    return request;
}

/// For --also STEP_ID=FILE, in the manner of the main result.
ExportItem furtherResult(const std::string& typed, const ExportItem& main, const Registry& registry,
                         const Pipeline& pipeline, const Graph& graph) {
    const std::size_t sign = typed.find('=');
    if (sign == std::string::npos || sign + 1 == typed.size()) {
        throw UsageError("--also " + quote(typed) + " must be STEP_ID=FILE, such as step2=labels.tif");
    }
    const std::size_t index = graph.indexOf(std::string(trim(typed.substr(0, sign))));
    ExportItem item{&graph.step(index), main.request};
    item.request.path = pathFromUtf8(typed.substr(sign + 1));
    item.request.pipelineJson = pipelineRecord(registry, pipeline.upTo(index), item.request.path);
    if (main.request.box) {
        item.request.box = correspondingBox(*main.node, *main.request.box, *item.node);
    }
    return item;
}

void runPipeline(const RunCommand& command, const Registry& registry, const RequestedSteps& steps,
                 const std::shared_ptr<const Source>& source) {
    ComputeDevice device(command.compute);
    StepFiles files(openOptionsOf(command.input));
    const Pipeline pipeline = steps.pipelineFor(source, files);
    ConsoleJob job;
    const Graph graph(registry, pipeline, source, files.resolver(), [&](const Inquiry& inquiry) {
        // Matching may take long, and the full check needs its result.
        if (const ExportRequest early{.path = pathFromUtf8(command.output), .overwrite = command.overwrite};
            !writesStore(early)) {
            checkDestination(early);
        }
        return device.open(job).answer(inquiry, job.control());
    });
    const Node& result = graph.result();
    ExportRequest request = exportRequestOf(command, graph, files);
    request.pipelineJson = pipelineRecord(registry, pipeline, request.path);
    std::vector<ExportItem> items{{&result, request}};
    for (const std::string& typed : command.also) {
        items.push_back(furtherResult(typed, items.front(), registry, pipeline, graph));
    }
    checkExports(items);
    std::vector<const Node*> results;
    bool computes = false;
    for (const ExportItem& item : items) {
        results.push_back(item.node);
        computes = computes || !item.node->source;
        if (command.savePipeline) {
            checkPipelineDestination(pathFromUtf8(*command.savePipeline), item.request);
        }
    }

    job.tell(noticesOf(*source, graph.sourceNotices()));
    job.tell(files.notices());
    job.tell(graph.noticesWith(results));
    try {
        job.tell(exportResults(computes ? &device.open(job) : nullptr, items, job.control()).notices);
    } catch (const Cancelled&) {
        if (const fs::path kept = workFolderOf(request.path); isWorkFolder(kept)) {
            job.tellNow("The finished chunks are kept in " + quotePath(kept) + "; the same command resumes.");
        }
        throw;
    }
    if (command.savePipeline) {
        savePipeline(registry, pipeline, pathFromUtf8(*command.savePipeline));
    }
    device.tellTally(job);
    job.finish();
}

}  // namespace

void execute(const RunCommand& command) {
    const Registry registry = Registry::builtIn();
    const RequestedSteps steps(registry, command.steps);
    runPipeline(command, registry, steps, openInput(command.input));
}

void execute(const GenerateCommand& command) {
    const Registry registry = Registry::builtIn();
    const std::string generator = parseStep(registry, command.generator).operation;
    if (!registry.get(generator).isGenerator) {
        throw UsageError(generator + " needs an input; use it as a --step of `voxkiln run`");
    }
    StepOptions options = command.steps;
    options.steps.insert(options.steps.begin(), command.generator);
    runPipeline(command, registry, RequestedSteps(registry, options), std::make_shared<BlankSource>());
}

}  // namespace voxkiln
