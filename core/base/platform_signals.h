#pragma once

// An interruption is Ctrl+C, a request to terminate or a closed terminal.

namespace voxkiln {

/// From now on an interruption only waits to be noticed. Call it before any other thread starts.
///
/// No signal handler runs, not even one that a driver installs: LLVM's deletes the files of a kernel that is
/// being built. Child processes, such as the driver's linker, inherit this and so run to their end.
void holdInterruptions();
/// Once true, it stays so. A signal that the program was started to ignore, as by nohup, does not count.
bool wasInterrupted();
/// Ends the program as the interruption would have.
[[noreturn]] void yieldToInterruption();

}  // namespace voxkiln
