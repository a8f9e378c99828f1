#include "core/base/platform_lock.h"

#include <cerrno>
#include <system_error>

#ifdef _WIN32
#include <windows.h>
#else
#include <fcntl.h>
#include <sys/file.h>
#include <sys/stat.h>
#include <unistd.h>
#endif

#include "core/base/error.h"
#include "core/base/files.h"

namespace voxkiln {

#ifdef _WIN32

FileLock::FileLock(const std::filesystem::path& path, Mode mode) {
    const HANDLE file = CreateFileW(path.c_str(), GENERIC_READ | GENERIC_WRITE,
                                    FILE_SHARE_READ | FILE_SHARE_WRITE | FILE_SHARE_DELETE, nullptr,
                                    OPEN_ALWAYS, FILE_ATTRIBUTE_NORMAL, nullptr);
    if (file == INVALID_HANDLE_VALUE) {
        const DWORD cause = GetLastError();
        if (cause == ERROR_PATH_NOT_FOUND || cause == ERROR_DELETE_PENDING) {
            return;
        }
        throw FileError("cannot create " + quotePath(path) + ": " +
                        std::system_category().message(static_cast<int>(cause)));
    }
    handle_ = reinterpret_cast<std::intptr_t>(file);
    OVERLAPPED start{};
    const DWORD flags = LOCKFILE_FAIL_IMMEDIATELY | (mode == Mode::Exclusive ? LOCKFILE_EXCLUSIVE_LOCK : 0);
    const bool taken = !LockFileEx(file, flags, 0, 1, 0, &start) && GetLastError() == ERROR_LOCK_VIOLATION;
    FILE_STANDARD_INFO state{};
    GetFileInformationByHandleEx(file, FileStandardInfo, &state, sizeof(state));
    held_ = !taken && !state.DeletePending;
}

FileLock::~FileLock() {
    if (handle_ != -1) {
        CloseHandle(reinterpret_cast<HANDLE>(handle_));
    }
}

#else

FileLock::FileLock(const std::filesystem::path& path, Mode mode) {
    const int file = open(path.c_str(), O_CLOEXEC | O_RDWR | O_CREAT, 0666);
    if (file == -1) {
        const int cause = errno;
        if (cause == ENOENT) {
            return;
        }
        throw FileError("cannot create " + quotePath(path) + ": " + std::generic_category().message(cause));
    }
    handle_ = file;
    const bool taken =
        flock(file, LOCK_NB | (mode == Mode::Exclusive ? LOCK_EX : LOCK_SH)) != 0 && errno == EWOULDBLOCK;
    struct stat opened {};
    struct stat named {};
    held_ = !taken && fstat(file, &opened) == 0 && stat(path.c_str(), &named) == 0 &&
            opened.st_ino == named.st_ino;
}

FileLock::~FileLock() {
    if (handle_ != -1) {
        close(static_cast<int>(handle_));
    }
}

#endif

}  // namespace voxkiln
