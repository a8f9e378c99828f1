#pragma once

#include <filesystem>

#include "core/base/platform.h"
#include "core/formats/file_sink.h"

namespace voxkiln {

/// Writes a header and one array, box by box; ITK's writers would need all of it in RAM. Each format adds its
/// header, which is written last.
class ArraySink : public FileSink {
public:
    std::vector<std::string> finish(const std::string& provenance) final;

protected:
    /// Axes are x, y, z and t, fastest first, with the channels before or after them.
    enum class Channels { Interleaved, Last };

    /// `headerBytes` is the size of the header with an empty provenance.
    ArraySink(const std::filesystem::path& path, const VolumeInfo& volume, Channels channels,
              std::uint64_t headerBytes);

    /// The voxels may be of another type than the volume's.
    void writeFrame(Frame frame, const Box3& box, std::span<const std::byte> voxels) override;

private:
    /// At least `headerBytes` long.
    virtual std::string header(const std::string& provenance) const = 0;
    /// By default, if some axes have a voxel size and others, which programs will take for 1 um, have none.
    virtual std::vector<std::string> notices() const;

    void writeIntoBlocks(Frame frame, const Box3& box, std::span<const std::byte> voxels);
    void interleaveBlocks();
    void moveArray(std::uint64_t offset);

    std::filesystem::path path_;
    RandomAccessFile file_;
    Channels channels_;
    std::uint64_t offset_;
};

/// Throws UsageError if an axis is longer.
void requireAxesUpTo(std::int64_t limit, const std::string& format, const Shape& shape);
/// Throws UsageError for what ITK cannot hold in any format.
void requireFitsArray(const VolumeInfo& info);

}  // namespace voxkiln
