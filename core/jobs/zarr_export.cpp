#include "core/jobs/zarr_export.h"

#include <algorithm>

#include "core/formats/zarr/description.h"
#include "core/formats/zarr/pyramid.h"
#include "core/formats/zarr/shards.h"
#include "core/formats/zarr/sink.h"
#include "core/formats/zarr/zarr.h"
#include "core/jobs/copy.h"
#include "core/jobs/destination.h"
#include "core/jobs/job_key.h"
#include "core/jobs/job_manifest.h"
#include "core/jobs/provenance.h"
#include "core/pipeline/progress.h"

namespace voxkiln::zarr {
namespace {

/// Of the progress bar; the coarser levels take the rest.
constexpr double kFinestShare = 0.9;

Box shiftedBy(Box box, const Box& origin) {
    const auto shift = [](Range& range, const Range& by) {
        range = {range.begin + by.begin, range.end + by.begin};
    };
    shift(box.t, origin.t);
    shift(box.c, origin.c);
    for (const Axis axis : kAxes) {
        shift(box.space[axis], origin.space[axis]);
    }
    return box;
}

/// Puts what is written at `place` in another sink.
class ShiftedSink final : public Sink {
public:
    ShiftedSink(Sink& whole, const Box& place) : whole_(whole), place_(place) {}

    void write(Frame frame, const Box3& box, std::span<const std::byte> voxels) override {
        const Box shifted = shiftedBy(Box::in(frame, box), place_);
        whole_.write(shifted.frame(0), shifted.space, voxels);
    }

private:
    Sink& whole_;
    Box place_;
};

class StoreExport {
public:
    StoreExport(Evaluator* evaluator, const Node& node, const ExportRequest& request,
                const JobControl& control)
        : evaluator_(evaluator),
          node_(node),
          request_(request),
          control_(control),
          box_(request.box.value_or(Box::of(node.info.shape))),
          manifest_(request, control),
          sink_(manifest_.result(), node.info.cropped(box_), request.compress, request.sharded),
          chunking_(sink_.finest().chunking) {
        report_.notices = manifest_.notices();
    }

    Report run() {
        if (!isCompleted()) {
            writeShare();
            // Of two parts that end together at least one sees all chunks, because each looks after it has
            // written.
            if (request_.part && !sink_.finest().isWhole()) {
                report_.notices.push_back(nameOfPart() + " is done. The store appears once all parts are.");
                return report_;
            }
        }
        manifest_.waitUntilAlone();
        if (isCompleted()) {
            report_.notices.push_back(nameOfPart() + " is done, and the store is complete already.");
        } else {
            complete();
        }
        manifest_.remove();
        return report_;
    }

private:
    std::string nameOfPart() const {
        return "Part " + std::to_string(request_.part->number) + "/" + std::to_string(request_.part->count);
    }

    bool isCompleted() const { return request_.part && isResultOfJob(request_.path, request_.job); }

    std::vector<bool> chunksToCompute() {
        const Part part = request_.part.value_or(Part{});
        const std::int64_t count = chunking_.count();
        const auto firstOf = [&](std::int64_t index) {
            return count / part.count * index + std::min(index, count % part.count);
        };
        std::vector<bool> wanted(count);
        std::int64_t kept = 0;
        for (std::int64_t number = firstOf(part.number - 1); number < firstOf(part.number); ++number) {
            control_.throwIfCancelled();
            wanted[number] = !sink_.finest().has(number);
            kept += wanted[number] ? 0 : 1;
        }
        if (kept > 0) {
            report_.notices.push_back("An earlier run had written " + std::to_string(kept) + " of " +
                                      std::to_string(firstOf(part.number) - firstOf(part.number - 1)) +
                                      " chunks, which were kept.");
        }
        return wanted;
    }

    void writeShare() {
        // Steps run a frame at a time, so that what they measured of it is recorded before the next.
        const std::vector<Box> boxes = chunking_.merged(chunksToCompute(), node_.source != nullptr);
        double total = 0;
        for (const Box& box : boxes) {
            total += static_cast<double>(box.shape().voxels());
        }
        double done = 0;
        for (const Box& box : boxes) {
            const double share = kFinestShare * static_cast<double>(box.shape().voxels()) / total;
            const JobControl control = portionOf(control_, done, done + share);
            ShiftedSink sink(sink_, box);
            if (node_.source) {
                copyVoxels(*node_.source, shiftedBy(box, box_), sink, control);
            } else {
                const Report report = evaluator_->run(node_, shiftedBy(box, box_), sink, control);
                manifest_.record(report);
                report_.tiles += report.tiles;
                report_.stepsComputed += report.stepsComputed;
            }
            done += share;
        }
        sink_.flush();
    }

    void complete() {
        manifest_.addRecorded(report_);
        sink_.complete(provenanceJson(request_, report_), portionOf(control_, kFinestShare, 1));
        if (control_.onProgress) {
            control_.onProgress({"Writing", 1});
        }
        control_.throwIfCancelled();
        checkStoreDestination(request_);  // a long job leaves time for something else to take the name
        manifest_.moveResultIntoPlace();
        if (imageAroundLabels(request_.path)) {
            listLabels(request_.path);
        }
    }

    Evaluator* evaluator_;
    const Node& node_;
    const ExportRequest& request_;
    const JobControl& control_;
    Box box_;
    JobManifest manifest_;
    StoreSink sink_;
    const Chunking& chunking_;
    Report report_;
};

}  // namespace

Report exportStore(Evaluator* evaluator, const Node& node, const ExportRequest& request,
                   const JobControl& control) {
    if (imageAroundLabels(request.path)) {
        createFolders(request.path.parent_path());
    }
    return StoreExport(evaluator, node, request, control).run();
}

bool isWholeExport(const std::filesystem::path& folder, const Source& source) {
    const std::vector<WrittenLevel> levels = planPyramid(folder, source.info(), false);
    return levels.size() == source.levels().size() &&
           (std::ranges::all_of(levels, &WrittenLevel::isWhole) || std::ranges::all_of(levels, hasAllShards));
}

}  // namespace voxkiln::zarr
