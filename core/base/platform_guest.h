#pragma once

#include <memory>
#include <string>

// For running inside a program that handles signals and starts processes itself, such as Python.

namespace voxkiln {

/// Leaves interruptions to the other threads. Threads and processes that this one starts, such as the
/// driver's workers and its linker, inherit that.
void shieldThreadFromInterruptions();

/// The program's signal handlers, as they are when this is made.
///
/// LLVM, inside PoCL, replaces them once in the life of a process. Its own delete the files of a kernel that
/// is being built, and swallow SIGUSR1.
class HostSignalHandlers {
public:
    HostSignalHandlers();
    ~HostSignalHandlers();
    HostSignalHandlers(const HostSignalHandlers&) = delete;
    HostSignalHandlers& operator=(const HostSignalHandlers&) = delete;

    /// Puts them back if LLVM has displaced them, and leaves the program's own changes alone.
    void reinstate() const;

private:
    struct Saved;
    std::unique_ptr<Saved> saved_;
};

/// Mends an environment variable that a library has cut up in place while this lived.
class KeptVariable {
public:
    explicit KeptVariable(const char* name);
    ~KeptVariable();
    KeptVariable(const KeptVariable&) = delete;
    KeptVariable& operator=(const KeptVariable&) = delete;

private:
    const char* name_;
    char* place_;
    std::string value_;
};

}  // namespace voxkiln
