#include "gui/model/jobs/job_text.h"

#include <cmath>

#include "core/base/files.h"
#include "core/base/text.h"

namespace voxkiln {
namespace {

std::string nameOfJob(const ExportJob& job) {
    std::string name;
    for (const std::filesystem::path& path : job.destinations) {
        name += name.empty() ? "" : &path == &job.destinations.back() ? " and " : ", ";
        name += "“" + pathToUtf8(path.filename()) + "”";
    }
    const std::size_t count = job.batchFiles.size();
    return job.isBatch() ? std::to_string(count) + (count == 1 ? " file" : " files") + " into " + name : name;
}

std::string tallyOfBatch(const ExportJob& job) {
    using enum BatchOutcome::Status;
    std::vector<std::string> parts;
    for (const auto& [status, word] :
         {std::pair(Done, " written"), std::pair(Skipped, " skipped"), std::pair(Failed, " failed")}) {
        if (job.count(status) > 0) {
            parts.push_back(std::to_string(job.count(status)) + word);
        }
    }
    if (job.outcomesWithNotices > 0) {
        parts.push_back(std::to_string(job.outcomesWithNotices) + " with a notice");
    }
    return parts.empty() ? "" : " " + join(parts, ", ") + ".";
}

}  // namespace

std::string describeDuration(double seconds) {
    if (seconds < 1) {
        return "under a second";
    }
    if (seconds < 100) {
        return "about " + std::to_string(std::lround(seconds)) + " s";
    }
    return seconds < 6000 ? "about " + std::to_string(std::lround(seconds / 60)) + " min"
                          : "about " + formatNumber(std::round(seconds / 360) / 10) + " h";
}

std::string describeJob(const ExportJob& job) {
    using enum ExportJob::State;
    const std::string name = nameOfJob(job);
    const std::string tally = tallyOfBatch(job);
    switch (job.state) {
        case Waiting: return "Waiting to export " + name + ".";
        case Running:
            return "Exporting " + name + "." + tally + " " +
                   (job.progress.stage.empty() ? "Starting" : job.progress.stage) +
                   (job.secondsLeft ? ", " + describeDuration(*job.secondsLeft) + " left." : "…");
        case Cancelling: return "Cancelling the export of " + name + "…";
        case Failed: return "Could not export " + name + ": " + job.problem;
        case Cancelled:
            return "The export of " + name + " was cancelled." +
                   (job.isBatch()   ? tally
                    : job.canResume ? " Its .unfinished folder lets the same export go on from there."
                                    : " No file was written.");
        case Done: break;
    }
    const std::string pooled =
        job.pooledTable.empty() ? "" : " All rows are in “" + pathToUtf8(job.pooledTable.filename()) + "”.";
    return job.isBatch() ? "Finished " + name + "." + tally + pooled
                         : std::string(trim("Exported " + name + ". " + join(job.notices, " ")));
}

}  // namespace voxkiln
