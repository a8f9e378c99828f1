#include "core/pipeline/stages.h"

#include <algorithm>
#include <limits>

#include "core/base/files.h"
#include "core/base/scratch_file.h"
#include "core/base/text.h"
#include "core/ops/sweep.h"
#include "core/volume/memory_source.h"
#include "core/volume/raw_layout.h"

namespace voxkiln {
namespace {

/// Each is an open file, of which some systems allow only 256.
constexpr std::size_t kMostOnDisk = 128;

FileError spillFailure(const std::filesystem::path& folder, const FileError& error) {
    // The file's own name would mean nothing to the user.
    const std::string message = error.what();
    return FileError{"cannot keep passing results in the temporary folder " + quotePath(folder) +
                         message.substr(std::min(message.rfind(':'), message.size())),
                     Remedy::RaiseMemory, "set TMPDIR to a disk with room"};
}

class SpillFile final : public Source, public Sink {
public:
    SpillFile(VolumeInfo info, const std::filesystem::path& folder)
        : info_(std::move(info)), name_(folder, ".voxkiln-stage"), file_(name_) {}

    const VolumeInfo& info() const override { return info_; }
    std::string identity() const override { return pathToUtf8(name_.path()); }

    void write(Frame frame, const Box3& box, std::span<const std::byte> voxels) override {
        try {
            forEachRun(info_, frame, box, [&](const ByteRun& run) {
                file_.write(run.inWhole, voxels.subspan(run.inBox, run.size));
            });
        } catch (const FileError& error) {
            throw spillFailure(name_.path().parent_path(), error);
        }
    }

private:
    void readFrame(Frame frame, const Box3& box, int /*level*/, std::span<std::byte> out) const override {
        forEachRun(info_, frame, box,
                   [&](const ByteRun& run) { file_.read(run.inWhole, out.subspan(run.inBox, run.size)); });
    }

    VolumeInfo info_;
    TemporaryFile name_;
    ScratchFile file_;
};

struct VolumeInRam {
    MemorySource source;
    MemorySink sink;

    explicit VolumeInRam(const Volume& volume) : source(volume), sink(volume) {}
};

/// Leaves half of the free space, which the result may need.
std::optional<std::filesystem::path> folderWithRoom(std::uint64_t bytes) {
    std::error_code error;
    const std::filesystem::path folder = std::filesystem::temp_directory_path(error);
    const bool hasRoom = !error && std::filesystem::space(folder, error).available / 2 >= bytes && !error;
    return hasRoom ? std::optional(folder) : std::nullopt;
}

}  // namespace

Stages::Stages(const MemoryBudget& budget, const KeptResults& kept)
    : kept_(kept),
      hostBytes_(budget.host),
      storeBytes_(budget.limitsReadCaches ? budget.host / 2 : budget.host),
      readCaches_(budget.limitsReadCaches ? std::optional(budget.host / 2) : std::nullopt) {
    const auto count = [this](const Store& store) {
        (dynamic_cast<const MemorySource*>(store.source.get()) != nullptr ? inMemory_ : onDisk_)
            .push_back(store.source);
    };
    for (const auto& entry : kept.whole) {
        count(entry.second.store);
    }
    for (const KeptResults::Input& input : kept.inputs) {
        count(input.store);
    }
}

Store Stages::tryToMakeStore(DType dtype, const Box& box, std::size_t mostOnDisk) {
    const VolumeInfo info = VolumeInfo::of(box.shape(), dtype);
    const std::lock_guard lock(mutex_);
    std::erase_if(inMemory_, std::mem_fn(&std::weak_ptr<const Source>::expired));
    std::erase_if(onDisk_, std::mem_fn(&std::weak_ptr<const Source>::expired));
    std::uint64_t bytes = info.bytes();
    for (const auto& held : inMemory_) {
        const std::shared_ptr<const Source> source = held.lock();
        bytes += source ? source->info().bytes() : 0;
    }
    if (bytes <= storeBytes_) {
        const auto volume = std::make_shared<VolumeInRam>(Volume(info));
        Store store{{volume, &volume->source}, {}, box.space.begin(), &volume->sink};
        inMemory_.push_back(store.source);
        return store;
    }
    const auto folder = folderWithRoom(info.bytes());
    if (!folder || onDisk_.size() >= mostOnDisk) {
        return {};
    }
    try {
        const auto file = std::make_shared<SpillFile>(info, *folder);
        onDisk_.push_back(file);
        return {file, {}, box.space.begin(), file.get()};
    } catch (const FileError& error) {
        throw spillFailure(*folder, error);
    }
}

Store Stages::makeStore(DType dtype, const Box3& box, const std::string& stepName) {
    Store store = tryToMakeStore(dtype, {.space = box}, std::numeric_limits<std::size_t>::max());
    if (!store.source) {
        throw DoesNotFit(stepName + " needs " + formatBytes(box.voxels() * byteSize(dtype)) +
                             " of RAM, or twice that in the temporary folder",
                         Remedy::RaiseMemory, "set TMPDIR to a disk with room");
    }
    return store;
}

Store Stages::roomIfAny(DType dtype, const Box& box, bool mayUseDisk) {
    try {
        return tryToMakeStore(dtype, box, mayUseDisk ? kMostOnDisk : 0);
    } catch (const FileError&) {
        return {};
    }
}

bool Stages::add(const NodeFrame& of, const Box3& box, bool mayUseDisk,
                 const std::function<void(Sink&)>& fill) {
    Store store = roomIfAny(of.node->info.dtype, {.space = box}, mayUseDisk);
    if (!store.source) {
        return false;
    }
    fill(*store.sink);
    keep(of, box, std::move(store));
    return true;
}

void Stages::keep(const NodeFrame& of, const Box3& box, Store store) {
    const std::lock_guard lock(mutex_);
    stages_.push_back({of, box, std::move(store)});
}

Store Stages::find(const NodeFrame& of, const Box3& box) const {
    if (const auto whole = kept_.whole.find(of.node->key);
        whole != kept_.whole.end() && whole->second.channels.contains({of.frame.c, of.frame.c + 1})) {
        return {whole->second.store.source, {of.frame.t, of.frame.c - whole->second.channels.begin}};
    }
    const std::lock_guard lock(mutex_);
    for (const Stage& stage : stages_) {
        if (stage.of == of && stage.box.contains(box)) {
            return stage.store;
        }
    }
    return {};
}

bool Stages::empty() const {
    const std::lock_guard lock(mutex_);
    return stages_.empty();
}

void Stages::drop(const NodeFrame& finished, const std::optional<NodeFrame>& next) {
    const std::vector<NodeFrame> used = upstreamOf(finished);
    const std::vector<NodeFrame> needed = next ? upstreamOf(*next) : std::vector<NodeFrame>{};
    const std::lock_guard lock(mutex_);
    stages_.remove_if([&](const Stage& stage) {
        const bool isSameFrame = stage.of.frame == finished.frame;
        return (isSameFrame || std::ranges::count(used, stage.of) > 0) &&
               std::ranges::count(needed, stage.of) == 0;
    });
}

}  // namespace voxkiln
