#include "core/jobs/batch.h"

#include <algorithm>
#include <map>
#include <set>
#include <utility>

#include "core/base/files.h"
#include "core/base/text.h"
#include "core/formats/formats.h"
#include "core/formats/tiff/tiff.h"
#include "core/formats/zarr/zarr.h"
#include "core/jobs/batch_inputs.h"
#include "core/jobs/batch_names.h"
#include "core/jobs/copy.h"
#include "core/jobs/job_key.h"
#include "core/jobs/job_manifest.h"
#include "core/jobs/provenance.h"
#include "core/jobs/step_files.h"
#include "core/pipeline/progress.h"
#include "core/store/paths.h"

namespace voxkiln {
namespace {

namespace fs = std::filesystem;

bool canBeRead(const fs::path& stack, const JobControl& control) {
    struct Nowhere final : Sink {
        void write(Frame /*frame*/, const Box3& /*box*/, std::span<const std::byte> /*voxels*/) override {}
    } nowhere;
    try {
        const std::shared_ptr<const Source> source = openSource(stack);
        copyVoxels(*source, Box::of(source->info().shape), nowhere, {control.stop});
        return true;
    } catch (const FileError&) {
        return false;
    }
}

class BatchRun {
public:
    BatchRun(Evaluator* evaluator, const Registry& registry, const BatchRequest& request)
        : evaluator_(evaluator), registry_(registry), request_(request), stems_(outputStems(request.inputs)) {
        if (!request.extension.empty() && request.extension != ".csv") {
            formatToWrite(pathFromUtf8("NAME" + request.extension));
        }
        if (isZarrStore(request.folder)) {
            throw cannotWrite(request.folder, "it is a Zarr store; name a plain folder for the results");
        }
        const fs::path folder = trueNameOf(request.folder);
        for (std::size_t index = 0; index < request.inputs.size(); ++index) {
            const fs::path& input = request.inputs[index];
            if (isInside(request.folder, input)) {
                throw cannotWrite(request.folder, "it lies inside the input " + quotePath(input));
            }
            const fs::path& name = *inputs_.insert(trueNameOf(input)).first;
            folderAsInput_ = name == folder ? std::optional(index) : folderAsInput_;
            takenStems_.insert(lowercase(stems_[index]));
        }
        createFolders(request.folder);
    }

    /// `source` is null unless that series is open already.
    BatchOutcome process(std::size_t index, int series, std::shared_ptr<const Source> source,
                         const JobControl& control) {
        BatchOutcome outcome{.input = request_.inputs[index], .series = series};
        const std::string stem =
            series > 0 && request_.everySeries ? stemOfSeries(index, series) : stems_[index];
        const auto outputAs = [&](const std::string& extension) {
            return request_.folder / pathFromUtf8(stem + extension);
        };
        outcome.output =
            outputAs(request_.extension.empty() ? keptExtension(outcome.input) : request_.extension);
        try {
            source = source ? source : openSource(outcome.input, request_.optionsFor(series));
            const Pipeline pipeline = request_.pipelineFor ? request_.pipelineFor(source) : request_.pipeline;
            const Graph graph(registry_, pipeline, source, files_.resolver());
            if (graph.result().kind != ResultKind::Volume) {
                outcome.output = outputAs(".csv");
            }
            outcome.status = exportGraph(index, pipeline, graph, outcome, control);
            outputs_.insert(trueNameOf(outcome.output));
            noteMembers(*source, outcome);
        } catch (const Cancelled&) {
            throw;
        } catch (const std::bad_alloc&) {
            outcome.problem = {"there is not enough RAM"};
        } catch (const std::exception& error) {
            outcome.problem = Problem::of(error);
        }
        return outcome;
    }

    /// Each file of a set, such as an OME-TIFF in several files, opens the whole set. That is done only once.
    std::optional<BatchOutcome> outcomeAsMember(std::size_t index, const Source& source) const {
        const fs::path& input = request_.inputs[index];
        const auto found = members_.find(trueNameOf(input));
        if (found == members_.end() || found->second.shape != source.info().shape ||
            found->second.seriesCount != source.origin().seriesNames.size()) {
            return std::nullopt;
        }
        return BatchOutcome{
            .input = input,
            .output = found->second.output,
            .status = BatchOutcome::Status::Skipped,
            .notices = {"It is a part of the same stack as " + quotePath(found->second.input) + "."}};
    }

private:
    struct DoneSet {
        fs::path input;
        fs::path output;
        Shape shape;
        std::size_t seriesCount = 0;
    };

    void noteMembers(const Source& source, const BatchOutcome& outcome) {
        const Origin origin = source.origin();
        if (outcome.input != lastSet_.input) {
            lastSet_ = {outcome.input, outcome.output, source.info().shape, origin.seriesNames.size()};
        }
        for (const fs::path& file : origin.files) {
            if (file != outcome.input && hasTiffExtension(outcome.input)) {
                members_.emplace(trueNameOf(file), lastSet_);
            }
        }
    }

