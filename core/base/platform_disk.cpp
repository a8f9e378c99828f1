#include "core/base/platform_disk.h"

#include <array>
#include <cerrno>
#include <cstdio>

#ifdef _WIN32
#include <windows.h>
#else
#include <fcntl.h>
#include <unistd.h>
#endif

#include "core/base/platform.h"

namespace voxkiln {

#ifdef _WIN32

std::error_code flushToDisk(const std::filesystem::path& path) {
    if (std::error_code ignored; std::filesystem::is_directory(path, ignored)) {
        return {};  // NTFS keeps a journal of names
    }
    const HANDLE file =
        CreateFileW(path.c_str(), GENERIC_WRITE, FILE_SHARE_READ | FILE_SHARE_WRITE | FILE_SHARE_DELETE,
                    nullptr, OPEN_EXISTING, FILE_ATTRIBUTE_NORMAL, nullptr);
    const DWORD cause = file != INVALID_HANDLE_VALUE && FlushFileBuffers(file) ? 0 : GetLastError();
    if (file != INVALID_HANDLE_VALUE) {
        CloseHandle(file);
    }
    return {static_cast<int>(cause), std::system_category()};
}

std::string machineName() {
    return environmentVariable("COMPUTERNAME").value_or("");
}

#else

std::error_code flushToDisk(const std::filesystem::path& path) {
    const int file = open(path.c_str(), O_CLOEXEC | O_RDONLY);
    const int cause = file != -1 && fsync(file) == 0 ? 0 : errno;
    if (file != -1) {
        close(file);
    }
    const bool driveCannot = cause == EINVAL || cause == ENOTSUP || cause == ENOSYS;
    return {driveCannot ? 0 : cause, std::generic_category()};
}

std::string machineName() {
    std::array<char, 256> name{};
    gethostname(name.data(), name.size() - 1);
    return name.data();
}

#endif

bool exchangeNames([[maybe_unused]] const std::filesystem::path& a,
                   [[maybe_unused]] const std::filesystem::path& b) {
#ifdef RENAME_EXCHANGE
    return renameat2(AT_FDCWD, a.c_str(), AT_FDCWD, b.c_str(), RENAME_EXCHANGE) == 0;
#else
    return false;
#endif
}

}  // namespace voxkiln
