#pragma once

namespace voxkiln {

/// Hands freed memory back to the system. glibc keeps it for each thread that once used it, which adds up to
/// gigabytes in a long session. It takes milliseconds, and makes the next allocations slower.
void releaseFreedMemory();

}  // namespace voxkiln