    std::string stemOfSeries(std::size_t index, int series) const {
        const std::string plain = stems_[index] + "_series" + std::to_string(series);
        std::string stem = plain;
        for (int number = 2; takenStems_.contains(lowercase(stem)); ++number) {
            stem = plain + "_" + std::to_string(number);
        }
        return stem;
    }

    BatchOutcome::Status exportGraph(std::size_t index, const Pipeline& pipeline, const Graph& graph,
                                     BatchOutcome& outcome, const JobControl& control) {
        ExportRequest request{.path = outcome.output,
                              .overwrite = request_.overwrite,
                              .pipelineJson = pipelineRecord(registry_, pipeline, outcome.output),
                              .inputs = files_.paths(),
                              .compress = request_.compress};
        requireFittingName(graph.result(), request.path);
        request.job = jobKey(graph.result(), request);
        // Checking every checksum takes time, so it is done only where the answer could be acted on.
        const bool hasChecksums = request.compress || isZarrStore(request.path);
        if (isResultOfJob(request.path, request.job) &&
            (!request.overwrite || !hasChecksums || graph.result().kind != ResultKind::Volume ||
             canBeRead(request.path, control))) {
            return BatchOutcome::Status::Skipped;
        }
        requireHarmless(index, request.path, pipeline, control);
        for (const auto& notices : {graph.source().source->notices(), files_.notices(), graph.notices(),
                                    exportResult(evaluator_, graph.result(), request, control).notices}) {
            outcome.notices.insert(outcome.notices.end(), notices.begin(), notices.end());
        }
        markResultOfJob(request.path, request.job);
        return BatchOutcome::Status::Done;
    }

    void requireHarmless(std::size_t index, const fs::path& output, const Pipeline& pipeline,
                         const JobControl& control) {
        const auto requireUnread = [&](const fs::path& path) {
            if (std::error_code ignored; !fs::exists(path, ignored)) {
                return;
            }
            // Finding out means opening every input, so it waits until something would be replaced.
            if (!filesRead_) {
                filesRead_.emplace(registry_, request_, pipeline, control);
            }
            if (filesRead_->mayInclude(path)) {
                throw cannotWrite(path,
                                  "it is an input or belongs to one, and inputs are never changed; choose "
                                  "another folder");
            }
        };
        if (inputs_.contains(trueNameOf(output))) {
            throw cannotWrite(output, "it is an input, and inputs are never changed; choose another folder");
        }
        if (outputs_.contains(trueNameOf(output))) {
            throw cannotWrite(output, "it is the result of another input; rename one of them");
        }
        requireUnread(output);
        requireUnread(workFolderOf(output));
        if (folderAsInput_.value_or(index) != index && hasTiffExtension(output)) {
            throw cannotWrite(output, "it would count as a plane of the input " + quotePath(request_.folder) +
                                          "; choose another folder");
        }
        if (std::error_code ignored; !request_.overwrite && fs::exists(output, ignored)) {
            const std::string cause = isResultOfAnyJob(output)
                                          ? "it was made from another input or by other steps"
                                          : "it exists, and is no batch's result or has lost a part";
            throw FileError(cannotWrite(output, cause).what(), Remedy::Overwrite, "choose another folder");
        }
    }

    Evaluator* evaluator_;
    const Registry& registry_;
    const BatchRequest& request_;
    std::vector<std::string> stems_;
    std::set<std::string> takenStems_;
    std::set<fs::path> inputs_;
    std::set<fs::path> outputs_;
    std::map<fs::path, DoneSet> members_;
    DoneSet lastSet_;
    std::optional<std::size_t> folderAsInput_;
    std::optional<FilesReadByBatch> filesRead_;
    StepFiles files_{request_.open};
};

}  // namespace

void runBatch(Evaluator* evaluator, const Registry& registry, const BatchRequest& request,
              const JobControl& control,
              const std::function<void(std::size_t input, const BatchOutcome&)>& onOutcome) {
    BatchRun batch(evaluator, registry, request);
    const auto inputs = static_cast<double>(request.inputs.size());
    for (std::size_t index = 0; index < request.inputs.size(); ++index) {
        SeriesOfInput wanted = seriesToDo(request, request.inputs[index]);
        if (const auto outcome = wanted.first ? batch.outcomeAsMember(index, *wanted.first) : std::nullopt) {
            onOutcome(index, *outcome);
            continue;
        }
        const double share = 1 / inputs / (wanted.end - wanted.begin);
        double begin = static_cast<double>(index) / inputs;
        for (int series = wanted.begin; series < wanted.end; ++series) {
            control.throwIfCancelled();
            const BatchOutcome outcome = batch.process(index, series, std::exchange(wanted.first, nullptr),
                                                       portionOf(control, begin, begin + share));
            if (outcome.status == BatchOutcome::Status::Failed) {
                control.throwIfCancelled();  // the failure may be a part of stopping
            }
            onOutcome(index, outcome);
            begin += share;
        }
    }
}

}  // namespace voxkiln
