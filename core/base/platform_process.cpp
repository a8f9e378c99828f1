#include "core/base/platform_process.h"

#include <algorithm>
#include <array>
#include <cerrno>
#include <cstdio>
#include <cstdlib>
#include <ctime>
#include <system_error>
#include <vector>

#ifdef _WIN32
#include <windows.h>
#else
#include <dlfcn.h>
#include <fcntl.h>
#include <poll.h>
#include <spawn.h>
#include <sys/auxv.h>
#include <sys/resource.h>
#include <sys/socket.h>
#include <sys/wait.h>
#include <unistd.h>
#include <csignal>
extern char** environ;  // NOLINT(readability-redundant-declaration): not every unistd.h has it
#endif

#include "core/base/error.h"
#include "core/base/files.h"

namespace voxkiln {
namespace {

constexpr std::size_t kLargestPacket = 1 << 20;

Error cannotStart(const std::filesystem::path& program, int code) {
    return Error{"cannot start " + quotePath(program) + ": " + std::system_category().message(code)};
}

/// `moveSome` returns how many bytes it has moved, or 0 if it never will.
template <class Byte, class MoveSome>
bool moveAll(std::span<Byte> bytes, MoveSome moveSome) {
    while (!bytes.empty()) {
        const std::size_t done = moveSome(bytes.data(), std::min(bytes.size(), kLargestPacket));
        if (done == 0) {
            return false;
        }
        bytes = bytes.subspan(done);
    }
    return true;
}

#ifdef _WIN32

HANDLE asHandle(std::intptr_t value) {
    return reinterpret_cast<HANDLE>(value);
}

#else

template <class Call>
std::size_t uninterrupted(Call call) {
    ssize_t done = 0;
    do {
        done = call();
    } while (done < 0 && errno == EINTR);
    return static_cast<std::size_t>(std::max<ssize_t>(done, 0));
}

#endif

}  // namespace

#ifdef _WIN32

Connection Connection::toParent() {
    SetErrorMode(SEM_FAILCRITICALERRORS | SEM_NOGPFAULTERRORBOX);
    HANDLE out = nullptr;
    DuplicateHandle(GetCurrentProcess(), GetStdHandle(STD_OUTPUT_HANDLE), GetCurrentProcess(), &out, 0, FALSE,
                    DUPLICATE_SAME_ACCESS);
    std::freopen("NUL", "w", stdout);
    SetStdHandle(STD_OUTPUT_HANDLE, nullptr);
    return {reinterpret_cast<std::intptr_t>(GetStdHandle(STD_INPUT_HANDLE)),
            reinterpret_cast<std::intptr_t>(out)};
}

bool Connection::send(std::span<const std::byte> bytes) const {
    return moveAll(bytes, [&](const std::byte* data, std::size_t size) {
        DWORD done = 0;
        return WriteFile(asHandle(out), data, static_cast<DWORD>(size), &done, nullptr) ? done : 0;
    });
}

bool Connection::receive(std::span<std::byte> bytes) const {
    return moveAll(bytes, [&](std::byte* data, std::size_t size) {
        DWORD done = 0;
        return ReadFile(asHandle(in), data, static_cast<DWORD>(size), &done, nullptr) ? done : 0;
    });
}

bool Connection::isOpen() const {
    return PeekNamedPipe(asHandle(in), nullptr, 0, nullptr, nullptr, nullptr) != 0;
}

ChildProcess::ChildProcess(const std::filesystem::path& program) {
    SECURITY_ATTRIBUTES inherited{sizeof inherited, nullptr, TRUE};
    std::array<HANDLE, 2> ours{};    // to read and to write
    std::array<HANDLE, 3> theirs{};  // the same, and for errors
    theirs[2] = CreateFileW(L"NUL", GENERIC_WRITE, FILE_SHARE_WRITE, &inherited, OPEN_EXISTING, 0, nullptr);
    CreatePipe(&theirs[0], &ours[1], &inherited, kLargestPacket);
    CreatePipe(&ours[0], &theirs[1], &inherited, kLargestPacket);
    for (const HANDLE handle : ours) {
        SetHandleInformation(handle, HANDLE_FLAG_INHERIT, 0);
    }

    // Without a list it would also get the pipes of a sibling that is just being started.
    SIZE_T bytes = 0;
    InitializeProcThreadAttributeList(nullptr, 1, 0, &bytes);
    std::vector<std::byte> room(bytes);
    STARTUPINFOEXW start{};
    start.lpAttributeList = reinterpret_cast<LPPROC_THREAD_ATTRIBUTE_LIST>(room.data());
    InitializeProcThreadAttributeList(start.lpAttributeList, 1, 0, &bytes);
    UpdateProcThreadAttribute(start.lpAttributeList, 0, PROC_THREAD_ATTRIBUTE_HANDLE_LIST, theirs.data(),
                              sizeof theirs, nullptr, nullptr);
    start.StartupInfo.cb = sizeof start;
    start.StartupInfo.dwFlags = STARTF_USESTDHANDLES;
    start.StartupInfo.hStdInput = theirs[0];
    start.StartupInfo.hStdOutput = theirs[1];
    start.StartupInfo.hStdError = theirs[2];
    PROCESS_INFORMATION started{};
    const bool runs = CreateProcessW(program.c_str(), nullptr, nullptr, nullptr, TRUE,
                                     CREATE_NO_WINDOW | EXTENDED_STARTUPINFO_PRESENT, nullptr, nullptr,
                                     &start.StartupInfo, &started) != 0;
    const auto failure = static_cast<int>(GetLastError());
    DeleteProcThreadAttributeList(start.lpAttributeList);
    std::ranges::for_each(theirs, CloseHandle);
    if (!runs) {
        std::ranges::for_each(ours, CloseHandle);
        throw cannotStart(program, failure);
    }
    CloseHandle(started.hThread);
    connection_ = {reinterpret_cast<std::intptr_t>(ours[0]), reinterpret_cast<std::intptr_t>(ours[1])};
    process_ = reinterpret_cast<std::intptr_t>(started.hProcess);
}

ChildProcess::~ChildProcess() {
    TerminateProcess(asHandle(process_), EXIT_FAILURE);
    for (const std::intptr_t handle : {connection_.in, connection_.out, process_}) {
        CloseHandle(asHandle(handle));
    }
}

bool ChildProcess::isOurs() const {
    return true;
}

std::filesystem::path codeFolder() {
    HMODULE module = nullptr;
    GetModuleHandleExW(GET_MODULE_HANDLE_EX_FLAG_FROM_ADDRESS | GET_MODULE_HANDLE_EX_FLAG_UNCHANGED_REFCOUNT,
                       reinterpret_cast<LPCWSTR>(&kLargestPacket), &module);
    std::wstring name(32768, 0);
    name.resize(GetModuleFileNameW(module, name.data(), static_cast<DWORD>(name.size())));
    return std::filesystem::path(name).parent_path();
}

void* functionOfLibrary(const std::filesystem::path& library, const char* name) {
    const HMODULE module = LoadLibraryW(library.c_str());
    return module != nullptr ? reinterpret_cast<void*>(GetProcAddress(module, name)) : nullptr;
}

double processorSeconds() {
    std::array<FILETIME, 4> times{};
    GetProcessTimes(GetCurrentProcess(), &times[0], &times[1], &times[2], &times[3]);
    const auto seconds = [](const FILETIME& time) {
        return (time.dwHighDateTime * 0x1p32 + time.dwLowDateTime) * 1e-7;
    };
    return seconds(times[2]) + seconds(times[3]);
}

void lowerOwnPriority() {
    SetPriorityClass(GetCurrentProcess(), IDLE_PRIORITY_CLASS);
}

// Windows ends all other threads before it unloads a driver.
void skipCleanUpAtExitIf(bool (* /*isBusy*/)()) {}

#else

Connection Connection::toParent() {
    const rlimit noCoreFile{0, 0};
    setrlimit(RLIMIT_CORE, &noCoreFile);
    return {STDIN_FILENO, STDIN_FILENO};
}

bool Connection::send(std::span<const std::byte> bytes) const {
    return moveAll(bytes, [&](const std::byte* data, std::size_t size) {
        return uninterrupted([&] { return ::send(static_cast<int>(out), data, size, MSG_NOSIGNAL); });
    });
}

bool Connection::receive(std::span<std::byte> bytes) const {
    return moveAll(bytes, [&](std::byte* data, std::size_t size) {
        return uninterrupted([&] { return recv(static_cast<int>(in), data, size, 0); });
    });
}

bool Connection::isOpen() const {
    pollfd watched{static_cast<int>(in), 0, 0};
    return poll(&watched, 1, 0) <= 0;
}

ChildProcess::ChildProcess(const std::filesystem::path& program) : parent_(getpid()) {
    std::array<int, 2> ends{};
    if (socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, ends.data()) != 0) {
        throw cannotStart(program, errno);
    }
    posix_spawn_file_actions_t files;
    posix_spawn_file_actions_init(&files);
    posix_spawn_file_actions_adddup2(&files, ends[1], STDIN_FILENO);
    for (const int stream : {STDOUT_FILENO, STDERR_FILENO}) {
        posix_spawn_file_actions_addopen(&files, stream, "/dev/null", O_WRONLY, 0);
    }
    std::string name = program.native();
    const std::array<char*, 2> arguments{name.data(), nullptr};
    pid_t process = 0;
    const int failure = posix_spawn(&process, name.c_str(), &files, nullptr, arguments.data(), environ);
    posix_spawn_file_actions_destroy(&files);
    close(ends[1]);
    if (failure != 0) {
        close(ends[0]);
        throw cannotStart(program, failure);
    }
    connection_ = {ends[0], ends[0]};
    process_ = process;
}

