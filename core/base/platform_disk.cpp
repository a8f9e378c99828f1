#include "core/base/platform_disk.h"

#include <array>
#include <cerrno>
#include <chrono>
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

std::error_code renameOver(const std::filesystem::path& file, const std::filesystem::path& target) {
    const auto move = [](const std::filesystem::path& from, const std::filesystem::path& to) {
        const bool moved = MoveFileExW(from.c_str(), to.c_str(), MOVEFILE_REPLACE_EXISTING) != 0;
        return std::error_code(moved ? 0 : static_cast<int>(GetLastError()), std::system_category());
    };
    std::error_code failure = move(file, target);
    if (std::error_code ignored; !failure || !std::filesystem::is_regular_file(target, ignored)) {
        return failure;
    }
    // An open file cannot be replaced, but it can be renamed if its reader allows that, as ours do.
    const std::filesystem::path aside = std::filesystem::path(file) += ".old";
    if (failure = move(target, aside); failure) {
        return failure;
    }
    if (failure = move(file, target); failure) {
        move(aside, target);
    } else {
        DeleteFileW(aside.c_str());
    }
    return failure;
}

std::filesystem::file_time_type dateOfWriting(const std::filesystem::path& path, std::error_code& failure) {
    WIN32_FILE_ATTRIBUTE_DATA found{};
    if (!GetFileAttributesExW(path.c_str(), GetFileExInfoStandard, &found)) {
        failure.assign(static_cast<int>(GetLastError()), std::system_category());
        return std::filesystem::file_time_type::min();
    }
    failure.clear();
    using Ticks = std::chrono::duration<std::int64_t, std::ratio<1, 10'000'000>>;
    const Ticks since1601(std::int64_t{found.ftLastWriteTime.dwHighDateTime} << 32 |
                          found.ftLastWriteTime.dwLowDateTime);
    return std::chrono::file_clock::from_sys(std::chrono::sys_days(std::chrono::year(1601) / 1 / 1) +
                                             since1601);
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

std::error_code renameOver(const std::filesystem::path& file, const std::filesystem::path& target) {
    std::error_code failure;
    std::filesystem::rename(file, target, failure);
    return failure;
}

std::filesystem::file_time_type dateOfWriting(const std::filesystem::path& path, std::error_code& failure) {
    return std::filesystem::last_write_time(path, failure);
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
