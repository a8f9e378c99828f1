#include "core/base/staged_file.h"

#include <chrono>
#include <map>
#include <mutex>
#include <span>

#include "core/base/error.h"
#include "core/base/platform.h"
#include "core/base/platform_disk.h"
#include "core/base/text.h"

namespace voxkiln {
namespace {

namespace fs = std::filesystem;

constexpr int kTriesToLock = 8;
/// Some network drives keep locks on each machine apart, so another machine's say nothing.
constexpr std::chrono::days kAgeOfAbandoned{7};

std::string lockSuffix() {
    return "-" + digest(machineName()).substr(0, 8) + ".lock";
}

fs::path fileGuardedBy(fs::path lock) {
    return lock.replace_extension(".part");
}

bool isOldOrAbsent(const fs::path& file) {
    std::error_code absent;
    const fs::file_time_type written = fs::last_write_time(file, absent);
    return absent || written < fs::file_time_type::clock::now() - kAgeOfAbandoned;
}

void removeUnlessLocked(const fs::path& lockFile) {
    try {
        const FileLock lock(lockFile, FileLock::Mode::Exclusive);
        std::error_code failure;
        if (lock.held()) {
            fs::remove(fileGuardedBy(lockFile), failure);
        }
        if (lock.held() && !failure) {
            fs::remove(lockFile, failure);
        }
    } catch (const FileError&) {
        return;  // another user's
    }
}

/// A batch fills one folder, so a search before each file would take quadratic time. The more entries the
/// last search has seen, the more files are written before the next.
struct Searches {
    static constexpr std::int64_t kEntriesForEachFile = 16;

    std::mutex mutex;
    std::map<fs::path, std::int64_t> entriesOwed;
};

Searches& searches() {
    static Searches all;
    return all;
}

bool isDueForSearch(const fs::path& folder) {
    const std::lock_guard lock(searches().mutex);
    const auto found = searches().entriesOwed.find(folder);
    return found == searches().entriesOwed.end() || (found->second -= Searches::kEntriesForEachFile) <= 0;
}

/// The system's words. The hidden name before them would mean nothing to the user.
std::string causeIn(const FileError& error) {
    const std::string message = error.what();
    return message.substr(message.rfind(": ") + 2);
}

}  // namespace

StagedFile::StagedFile(fs::path target)
    : target_(std::move(target)), folder_(target_.has_parent_path() ? target_.parent_path() : ".") {
    takeLock();
    if (isDueForSearch(folder_)) {
        removeAbandoned();
    }
}

StagedFile::~StagedFile() {
    std::error_code ignored;
    fs::remove(path_, ignored);
}

void StagedFile::write(std::string_view bytes) const {
    try {
        RandomAccessFile(path_, RandomAccessFile::Mode::Write).write(0, std::as_bytes(std::span(bytes)));
    } catch (const FileError& error) {
        fail(causeIn(error));
    }
}

void StagedFile::commit() const {
    std::error_code ignored;
    std::error_code failure = flushToDisk(path_);
    if (const fs::file_status earlier = fs::status(target_, ignored); fs::is_regular_file(earlier)) {
        fs::permissions(path_, earlier.permissions() & fs::perms::all, ignored);
    }
    if (!failure) {
        failure = renameOver(path_, target_);
    }
    if (failure) {
        fail(failure.message());
    }
    flushToDisk(folder_);  // should it fail, either name still leads to a whole file
}

void StagedFile::takeLock() {
    // Another writer that tidies up may take a lock's file in the moment between its making and its locking.
    for (int tries = 0; tries < kTriesToLock; ++tries) {
        lock_.reset();
        path_ = fileGuardedBy(lockName_.emplace(target_.parent_path(), lockSuffix()).path());
        try {
            if (lock_.emplace(lockName_->path(), FileLock::Mode::Exclusive).held()) {
                return;
            }
        } catch (const FileError& error) {
            fail(causeIn(error));
        }
    }
    fail("there is no folder " + quotePath(folder_));
}

void StagedFile::removeAbandoned() const {
    bool locksWork = false;
    try {
        locksWork = !FileLock(lockName_->path(), FileLock::Mode::Exclusive).held();
    } catch (const FileError&) {
        return;  // writing will tell what is wrong
    }
    const std::string ownSuffix = lockSuffix();
    std::error_code failure;
    fs::directory_iterator entry(folder_, failure);
    std::int64_t seen = 0;
    for (; entry != fs::directory_iterator(); entry.increment(failure), ++seen) {
        const fs::path& file = entry->path();
        const std::string name = pathToUtf8(file.filename());
        if (name.starts_with(".voxkiln-") && name.ends_with(".lock") &&
            ((locksWork && name.ends_with(ownSuffix)) ||
             (isOldOrAbsent(file) && isOldOrAbsent(fileGuardedBy(file))))) {
            removeUnlessLocked(file);
        }
    }
    const std::lock_guard lock(searches().mutex);
    searches().entriesOwed[folder_] = seen;
}

void StagedFile::fail(const std::string& cause) const {
    throw FileError("cannot write " + quotePath(target_) + ": " + cause);
}

}  // namespace voxkiln
