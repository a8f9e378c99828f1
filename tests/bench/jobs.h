#pragma once

#include "core/device/context.h"

namespace voxkiln::bench {

/// The rows of whole jobs, from RAM to RAM, on a specimen of 3000 nuclei. VOXKILN_BENCH_SPECIMEN names a file
/// of its raw voxels, which is written if it is missing. `failed` is set if a result is wrong.
void registerJobs(Context& context, std::int64_t shrink, bool& failed);

}  // namespace voxkiln::bench
