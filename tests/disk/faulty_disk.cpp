#include "tests/disk/faulty_disk.h"

#include <fcntl.h>
#include <sys/mman.h>
#include <sys/syscall.h>
#include <sys/wait.h>
#include <unistd.h>

#include <array>
#include <cerrno>
#include <csignal>
#include <mutex>
#include <utility>

#include "core/base/error.h"

namespace voxkiln {
namespace {

struct SharedOutcome {
    bool struck;
    bool succeeded;
    std::array<char, 2048> complaint;
};

// The C library's functions have no argument to carry these.
const DiskTrouble* troubleNow = nullptr;
SharedOutcome* outcomeNow = nullptr;
int changesSoFar = 0;
std::recursive_mutex diskMutex;

enum class Change { TakesRoom, Renames };

/// The error that the call is to fail with, or 0.
int faultFor(Change change) {
    if (troubleNow == nullptr || changesSoFar++ < troubleNow->moment) {
        return 0;
    }
    outcomeNow->struck = true;
    switch (troubleNow->fault) {
        case DiskFault::Killed: std::raise(SIGKILL); return 0;
        case DiskFault::Full: return change == Change::TakesRoom ? ENOSPC : 0;
        case DiskFault::ReadOnly: return EROFS;
        case DiskFault::Vanished: break;
    }
    std::filesystem::remove_all(std::exchange(troubleNow, nullptr)->folder);
    return 0;
}

template <class Call>
long unlessFaulty(Change change, Call call) {
    const std::lock_guard lock(diskMutex);
    if (const int fault = faultFor(change); fault != 0) {
        errno = fault;
        return -1;
    }
    return call();
}

template <class... Arguments>
int changeDisk(Change change, long number, Arguments... arguments) {
    return static_cast<int>(unlessFaulty(change, [&] { return syscall(number, arguments...); }));
}

}  // namespace

int faultyOpen(const char* path, int flags, ...) __asm__("open");
int faultyOpen(const char* path, int flags, ...) {
    if ((flags & O_CREAT) == 0) {
        return static_cast<int>(syscall(SYS_openat, AT_FDCWD, path, flags, 0666));
    }
    return changeDisk(Change::TakesRoom, SYS_openat, AT_FDCWD, path, flags, 0666);
}

/// Takes a half at a time, so that a fault can also strike in the middle.
ssize_t faultyWrite(int file, const void* data, size_t size, off_t offset) __asm__("pwrite");
ssize_t faultyWrite(int file, const void* data, size_t size, off_t offset) {
    return changeDisk(Change::TakesRoom, SYS_pwrite64, file, data, size > 4096 ? size / 2 : size, offset);
}

int faultyFlush(int file) __asm__("fsync");
int faultyFlush(int /*file*/) {
    return static_cast<int>(unlessFaulty(Change::TakesRoom, [] { return 0; }));
}

int faultyMakeFolder(const char* path, mode_t mode) __asm__("mkdir");
int faultyMakeFolder(const char* path, mode_t mode) {
    return changeDisk(Change::TakesRoom, SYS_mkdirat, AT_FDCWD, path, mode);
}

int faultyRename(const char* from, const char* to) __asm__("rename");
int faultyRename(const char* from, const char* to) {
    return changeDisk(Change::Renames, SYS_renameat2, AT_FDCWD, from, AT_FDCWD, to, 0);
}

int faultyExchange(int at, const char* from, int toAt, const char* to, unsigned flags) __asm__("renameat2");
int faultyExchange(int at, const char* from, int toAt, const char* to, unsigned flags) {
    const std::lock_guard lock(diskMutex);
    if (troubleNow != nullptr && !troubleNow->canExchange) {
        errno = EINVAL;
        return -1;
    }
    return changeDisk(Change::Renames, SYS_renameat2, at, from, toAt, to, flags);
}

int faultyUnlink(int at, const char* path, int flags) __asm__("unlinkat");
int faultyUnlink(int at, const char* path, int flags) {
    return changeDisk(Change::Renames, SYS_unlinkat, at, path, flags);
}

int faultyRemove(const char* path) __asm__("remove");
int faultyRemove(const char* path) {
    std::error_code ignored;
    return faultyUnlink(AT_FDCWD, path, std::filesystem::is_directory(path, ignored) ? AT_REMOVEDIR : 0);
}

DiskOutcome runInTrouble(const DiskTrouble& trouble, const std::function<void()>& job) {
    auto* shared = static_cast<SharedOutcome*>(
        mmap(nullptr, sizeof(SharedOutcome), PROT_READ | PROT_WRITE, MAP_SHARED | MAP_ANONYMOUS, -1, 0));
    const pid_t child = fork();
    if (child == 0) {
        troubleNow = &trouble;
        outcomeNow = shared;
        try {
            job();
            shared->succeeded = true;
        } catch (const std::exception& error) {
            std::string(error.what()).copy(shared->complaint.data(), shared->complaint.size() - 1);
            _exit(dynamic_cast<const FileError*>(&error) != nullptr ? 0 : 1);
        }
        _exit(0);
    }
    int status = 0;
    waitpid(child, &status, 0);
    DiskOutcome outcome{shared->struck, shared->succeeded, shared->complaint.data()};
    munmap(shared, sizeof(SharedOutcome));
    if (status != 0 && !(trouble.fault == DiskFault::Killed && WTERMSIG(status) == SIGKILL)) {
        throw std::runtime_error("the job ended with status " + std::to_string(status) + ": " +
                                 outcome.complaint);
    }
    return outcome;
}

}  // namespace voxkiln
