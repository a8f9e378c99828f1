#include "core/io/batch.h"

#include <algorithm>
#include <set>

#include "core/base/files.h"
#include "core/io/batch_names.h"
#include "core/io/formats.h"
#include "core/io/job_key.h"
#include "core/io/paths.h"
#include "core/io/progress.h"
#include "core/io/provenance.h"
#include "core/io/step_files.h"
#include "core/io/zarr/zarr.h"

namespace voxkiln {
namespace {

namespace fs = std::filesystem;

fs::path trueNameOf(const fs::path& path) {
    std::error_code ignored;
    return withoutTrailingSlash(fs::weakly_canonical(fs::absolute(path, ignored), ignored));
}

class BatchRun {
public:
    BatchRun(Evaluator* evaluator, const Registry& registry, const BatchRequest& request)
        : evaluator_(evaluator), registry_(registry), request_(request), stems_(outputStems(request.inputs)) {
        if (!request.extension.empty()) {
            formatToWrite(pathFromUtf8("NAME" + request.extension));
        }
        if (isZarrStore(request.folder)) {
            throw cannotWrite(request.folder, "it is a Zarr store; name a plain folder for the results");
        }
        for (const fs::path& input : request.inputs) {
            if (isInside(request.folder, input)) {
                throw cannotWrite(request.folder, "it lies inside the input " + quotePath(input));
            }
            inputs_.insert(trueNameOf(input));
        }
        createFolders(request.folder);
    }

    BatchOutcome process(std::size_t index, const JobControl& control) {
        BatchOutcome outcome{request_.inputs[index]};
        outcome.output =
            outputOf(index, request_.extension.empty() ? keptExtension(outcome.input) : request_.extension);
        try {
            outcome.status = exportInput(index, outcome, control);
            outputs_.insert(trueNameOf(outcome.output));
        } catch (const Cancelled&) {
            throw;
        } catch (const std::bad_alloc&) {
            outcome.problem = "there is not enough RAM";
        } catch (const std::exception& error) {
            outcome.problem = error.what();
        }
        return outcome;
    }

private:
    fs::path outputOf(std::size_t index, const std::string& extension) const {
        return request_.folder / pathFromUtf8(stems_[index] + extension);
    }

    BatchOutcome::Status exportInput(std::size_t index, BatchOutcome& outcome, const JobControl& control) {
        const std::shared_ptr<const Source> source = openSource(outcome.input, request_.open);
        const Pipeline pipeline = request_.pipelineFor ? request_.pipelineFor(source) : request_.pipeline;
        const Graph graph(registry_, pipeline, source, files_.resolver());
        if (graph.result().kind == ResultKind::Table) {
            outcome.output = outputOf(index, ".csv");
        }
        ExportRequest request{.path = outcome.output,
                              .overwrite = request_.overwrite,
                              .pipelineJson = pipelineRecord(registry_, pipeline),
                              .inputs = files_.paths(),
                              .compress = request_.compress};
        request.job = jobKey(graph.result(), request);
        if (isResultOfJob(request.path, request.job)) {
            return BatchOutcome::Status::Skipped;
        }
        requireFreeName(request.path);
        for (const auto& notices : {source->notices(), files_.notices(), graph.notices(),
                                    exportResult(evaluator_, graph.result(), request, control).notices}) {
            outcome.notices.insert(outcome.notices.end(), notices.begin(), notices.end());
        }
        markResultOfJob(request.path, request.job);
        return BatchOutcome::Status::Done;
    }

    void requireFreeName(const fs::path& output) const {
        if (inputs_.contains(trueNameOf(output))) {
            throw cannotWrite(output, "it is an input, and inputs are never changed; choose another folder");
        }
        if (outputs_.contains(trueNameOf(output))) {
            throw cannotWrite(output, "it is the result of another input; rename one of them");
        }
        if (std::error_code ignored; !request_.overwrite && fs::exists(output, ignored)) {
            throw cannotWrite(output,
                              "it exists, but was not made from this input by these steps; choose another "
                              "folder, or use --overwrite");
        }
    }

    Evaluator* evaluator_;
    const Registry& registry_;
    const BatchRequest& request_;
    std::vector<std::string> stems_;
    std::set<fs::path> inputs_;
    std::set<fs::path> outputs_;
    StepFiles files_{request_.open.reach};
};

}  // namespace

std::vector<BatchOutcome> runBatch(
    Evaluator* evaluator, const Registry& registry, const BatchRequest& request, const JobControl& control,
    const std::function<void(std::size_t index, const BatchOutcome&)>& onOutcome) {
    BatchRun batch(evaluator, registry, request);
    const double share = 1 / static_cast<double>(std::max<std::size_t>(request.inputs.size(), 1));
    std::vector<BatchOutcome> outcomes;
    for (std::size_t index = 0; index < request.inputs.size(); ++index) {
        control.throwIfCancelled();
        const double begin = share * static_cast<double>(index);
        outcomes.push_back(batch.process(index, portionOf(control, begin, begin + share)));
        if (outcomes.back().status == BatchOutcome::Status::Failed) {
            control.throwIfCancelled();  // the failure may be a part of stopping
        }
        if (onOutcome) {
            onOutcome(index, outcomes.back());
        }
    }
    return outcomes;
}

}  // namespace voxkiln
