#include "core/base/platform.h"

#include <algorithm>
#include <cerrno>
#include <cstdlib>
#include <fstream>
#include <system_error>

#ifdef _WIN32
#include <windows.h>

#include <shellapi.h>
#else
#include <fcntl.h>
#include <sys/mman.h>
#include <unistd.h>
#endif

#include "core/base/error.h"
#include "core/base/files.h"
#include "core/base/missing_file.h"
#include "core/base/text.h"

namespace voxkiln {
namespace {

namespace fs = std::filesystem;

constexpr std::size_t kLargestTransfer = std::size_t{1} << 30;

fs::path folderFrom(const std::string& variable, const fs::path& below) {
    const auto value = environmentVariable(variable);
    return value ? pathFromUtf8(*value) / below : fs::path();
}

#ifdef _WIN32

std::error_code lastSystemError() {
    return {static_cast<int>(GetLastError()), std::system_category()};
}

std::intptr_t openHandle(const fs::path& path, bool write) {
    return reinterpret_cast<std::intptr_t>(
        CreateFileW(path.c_str(), GENERIC_READ | (write ? GENERIC_WRITE : 0),
                    FILE_SHARE_READ | FILE_SHARE_WRITE | FILE_SHARE_DELETE, nullptr,
                    write ? CREATE_ALWAYS : OPEN_EXISTING, FILE_ATTRIBUTE_NORMAL, nullptr));
}

void closeHandle(std::intptr_t handle) {
    CloseHandle(reinterpret_cast<HANDLE>(handle));
}

OVERLAPPED position(std::uint64_t offset) {
    OVERLAPPED at{};
    at.Offset = static_cast<DWORD>(offset);
    at.OffsetHigh = static_cast<DWORD>(offset >> 32);
    return at;
}

std::int64_t readSome(std::intptr_t handle, std::uint64_t offset, void* out, std::size_t bytes) {
    OVERLAPPED at = position(offset);
    DWORD done = 0;
    const bool read = ReadFile(reinterpret_cast<HANDLE>(handle), out, static_cast<DWORD>(bytes), &done, &at);
    return read || GetLastError() == ERROR_HANDLE_EOF ? std::int64_t{done} : -1;
}

std::int64_t writeSome(std::intptr_t handle, std::uint64_t offset, const void* data, std::size_t bytes) {
    OVERLAPPED at = position(offset);
    DWORD done = 0;
    const bool written =
        WriteFile(reinterpret_cast<HANDLE>(handle), data, static_cast<DWORD>(bytes), &done, &at);
    return written ? std::int64_t{done} : -1;
}

#else

std::error_code lastSystemError() {
    return {errno, std::generic_category()};
}

std::intptr_t openHandle(const fs::path& path, bool write) {
    return open(path.c_str(), O_CLOEXEC | (write ? O_RDWR | O_CREAT | O_TRUNC : O_RDONLY), 0666);
}

void closeHandle(std::intptr_t handle) {
    close(static_cast<int>(handle));
}

template <class Call>
std::int64_t retryIfInterrupted(Call call) {
    std::int64_t done = 0;
    do {
        done = call();
    } while (done < 0 && errno == EINTR);
    return done;
}

std::int64_t readSome(std::intptr_t handle, std::uint64_t offset, void* out, std::size_t bytes) {
    return retryIfInterrupted(
        [&] { return pread(static_cast<int>(handle), out, bytes, static_cast<off_t>(offset)); });
}

std::int64_t writeSome(std::intptr_t handle, std::uint64_t offset, const void* data, std::size_t bytes) {
    return retryIfInterrupted(
        [&] { return pwrite(static_cast<int>(handle), data, bytes, static_cast<off_t>(offset)); });
}

/// The tightest memory limit of this process's control group and those above it.
std::uint64_t controlGroupLimit() {
    std::uint64_t limit = UINT64_MAX;
    std::ifstream groups("/proc/self/cgroup");
    for (std::string line; std::getline(groups, line);) {
        const std::vector<std::string> fields = split(line, ':');
        if (fields.size() != 3 || !(fields[1].empty() || fields[1] == "memory")) {
            continue;
        }
        const char* name = fields[1].empty() ? "memory.max" : "memory.limit_in_bytes";
        fs::path folder = fs::path("/sys/fs/cgroup") / fields[1];
        for (const fs::path& part : fs::path("." + fields[2])) {
            folder /= part;
            if (std::uint64_t bytes = 0; std::ifstream(folder / name) >> bytes) {
                limit = std::min(limit, bytes);
            }
        }
    }
    return limit;
}

#endif

}  // namespace

#ifdef _WIN32

std::optional<std::string> environmentVariable(const std::string& name) {
    const wchar_t* value = _wgetenv(pathFromUtf8(name).c_str());
    return value != nullptr && *value != 0 ? std::optional(pathToUtf8(value)) : std::nullopt;
}

void setEnvironmentVariable(const std::string& name, const std::string& value) {
    _wputenv_s(pathFromUtf8(name).c_str(), pathFromUtf8(value).c_str());
}

std::vector<std::string> commandLineArguments(int /*argc*/, char** /*argv*/) {
    // argv is in the ANSI code page, which cannot spell every file name.
    int count = 0;
    wchar_t** wide = CommandLineToArgvW(GetCommandLineW(), &count);
    std::vector<std::string> arguments;
    for (int i = 1; i < count; ++i) {
        arguments.push_back(pathToUtf8(wide[i]));
    }
    LocalFree(wide);
    return arguments;
}

bool standardErrorIsTerminal() {
    DWORD mode = 0;
    return GetConsoleMode(GetStdHandle(STD_ERROR_HANDLE), &mode) != 0;  // _isatty takes NUL for one
}

void printAsUtf8() {
    static const UINT kBefore = GetConsoleOutputCP();
    SetConsoleOutputCP(CP_UTF8);
    std::atexit([] { SetConsoleOutputCP(kBefore); });
}

fs::path homeDirectory() {
    return folderFrom("USERPROFILE", "");
}

fs::path configDirectory() {
    return folderFrom("APPDATA", "Voxkiln");
}

fs::path cacheDirectory() {
    return folderFrom("LOCALAPPDATA", "Voxkiln");
}

std::uint64_t usableMemory() {
    MEMORYSTATUSEX status{sizeof(MEMORYSTATUSEX)};
    GlobalMemoryStatusEx(&status);
    return status.ullTotalPhys;
}

#else

std::optional<std::string> environmentVariable(const std::string& name) {
    const char* value = std::getenv(name.c_str());
    return value != nullptr && *value != 0 ? std::optional<std::string>(value) : std::nullopt;
}

void setEnvironmentVariable(const std::string& name, const std::string& value) {
    setenv(name.c_str(), value.c_str(), 1);
}

std::vector<std::string> commandLineArguments(int argc, char** argv) {
    return {argv + std::min(argc, 1), argv + argc};
}

bool standardErrorIsTerminal() {
    return isatty(STDERR_FILENO) != 0;
}

void printAsUtf8() {}

fs::path homeDirectory() {
    return folderFrom("HOME", "");
}

fs::path configDirectory() {
    const fs::path named = folderFrom("XDG_CONFIG_HOME", "voxkiln");
    return named.empty() ? folderFrom("HOME", ".config/voxkiln") : named;
}

fs::path cacheDirectory() {
    const fs::path named = folderFrom("XDG_CACHE_HOME", "voxkiln");
    return named.empty() ? folderFrom("HOME", ".cache/voxkiln") : named;
}

std::uint64_t usableMemory() {
    const auto physical = static_cast<std::uint64_t>(sysconf(_SC_PHYS_PAGES)) * sysconf(_SC_PAGESIZE);
    static const std::uint64_t kAllowed = controlGroupLimit();  // reading it takes several files
    return std::min(physical, kAllowed);
}

#endif

void adviseLargePages([[maybe_unused]] void* memory, [[maybe_unused]] std::size_t bytes) {
#ifdef MADV_HUGEPAGE
    madvise(memory, bytes, MADV_HUGEPAGE);
#endif
}

RandomAccessFile::RandomAccessFile(fs::path path, Mode mode)
    : path_(std::move(path)), handle_(openHandle(path_, mode == Mode::Write)) {
    if (handle_ == -1) {
        const std::error_code failure = lastSystemError();
        if (mode == Mode::Write) {
            throw FileError("cannot create " + quotePath(path_) + ": " + failure.message());
        }
        throwCannotOpen(path_, failure);
    }
}

RandomAccessFile::~RandomAccessFile() {
    closeHandle(handle_);
}

void RandomAccessFile::read(std::uint64_t offset, std::span<std::byte> out) const {
    while (!out.empty()) {
        const std::int64_t done =
            readSome(handle_, offset, out.data(), std::min(out.size(), kLargestTransfer));
        if (done <= 0) {
            const std::string cause = done == 0 ? "the file is cut short" : lastSystemError().message();
            throw FileError("cannot read " + quotePath(path_) + ": " + cause);
        }
        offset += done;
        out = out.subspan(done);
    }
}

void RandomAccessFile::write(std::uint64_t offset, std::span<const std::byte> data) {
    while (!data.empty()) {
        const std::int64_t done =
            writeSome(handle_, offset, data.data(), std::min(data.size(), kLargestTransfer));
        if (done <= 0) {
            const std::string cause = lastSystemError().message();
            throw FileError("cannot write " + quotePath(path_) + ": " + cause);
        }
        offset += done;
        data = data.subspan(done);
    }
}

}  // namespace voxkiln
