#include "core/base/platform_heap.h"

#include <cstdlib>

#if defined(__linux__) && defined(__GLIBC__)
#include <malloc.h>
#endif

namespace voxkiln {

void releaseFreedMemory() {
#if defined(__linux__) && defined(__GLIBC__)
    malloc_trim(0);
#endif
}

void keepNoFreedBlocks() {
#if defined(__linux__) && defined(__GLIBC__)
    mallopt(M_MMAP_THRESHOLD, 256 << 10);
#endif
}

}  // namespace voxkiln
