#pragma once

#include <cstdint>
#include <filesystem>
#include <span>

// Starting a program and talking to it, and ending this one.

namespace voxkiln {

/// One end of a connection between two processes. Both calls are false once the other end has gone.
struct Connection {
    std::intptr_t in = -1;
    std::intptr_t out = -1;

    /// In a ChildProcess. What it prints from now on goes nowhere.
    static Connection toParent();

    bool send(std::span<const std::byte> bytes) const;
    bool receive(std::span<std::byte> bytes) const;
    /// Must not be called while another thread receives.
    bool isOpen() const;
};

/// A program that runs for as long as this lives.
class ChildProcess {
public:
    /// Throws Error if it cannot be started.
    explicit ChildProcess(const std::filesystem::path& program);
    ~ChildProcess();
    ChildProcess(const ChildProcess&) = delete;
    ChildProcess& operator=(const ChildProcess&) = delete;

    const Connection& connection() const { return connection_; }
    /// False in a forked copy of its parent, such as a worker of Python's, which must leave it alone.
    bool isOurs() const;

private:
    Connection connection_;
    std::intptr_t process_ = -1;
    std::intptr_t parent_ = -1;
};

/// The folder of the program or library that holds this code.
std::filesystem::path codeFolder();
/// Loads the library, which then stays loaded. Null if it or the function is missing.
void* functionOfLibrary(const std::filesystem::path& library, const char* name);
/// The time for which this process has kept a processor busy.
double processorSeconds();
/// Leaves the processors to other programs, whenever they want them.
void lowerOwnPriority();

/// If `isBusy` is true when the program ends, it ends at once: a driver crashes if it is taken down around a
/// thread that is still inside it.
void skipCleanUpAtExitIf(bool (*isBusy)());

}  // namespace voxkiln
