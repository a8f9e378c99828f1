#include "core/device/program_cache.h"

#include <algorithm>

namespace voxkiln {

ProgramCache::Loaded& ProgramCache::use(const std::string& key) {
    Loaded& loaded = kernels_[key];
    loaded.lastUse = ++uses_;
    if (kernels_.size() > std::max<std::size_t>(mostLoaded_, 1)) {
        // A queued launch holds on to its kernel.
        kernels_.erase(
            std::ranges::min_element(kernels_, {}, [](const auto& entry) { return entry.second.lastUse; }));
    }
    return loaded;
}

cl::Kernel ProgramCache::get(const std::string& key, const KernelSpec& spec) {
    Loaded& loaded = use(key);
    if (loaded.kernel() == nullptr) {
        // After a failure the entry is empty again: the cause may pass, as a lack of memory does.
        const std::shared_ptr<Build> build = std::move(loaded.build);
        awaited_ += build && build->isDone() ? 0 : 1;
        const ProgramBuilder::Built built = build ? build->take() : builder_.build(spec);
        ++(built.wasOnDisk ? loadedFromDisk_ : compiled_);
        loaded.kernel = built.kernel;
    }
    return loaded.kernel;
}

bool ProgramCache::isLoaded(const std::string& key) const {
    const auto found = kernels_.find(key);
    return found != kernels_.end() && found->second.kernel() != nullptr;
}

bool ProgramCache::isReady(const std::string& key) const {
    const auto found = kernels_.find(key);
    return isLoaded(key) || (found != kernels_.end() && found->second.build && found->second.build->isDone());
}

std::shared_ptr<ProgramCache::Build> ProgramCache::startVariant(const KernelSpec& spec) const {
    return std::make_shared<Build>([builder = builder_, spec] { return builder.buildVariant(spec); });
}

void ProgramCache::buildInBackground(const std::string& key, const KernelSpec& spec) {
    if (const std::shared_ptr<Build> other = background_.lock(); !other || other->isDone()) {
        if (Loaded& loaded = use(key); !loaded.build && loaded.kernel() == nullptr) {
            background_ = loaded.build = startVariant(spec);
        }
    }
}

bool ProgramCache::buildsWithin(const std::string& key, const KernelSpec& spec,
                                std::chrono::duration<double> patience, const std::stop_token& stop) {
    if (!isReady(key)) {
        Loaded& loaded = use(key);
        loaded.build = loaded.build ? loaded.build : startVariant(spec);
        ++awaited_;
        if (!loaded.build->endsWithin(patience, stop)) {
            return false;
        }
    }
    get(key, spec);
    return true;
}

}  // namespace voxkiln
