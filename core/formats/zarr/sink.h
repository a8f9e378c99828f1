#pragma once

#include <filesystem>
#include <memory>

#include "core/base/job_control.h"
#include "core/formats/file_sink.h"
#include "core/formats/zarr/level.h"
#include "core/store/chunk_assembler.h"

namespace voxkiln::zarr {

/// Writes a multiscale OME-Zarr store. It counts on the chunks that `folder` holds already.
class StoreSink final : public FileSink {
public:
    StoreSink(const std::filesystem::path& folder, const VolumeInfo& info, bool compress,
              bool isSharded = false);

    const WrittenLevel& finest() const { return levels_.front(); }
    /// Waits until every chunk that is whole has its file.
    void flush() { assembler_.flush(); }
    /// Adds the coarser levels and the metadata.
    void complete(const std::string& provenance, const JobControl& control);
    std::vector<std::string> finish(const std::string& provenance) override;

private:
    void writeFrame(Frame frame, const Box3& box, std::span<const std::byte> voxels) override;

    bool isSharded_;
    std::vector<WrittenLevel> levels_;
    ChunkAssembler assembler_;
};

/// Starts afresh, as creating a file does. Throws FileError if `path` is a folder that holds anything but a
/// store.
std::unique_ptr<FileSink> createStore(const std::filesystem::path& path, const VolumeInfo& info,
                                      bool compress);

}  // namespace voxkiln::zarr