ChildProcess::~ChildProcess() {
    // One that has ended may have been waited for by the host program, and its number be another's by now.
    if (isOurs() && connection_.isOpen()) {
        kill(static_cast<pid_t>(process_), SIGKILL);
    }
    close(static_cast<int>(connection_.in));
    if (isOurs()) {
        uninterrupted([&] { return waitpid(static_cast<pid_t>(process_), nullptr, 0); });
    }
}

bool ChildProcess::isOurs() const {
    return parent_ == getpid();
}

std::filesystem::path codeFolder() {
    // For a program, dladdr gives the name as it was typed, and so these two addresses tell the cases apart.
    Dl_info own{};
    Dl_info program{};
    dladdr(&kLargestPacket, &own);
    dladdr(reinterpret_cast<void*>(getauxval(AT_PHDR)), &program);  // NOLINT(performance-no-int-to-ptr)
    std::error_code ignored;
    const char* file = own.dli_fbase == program.dli_fbase ? "/proc/self/exe" : own.dli_fname;
    return std::filesystem::weakly_canonical(file, ignored).parent_path();
}

void* functionOfLibrary(const std::filesystem::path& library, const char* name) {
    void* loaded = dlopen(library.c_str(), RTLD_LAZY | RTLD_LOCAL);
    return loaded != nullptr ? dlsym(loaded, name) : nullptr;
}

double processorSeconds() {
    return static_cast<double>(std::clock()) / CLOCKS_PER_SEC;
}

void lowerOwnPriority() {
    constexpr int kNicest = 19;
    setpriority(PRIO_PROCESS, 0, kNicest);
}

void skipCleanUpAtExitIf(bool (*isBusy)()) {
    // The handler that was added last runs first, and so before the driver's.
    on_exit(
        [](int status, void* ask) {
            if (reinterpret_cast<bool (*)()>(ask)()) {
                std::fflush(nullptr);
                std::_Exit(status);
            }
        },
        reinterpret_cast<void*>(isBusy));
}

#endif

}  // namespace voxkiln
