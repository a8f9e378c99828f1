#pragma once

namespace voxkiln {

/// Hands freed memory back to the system. glibc keeps it for each thread that once used it, which adds up to
/// gigabytes in a long session. It takes milliseconds, and makes the next allocations slower.
void releaseFreedMemory();

/// From now on, large blocks go back to the system as soon as they are freed. glibc otherwise keeps some tens
/// of MiB of them, which matters under a small limit.
void keepNoFreedBlocks();

}  // namespace voxkiln
