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
#include "core/jobs/batch_table.h"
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

void requireExtensionOf(const BatchExtra& extra) {
    std::vector<std::string> known{".csv"};
    for (const FileFormat& format : writableFormats()) {
        known.insert(known.end(), format.extensions.begin(), format.extensions.end());
    }
    if (std::ranges::count(known, extra.extension) == 0) {
        throw UsageError("the results of " + quote(extra.step) +
                         " are named after the inputs, so give only an extension: one of " +
                         join(known, ", "));
    }
}

class BatchRun {
public:
    BatchRun(Evaluator* evaluator, const Registry& registry, const BatchRequest& request)
        : evaluator_(evaluator), registry_(registry), request_(request), stems_(outputStems(request.inputs)) {
        if (!request.extension.empty() && request.extension != ".csv") {
            formatToWrite(pathFromUtf8("NAME" + request.extension));
        }
        std::ranges::for_each(request.extras, requireExtensionOf);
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
        if (request.table) {
            for (const std::string& stem : stems_) {
                requireOtherThanTable(request.folder / pathFromUtf8(stem + ".csv"));
            }
            table_.emplace(*request.table, request);
        }
    }

    std::size_t writeTable(const JobControl& control) const { return table_ ? table_->write(control) : 0; }

    /// Nothing for a tile that an earlier series has been joined with.
    std::optional<BatchOutcome> process(std::size_t index, int series, SeriesOfInput& input,
                                        const JobControl& control) {
        BatchOutcome outcome{.input = request_.inputs[index],
                             .series = series,
                             .seriesName = series < std::ssize(input.names) ? input.names[series] : ""};
        const std::string stem =
            series > 0 && request_.everySeries ? stemOfSeries(index, series) : stems_[index];
        const auto outputAs = [&](const std::string& extension) {
            return request_.folder / pathFromUtf8(stem + extension);
        };
        outcome.output =
            outputAs(request_.extension.empty() ? keptExtension(outcome.input) : request_.extension);
        // What the request itself has wrong would fail every input, so it ends the batch.
        bool blamesRequest = false;
        try {
            const std::shared_ptr<const Source> source = input.open(request_, outcome.input, series);
            if (const auto joined = input.joinedTiles.find(outcome.seriesName);
                joined != input.joinedTiles.end() && joined->second == source->info().shape) {
                return {};
            }
            const Pipeline pipeline = request_.pipelineFor ? request_.pipelineFor(source) : request_.pipeline;
            const Graph graph(
                registry_, pipeline, source, files_.resolver(),
                evaluator_ != nullptr ? evaluator_->finder(portionOf(control, 0, 0)) : Finder());
            for (const NodePointer& tile : graph.tiles()) {
                input.joinedTiles[tile->id] = tile->info.shape;
            }
            if (graph.result().kind != ResultKind::Volume) {
                outcome.output = outputAs(extensionOfRows(graph.result().kind));
            }
            blamesRequest = true;
            const std::vector<ExportItem> extras = extrasOf(pipeline, graph, stem);
            requireTableFrom(graph.result(), outcome.output);
            blamesRequest = false;
            exportGraph(index, pipeline, graph, extras, outcome, control);
            if (table_) {
                table_->add(outcome);
            }
            noteMembers(*source, outcome);
        } catch (const Cancelled&) {
            throw;
        } catch (const std::bad_alloc&) {
            outcome.problem = {"there is not enough RAM"};
        } catch (const std::exception& error) {
            if (blamesRequest) {
                throw;
            }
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

    void requireOtherThanTable(const fs::path& output) const {
        if (request_.table &&
            lowercase(pathToUtf8(trueNameOf(output))) == lowercase(pathToUtf8(trueNameOf(*request_.table)))) {
            throw UsageError(
                cannotWrite(*request_.table, "the result of one input has that name; choose another").what());
        }
    }

    void requireTableFrom(const Node& result, const fs::path& output) const {
        if (!table_) {
            return;
        }
        if (result.kind == ResultKind::Volume) {
            throw UsageError(
                "the steps give a stack, so there are no tables to join; end them with a step such as "
                "measure, spots or statistics");
        }
        requireOtherThanTable(output);
        table_->requireApartFrom(files_.paths());
        table_->requireApartFrom(filesReadFor(result));
    }

    ExportItem itemFor(const Node& node, const Pipeline& pipeline, const fs::path& path) const {
        requireFittingName(node, path);
        return {&node,
                {.path = path,
                 .overwrite = request_.overwrite,
                 .pipelineJson = pipelineRecord(registry_, pipeline, path),
                 .inputs = files_.paths(),
                 .compress = request_.compress,
                 .sharded = request_.sharded}};
    }

    std::vector<ExportItem> extrasOf(const Pipeline& pipeline, const Graph& graph,
                                     const std::string& stem) const {
        std::vector<ExportItem> items;
        for (const BatchExtra& extra : request_.extras) {
            const std::size_t step = graph.indexOf(extra.step);
            const fs::path path = request_.folder / pathFromUtf8(stem + "-" + extra.step + extra.extension);
            requireOtherThanTable(path);
            items.push_back(itemFor(graph.step(step), pipeline.upTo(step), path));
        }
        return items;
    }

    static bool isFinished(const ExportItem& item, const JobControl& control) {
        const ExportRequest& request = item.request;
        // Checking every checksum takes time, so it is done only where the answer could be acted on.
        const bool hasChecksums = request.compress || isZarrStore(request.path);
        return isResultOfJob(request.path, request.job) &&
               (!request.overwrite || !hasChecksums || item.node->kind != ResultKind::Volume ||
                canBeRead(request.path, control));
    }

    /// `items` are the extras.
    void exportGraph(std::size_t index, const Pipeline& pipeline, const Graph& graph,
                     std::vector<ExportItem> items, BatchOutcome& outcome, const JobControl& control) {
        items.push_back(itemFor(graph.result(), pipeline, outcome.output));
        std::vector<const Node*> results;
        std::vector<ExportItem> missing;
        std::vector<std::pair<fs::path, BatchOutcome::Status>> statuses;
        for (ExportItem& item : items) {
            results.push_back(item.node);
            item.request.job = jobKey(*item.node, item.request);
            const bool isSkipped = isFinished(item, control);
            statuses.emplace_back(item.request.path,
                                  isSkipped ? BatchOutcome::Status::Skipped : BatchOutcome::Status::Done);
            if (!isSkipped) {
                requireHarmless(index, item.request.path, pipeline, control);
                missing.push_back(item);
            }
        }
        if (!missing.empty()) {
            const Report report =
                missing.size() > 1 ? exportResults(evaluator_, missing, control)
                                   : exportResult(evaluator_, *missing[0].node, missing[0].request, control);
            for (const auto& notices :
                 {graph.sourceNotices(), files_.notices(), graph.noticesWith(results), report.notices}) {
                outcome.notices.insert(outcome.notices.end(), notices.begin(), notices.end());
            }
        }
        for (const ExportItem& item : missing) {
            markResultOfJob(item.request.path, item.request.job);
        }
        for (const ExportItem& item : items) {
            outputs_.insert(trueNameOf(item.request.path));
        }
        outcome.status = statuses.back().second;
        outcome.extras.assign(statuses.begin(), statuses.end() - 1);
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
    std::optional<BatchTable> table_;
    StepFiles files_{request_.open};
};

}  // namespace

std::size_t runBatch(Evaluator* evaluator, const Registry& registry, const BatchRequest& request,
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
            const std::optional<BatchOutcome> outcome =
                batch.process(index, series, wanted, portionOf(control, begin, begin + share));
            if (outcome && outcome->status == BatchOutcome::Status::Failed) {
                control.throwIfCancelled();  // the failure may be a part of stopping
            }
            if (outcome) {
                onOutcome(index, *outcome);
            }
            begin += share;
        }
    }
    return batch.writeTable(control);
}

}  // namespace voxkiln
