#pragma once

#include <filesystem>
#include <optional>

#include "core/base/platform_lock.h"
#include "core/jobs/export.h"
#include "core/store/work_folder.h"

namespace voxkiln {

/// The folder NAME.unfinished, where an export that can be resumed or shared keeps its work until all is
/// done:
///
///     voxkiln.lock     held by a whole job alone, and by parts together
///     KEY/result/      what has been written, for the job with that key
///     KEY/*.json       what its steps have reported
///     exchanged/       the result on its way into place, and then the earlier output on its way out
///     replaced/        the earlier output for a moment, on a drive that cannot swap two folders in one step
class JobManifest {
public:
    /// Whether the request would discard the work of a job other than `request.job`.
    static bool holdsOtherJob(const ExportRequest& request);
    /// Throws FileError if so, unless it may overwrite.
    static void requireNoOtherJob(const ExportRequest& request);

    /// Joins the job `request.job`, or starts it. Another job's work is discarded only with `overwrite`.
    JobManifest(const ExportRequest& request, const JobControl& control);
    /// Leaves the folder only if it holds work.
    ~JobManifest();
    JobManifest(const JobManifest&) = delete;
    JobManifest& operator=(const JobManifest&) = delete;

    std::filesystem::path result() const;
    const std::vector<std::string>& notices() const { return notices_; }

    /// Keeps notices and measured values for whichever run completes the job.
    void record(const Report& report) const;
    void addRecorded(Report& report) const;

    /// Until no other part is at work. One of them may complete the job meanwhile.
    void waitUntilAlone();
    /// The earlier output survives a failure.
    void moveResultIntoPlace() const;
    void remove();

private:
    void replaceOutput() const;
    void restoreReplaced() const;
    void move(const std::filesystem::path& from, const std::filesystem::path& to) const;
    bool tryLock(FileLock::Mode mode);
    void waitForLock(FileLock::Mode mode, bool patiently);
    void discardLeftovers(const ExportRequest& request);
    void removeIfEmpty();

    std::filesystem::path output_;
    std::filesystem::path folder_;
    std::filesystem::path job_;
    const JobControl& control_;
    bool alone_;
    std::optional<FileLock> lock_;
    std::vector<std::string> notices_;
};

}  // namespace voxkiln
