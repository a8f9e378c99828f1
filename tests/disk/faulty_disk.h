#pragma once

#include <filesystem>
#include <functional>
#include <string>

namespace voxkiln {

enum class DiskFault { Killed, Full, ReadOnly, Vanished };

/// What this program's disk does. It never waits for a real one.
struct DiskTrouble {
    DiskFault fault = DiskFault::Killed;
    int moment = 0;                ///< how many calls that change the disk succeed before the fault
    std::filesystem::path folder;  ///< the one that vanishes
    bool canExchange = true;       ///< whether two folders can swap names in one step
};

struct DiskOutcome {
    bool struck = false;  ///< false once `moment` lies beyond the job's end
    bool succeeded = false;
    std::string complaint;  ///< of a FileError
};

/// Runs `job` in a child process. Throws if that crashes, or throws anything but a FileError.
DiskOutcome runInTrouble(const DiskTrouble& trouble, const std::function<void()>& job);

}  // namespace voxkiln
