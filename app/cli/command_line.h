#pragma once

namespace voxkiln {

/// Runs one command and returns the exit status: 0 done, 1 failed, 2 bad usage or parameter.
int runCommandLine(int argc, char** argv) noexcept;

}  // namespace voxkiln
