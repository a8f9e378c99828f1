#include "core/formats/zarr/sink.h"

#include "core/formats/zarr/description.h"
#include "core/formats/zarr/pyramid.h"
#include "core/formats/zarr/shards.h"
#include "core/formats/zarr/zarr.h"
#include "core/store/paths.h"

namespace voxkiln::zarr {
namespace {

/// One layer of chunks, and half of the next while that is encoded.
constexpr std::uint64_t kAssemblyMemory = 96 << 20;

}  // namespace

StoreSink::StoreSink(const std::filesystem::path& folder, const VolumeInfo& info, bool compress,
                     bool isSharded)
    : FileSink(info),
      isSharded_(isSharded),
      levels_(planPyramid(folder, info, compress)),
      assembler_(finest().chunking, info.dtype, kAssemblyMemory, finest().scratch,
                 [this](std::int64_t number, std::span<const std::byte> voxels) {
                     finest().store(number, voxels);
                 }) {}

void StoreSink::complete(const std::string& provenance, const JobControl& control) {
    flush();
    if (!finest().isWhole()) {
        throw cannotWrite(finest().folder, "some of its chunks have gone; run the export again");
    }
    fillPyramid(levels_, info(), control);
    describeStore(levels_, info(), provenance, isSharded_);
    for (const WrittenLevel& level : std::span(levels_).first(isSharded_ ? levels_.size() : 0)) {
        packIntoShards(level, control);
    }
}

std::vector<std::string> StoreSink::finish(const std::string& provenance) {
    complete(provenance, {});
    return {};
}

void StoreSink::writeFrame(Frame frame, const Box3& box, std::span<const std::byte> voxels) {
    assembler_.write(frame, box, voxels);
}

std::unique_ptr<FileSink> createStore(const std::filesystem::path& path, const VolumeInfo& info,
                                      bool compress) {
    std::error_code failure;
    if (isZarrStore(path)) {
        std::filesystem::remove_all(path, failure);
    } else {
        std::filesystem::remove(path, failure);
    }
    if (failure) {
        throw cannotWrite(path, failure.message());
    }
    return std::make_unique<StoreSink>(path, info, compress);
}

}  // namespace voxkiln::zarr
