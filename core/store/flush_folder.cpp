#include "core/store/flush_folder.h"

#include <vector>

#include "core/base/platform_disk.h"
#include "core/base/worker_pool.h"
#include "core/store/paths.h"

namespace voxkiln {

void flushFolder(const std::filesystem::path& folder, const JobControl& control) {
    // The threads only wait, and a drive serves many flushes with one write of its journal.
    constexpr std::size_t kFlushesAtOnce = 16;
    constexpr std::size_t kMostListed = 4096;
    WorkerPool pool(kFlushesAtOnce);
    std::vector<std::filesystem::path> listed{folder};
    const auto flushListed = [&] {
        pool.forEach(listed.size(), [&](std::size_t item, std::size_t /*lane*/) {
            control.throwIfCancelled();
            if (const std::error_code cause = flushToDisk(listed[item])) {
                throw cannotWrite(listed[item], cause.message());
            }
        });
        listed.clear();
    };
    std::error_code failure;
    for (std::filesystem::recursive_directory_iterator entry(folder, failure), end; entry != end;
         entry.increment(failure)) {
        listed.push_back(entry->path());
        if (listed.size() == kMostListed) {
            flushListed();
        }
    }
    if (failure) {
        throw cannotWrite(folder, failure.message());
    }
    flushListed();
}

}  // namespace voxkiln
