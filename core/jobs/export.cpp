#include "core/jobs/export.h"

#include <algorithm>
#include <set>

#include "core/base/files.h"
#include "core/base/platform.h"
#include "core/base/staged_file.h"
#include "core/base/text.h"
#include "core/formats/csv.h"
#include "core/formats/formats.h"
#include "core/formats/open.h"
#include "core/formats/zarr/zarr.h"
#include "core/jobs/copy.h"
#include "core/jobs/destination.h"
#include "core/jobs/job_key.h"
#include "core/jobs/job_manifest.h"
#include "core/jobs/provenance.h"
#include "core/jobs/zarr_export.h"
#include "core/pipeline/barriers.h"
#include "core/pipeline/progress.h"
#include "core/store/paths.h"

namespace voxkiln {
namespace {

namespace fs = std::filesystem;

/// A mask may shrink this much, so only a hopeless export is refused beforehand.
constexpr std::uint64_t kBestCompression = 1000;

Box boxOf(const Node& node, const ExportRequest& request) {
    return request.box.value_or(Box::of(node.info.shape));
}

void requireLabelsOfImage(const Node& node, const ExportRequest& request) {
    const Box box = boxOf(node, request);
    for (std::int64_t c = std::max<std::int64_t>(box.c.begin, 0); c < std::min(box.c.end, node.info.shape.c);
         ++c) {
        if (node.kind != ResultKind::Volume || !isDiscrete(node.info.content[c]) ||
            !isInteger(node.info.dtype)) {
            throw UsageError("only labels and masks go into an image's folder 'labels', and channel " +
                             std::to_string(c) + " of the result is neither");
        }
    }
    // OME-Zarr wants each axis as long as the image's, or else 1.
    const Shape image = openSource(request.path.parent_path().parent_path() / ".")->info().shape;
    const Index3 size = box.space.size();
    if ((box.t.size() != image.t && box.t.size() != 1) || std::ranges::any_of(kAxes, [&](Axis axis) {
            return size[axis] != image.space[axis] && size[axis] != 1;
        })) {
        throw UsageError("the labels have " + std::to_string(box.t.size()) + " x " + formatSize(size) +
                         " voxels (TZYX), and that image has " + std::to_string(image.t) + " x " +
                         formatSize(image.space) + "; export them as a store of their own");
    }
}

/// With all that can be told from the node.
ExportRequest completedRequest(const Node& node, ExportRequest request) {
    std::ranges::move(filesReadFor(node), std::back_inserter(request.inputs));
    if (writesStore(request)) {
        request.path = withoutTrailingSlash(request.path);
        if (const std::optional<int> version = imageAroundLabels(request.path)) {
            request.sharded = version == 3;
            requireLabelsOfImage(node, request);
        }
    }
    // The key may take long, so a mere check goes without it where it can.
    if (request.job.empty() && (request.part || isWorkFolder(workFolderOf(request.path)))) {
        request.job = jobKey(node, request);
    }
    return request;
}

void requireDivisible(const Node& node, const ExportRequest& request) {
    if (request.part->number < 1 || request.part->number > request.part->count) {
        throw UsageError("parts are numbered from 1 to their count");
    }
    if (!writesStore(request)) {
        throw UsageError("only OME-Zarr can be written in parts; end the name in .ome.zarr");
    }
    requireNoBarrier(node);
}

void checkCompletedRequest(const Node& node, const ExportRequest& request) {
    const Box box = boxOf(node, request);
    if (box.empty() || !Box::of(node.info.shape).contains(box)) {
        throw UsageError("the box " + formatBox(box.space) + " lies outside the result");
    }
    requireFittingName(node, request.path);
    if (request.part) {
        requireDivisible(node, request);
    }
    if (node.kind != ResultKind::Volume) {
        requireFreeName(request);
        return;
    }
    const VolumeInfo info = node.info.cropped(box);
    const Format& format = formatToWrite(request.path);
    if (format.requireFit != nullptr) {
        format.requireFit(info);
    }
    (writesStore(request) ? checkStoreDestination : requireFreeName)(request);
    const bool compressed = writesStore(request) || (request.compress && format.createCompressed != nullptr);
    requireFreeSpace(request.path, info.bytes() / (compressed ? kBestCompression : 1));
}

Report writeTable(Evaluator& evaluator, const Node& node, const ExportRequest& request, const fs::path& path,
                  const JobControl& control) {
    RandomAccessFile file(path, RandomAccessFile::Mode::Write);
    std::uint64_t end = 0;
    const auto append = [&](const Table& block) {
        const std::string text = (end == 0 ? csvHeader(block) : "") + csvRows(block);
        file.write(end, std::as_bytes(std::span(text)));
        end += text.size();
    };
    return evaluator.tabulate(node, boxOf(node, request), append, control);
}

Report writeVolume(Evaluator* evaluator, const Node& node, const ExportRequest& request, const fs::path& file,
                   const JobControl& control) {
    const Box box = boxOf(node, request);
    const Format& format = formatToWrite(request.path);
    const bool compresses = request.compress && format.createCompressed != nullptr;
    const std::unique_ptr<FileSink> sink =
        (compresses ? format.createCompressed : format.create)(file, node.info.cropped(box));
    sink->stopOn(control.stop);
    Report report;
    if (node.source) {
        copyVoxels(*node.source, box, *sink, control);
    } else {
        report = evaluator->run(node, box, *sink, control);
    }
    if (request.sharded) {
        report.notices.push_back("Only OME-Zarr has shards, and this is " + format.name + ".");
    }
    if (request.compress && !compresses) {
        report.notices.push_back("Voxkiln does not compress " + format.name + "; TIFF and OME-Zarr can be.");
    }
    for (std::string& notice : sink->finish(provenanceJson(request, report))) {
        report.notices.push_back(std::move(notice));
    }
    return report;
}

Report exportFile(Evaluator* evaluator, const Node& node, const ExportRequest& request,
                  const JobControl& control) {
    const StagedFile staged(request.path);
    Report report = node.kind != ResultKind::Volume
                        ? writeTable(*evaluator, node, request, staged.path(), control)
                        : writeVolume(evaluator, node, request, staged.path(), control);
    control.throwIfCancelled();
    requireFreeName(request);  // a long job leaves time for another file to take the name
    staged.commit();
    return report;
}

/// No result may replace a file that another is made from.
std::vector<ExportItem> withAllInputs(std::vector<ExportItem> items) {
    std::vector<fs::path> inputs;
    for (const ExportItem& item : items.size() > 1 ? items : std::vector<ExportItem>{}) {
        std::ranges::move(filesReadFor(*item.node), std::back_inserter(inputs));
    }
    for (ExportItem& item : items) {
        item.request.inputs.insert(item.request.inputs.end(), inputs.begin(), inputs.end());
    }
    return items;
}

void forgetShared(Evaluator* evaluator) {
    if (evaluator != nullptr) {
        evaluator->share({});
    }
}

}  // namespace

void requireFittingName(const Node& node, const fs::path& path) {
    if (node.kind == ResultKind::Volume && hasExtension(path, kModelExtension)) {
        throw UsageError(cannotWrite(path, "a model comes from a classify step with table=model").what());
    }
    if (node.kind == ResultKind::Volume) {
        formatToWrite(path);
    } else if (!hasExtension(path, extensionOfRows(node.kind))) {
        throw UsageError(cannotWrite(path, node.name + " gives a " + resultKindName(node.kind) +
                                               "; end the name in " + extensionOfRows(node.kind))
                             .what());
    }
}

bool discardsUnfinishedExport(const Node& node, const ExportRequest& request) {
    return writesStore(request) && JobManifest::holdsOtherJob(completedRequest(node, request));
}

void checkExport(const Node& node, const ExportRequest& request) {
    checkCompletedRequest(node, completedRequest(node, request));
    if (!writesStore(request)) {
        checkDestination(request);
    }
}

Report exportResult(Evaluator* evaluator, const Node& node, const ExportRequest& request,
                    const JobControl& control) {
    ExportRequest completed = completedRequest(node, request);
    checkCompletedRequest(node, completed);
    if (evaluator == nullptr && !node.source) {
        throw DeviceError(node.name + " needs an OpenCL device");
    }
    if (writesStore(completed) && completed.job.empty()) {
        completed.job = jobKey(node, completed);
    }
    try {
        return (writesStore(completed) ? zarr::exportStore : exportFile)(evaluator, node, completed, control);
    } catch (const FileError& error) {
        throw underFinalName(error, completed.path);
    }
}

Box correspondingBox(const Node& from, const Box& box, const Node& to) {
    Box result = Box::of(to.info.shape);
    result.t = to.info.shape.t == from.info.shape.t ? box.t : result.t;
    if (box.space != Box3::of(from.info.shape.space)) {
        result.space = mapBox(box.space, from.info.placement, to.info.placement, to.info.shape.space);
    }
    return result;
}

void checkExports(const std::vector<ExportItem>& items) {
    std::set<fs::path> names;
    for (const ExportItem& item : withAllInputs(items)) {
        const auto holdsIt = [&](const ExportItem& other) {
            return isInside(item.request.path, other.request.path);
        };
        if (!names.insert(trueNameOf(item.request.path)).second || std::ranges::any_of(items, holdsIt)) {
            throw UsageError("two results would be written to " + quotePath(item.request.path) +
                             "; give each its own name");
        }
        checkExport(*item.node, item.request);
    }
}

Report exportResults(Evaluator* evaluator, const std::vector<ExportItem>& items, const JobControl& control) {
    if (items.size() > 1) {
        checkExports(items);
    }
    std::vector<const Node*> whole;
    for (const ExportItem& item : items) {
        if (!item.request.part && boxOf(*item.node, item.request) == Box::of(item.node->info.shape)) {
            whole.push_back(item.node);
        }
    }
    // What is shared is usually most of the work.
    double done = items.size() > 1 ? 0.5 : 0;
    const double share = (1 - done) / static_cast<double>(items.size());
    Report all;
    try {
        all = evaluator != nullptr ? evaluator->share(whole, portionOf(control, 0, done)) : Report{};
        for (const ExportItem& item : withAllInputs(items)) {
            Report report =
                exportResult(evaluator, *item.node, item.request, portionOf(control, done, done + share));
            all.add(report);
            std::ranges::move(report.measured, std::back_inserter(all.measured));
            done += share;
        }
    } catch (...) {
        forgetShared(evaluator);
        throw;
    }
    forgetShared(evaluator);
    return all;
}

}  // namespace voxkiln
