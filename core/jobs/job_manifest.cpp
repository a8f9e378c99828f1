#include "core/jobs/job_manifest.h"

#include <algorithm>
#include <set>
#include <thread>

#include "core/base/files.h"
#include "core/base/platform_disk.h"
#include "core/base/text.h"
#include "core/formats/json.h"
#include "core/store/flush_folder.h"
#include "core/store/paths.h"

namespace voxkiln {
namespace {

namespace fs = std::filesystem;

constexpr std::string_view kResultName = "result";
constexpr std::string_view kReplacedName = "replaced";
constexpr std::string_view kExchangedName = "exchanged";
constexpr std::chrono::milliseconds kLockInterval{50};
constexpr int kImpatientTries = 10;
constexpr std::uint64_t kLargestRecord = 64 << 20;

std::vector<fs::path> entriesOfFolder(const fs::path& folder) {
    std::vector<fs::path> entries;
    std::error_code failure;
    for (fs::directory_iterator entry(folder, failure), end; entry != end; entry.increment(failure)) {
        entries.push_back(entry->path());
    }
    return entries;
}

/// What cannot be removed only takes room.
void removeQuietly(const fs::path& path) {
    std::error_code ignored;
    fs::remove_all(path, ignored);
}

bool isJobKey(const fs::path& name) {
    const std::string text = pathToUtf8(name);
    return text.size() == digest("").size() &&
           text.find_first_not_of("0123456789abcdef") == std::string::npos;
}

JsonValue measuredToRecord(const MeasuredValue& value) {
    const Box& over = value.over;
    return {{"step", value.step},
            {"name", value.name},
            {"value", formatNumber(value.value)},
            {"frames", {over.t.begin, over.c.begin, over.t.end, over.c.end}},
            {"corner", over.space.begin()},
            {"size", over.space.size()}};
}

MeasuredValue measuredFromRecord(const JsonValue& record) {
    const auto frames = record.at("frames").get<std::array<std::int64_t, 4>>();
    const Box3 space = Box3::at(record.at("corner").get<Index3>(), record.at("size").get<Index3>());
    return {textMember(record, "step"),
            {{frames[0], frames[2]}, {frames[1], frames[3]}, space},
            textMember(record, "name"),
            parseNumber(textMember(record, "value")).value_or(0)};
}

}  // namespace

bool JobManifest::holdsOtherJob(const ExportRequest& request) {
    return std::ranges::any_of(entriesOfFolder(workFolderOf(request.path)), [&](const fs::path& entry) {
        std::error_code ignored;
        // A part may have a sibling at work that was given other steps by mistake, and has not written yet.
        return isJobKey(entry.filename()) && entry.filename() != request.job &&
               (request.part || fs::exists(entry / kResultName, ignored));
    });
}

void JobManifest::requireNoOtherJob(const ExportRequest& request) {
    if (!request.overwrite && holdsOtherJob(request)) {
        throw FileError(
            cannotWrite(request.path, "it was begun from other inputs or steps, and is unfinished").what(),
            Remedy::Overwrite,
            request.part ? "give all parts the same" : "finish that, or choose another name");
    }
}

fs::path JobManifest::result() const {
    return job_ / kResultName;
}

JobManifest::JobManifest(const ExportRequest& request, const JobControl& control)
    : output_(request.path),
      folder_(workFolderOf(output_)),
      job_(folder_ / request.job),
      control_(control),
      alone_(!request.part) {
    waitForLock(alone_ ? FileLock::Mode::Exclusive : FileLock::Mode::Shared, !alone_);
    restoreReplaced();
    discardLeftovers(request);
    createFoldersIn(folder_, job_);
}

JobManifest::~JobManifest() {
    try {
        std::error_code ignored;
        if (lock_ && !fs::exists(result(), ignored) && (alone_ || tryLock(FileLock::Mode::Exclusive))) {
            // Another part may have written while the lock changed hands.
            if (!fs::exists(result(), ignored)) {
                removeQuietly(job_);
                removeIfEmpty();
            }
        }
    } catch (const std::exception&) {
        return;  // the next run tidies up
    }
}

void JobManifest::record(const Report& report) const {
    if (report.notices.empty() && report.measured.empty()) {
        return;
    }
    JsonValue measured = JsonValue::array();
    std::ranges::transform(report.measured, std::back_inserter(measured), measuredToRecord);
    const std::string text = formatJson({{"notices", report.notices}, {"measured", measured}});
    writeFileAtomically(job_ / (digest(text) + ".json"), text);
}

void JobManifest::addRecorded(Report& report) const {
    std::set<std::string> notices;
    std::set<JsonValue> measured;  // ordered by its keys, and so first of all by frame
    for (const fs::path& file : entriesOfFolder(job_)) {
        if (file.extension() == ".json") {
            const JsonValue record = parseJson(readSmallFile(file, kLargestRecord));
            for (const JsonValue& notice : listMember(record, "notices")) {
                notices.insert(notice.get<std::string>());
            }
            const JsonValue::array_t& values = listMember(record, "measured");
            measured.insert(values.begin(), values.end());
        }
    }
    report.notices.insert(report.notices.end(), notices.begin(), notices.end());
    std::ranges::transform(measured, std::back_inserter(report.measured), measuredFromRecord);
}

void JobManifest::waitUntilAlone() {
    if (!alone_) {
        waitForLock(FileLock::Mode::Exclusive, true);
        alone_ = true;
    }
}

void JobManifest::moveResultIntoPlace() const {
    flushFolder(result(), control_);
    if (std::error_code ignored; fs::exists(fs::symlink_status(output_, ignored))) {
        replaceOutput();
    } else {
        move(result(), output_);
    }
    flushToDisk(folder_ / "..");
}

void JobManifest::replaceOutput() const {
    // The earlier output must never lie at result(), where the next run would take its chunks for its own.
    const fs::path exchanged = folder_ / kExchangedName;
    const fs::path replaced = folder_ / kReplacedName;
    removeQuietly(exchanged);
    removeQuietly(replaced);
    move(result(), exchanged);
    if (exchangeNames(exchanged, output_)) {
        return;
    }
    std::error_code ignored;
    try {
        move(output_, replaced);
        move(exchanged, output_);
    } catch (const FileError&) {
        restoreReplaced();
        fs::rename(exchanged, result(), ignored);
        throw;
    }
    fs::rename(replaced, exchanged, ignored);  // half removed, it must not be restored
}

void JobManifest::restoreReplaced() const {
    if (std::error_code ignored; !fs::exists(fs::symlink_status(output_, ignored))) {
        fs::rename(folder_ / kReplacedName, output_, ignored);
    }
}

void JobManifest::move(const fs::path& from, const fs::path& to) const {
    std::error_code failure;
    fs::rename(from, to, failure);
    if (failure) {
        throw cannotWrite(output_, failure.message());
    }
}

void JobManifest::remove() {
    for (const fs::path& entry : entriesOfFolder(folder_)) {
        // Whatever else the user has put here stays.
        if (const fs::path name = entry.filename();
            isJobKey(name) || name == kExchangedName || name == kReplacedName) {
            removeQuietly(entry);
        }
    }
    removeIfEmpty();
}

bool JobManifest::tryLock(FileLock::Mode mode) {
    lock_.reset();
    if (!lock_.emplace(folder_ / kLockName, mode).held()) {
        lock_.reset();
    }
    return lock_.has_value();
}

void JobManifest::waitForLock(FileLock::Mode mode, bool patiently) {
    for (int tries = 1;; ++tries) {
        // The lock's file is made first and removed last, but another run may be doing either just now.
        if (!isWorkFolder(folder_) && !entriesOfFolder(folder_).empty() && !isWorkFolder(folder_)) {
            throw cannotWrite(output_, "the folder " + quotePath(folder_) + " is in the way; move it");
        }
        createFoldersIn(folder_.parent_path(), folder_);
        if (tryLock(mode)) {
            return;
        }
        if (!patiently && tries == kImpatientTries) {
            throw cannotWrite(output_, "another export is writing it; wait for that, or choose another name");
        }
        control_.throwIfCancelled();
        std::this_thread::sleep_for(kLockInterval);
    }
}

void JobManifest::discardLeftovers(const ExportRequest& request) {
    requireNoOtherJob(request);
    if (holdsOtherJob(request)) {
        notices_ = {"An unfinished export of that name was discarded, because its inputs or steps differ."};
    }
    for (const fs::path& entry : entriesOfFolder(folder_)) {
        if (isJobKey(entry.filename()) && entry != job_) {
            removeQuietly(entry);
        }
    }
    for (const fs::path& entry : alone_ ? entriesOfFolder(job_) : std::vector<fs::path>()) {
        if (entry.extension() == ".part") {  // the temporary files of a run that was killed
            removeQuietly(entry);
        }
    }
}

void JobManifest::removeIfEmpty() {
    std::error_code ignored;
    if (entriesOfFolder(folder_).size() == 1) {
        fs::remove(folder_ / kLockName, ignored);
    }
    lock_.reset();
    fs::remove(folder_, ignored);
}

}  // namespace voxkiln
