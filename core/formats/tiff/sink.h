#pragma once

#include "core/base/platform.h"
#include "core/formats/tiff/directory_writer.h"
#include "core/formats/tiff/stack.h"
#include "core/formats/tiff/tiff.h"

namespace voxkiln {

/// What the writers of raw and compressed TIFF share: all but where the planes go. The directories are
/// written last, when the provenance is known.
class TiffSink : public FileSink {
protected:
    /// Where the directories go.
    struct Places {
        std::uint64_t directories = 0;  ///< followed by `directoryBytes` of room
        std::uint64_t values = 0;       ///< their longer values; `valueBytes` of them
        std::uint64_t end = 0;          ///< of the file
    };

    TiffSink(const std::filesystem::path& path, const VolumeInfo& volume, TiffDialect dialect);

    RandomAccessFile& file() { return file_; }
    std::int64_t pageCount() const { return grid_.count(); }
    std::int64_t pageOf(Frame frame, std::int64_t z) const { return grid_.indexOf(frame.t, frame.c, z); }

    std::uint64_t directoryBytes() const;
    /// Without the lists of strips.
    std::uint64_t valueBytes(const std::string& provenance) const;
    /// Completes the file, as a BigTIFF if need be, and returns the notices of `finish`.
    std::vector<std::string> writeDirectories(const Places& places, const std::string& provenance);

private:
    /// Sets the compression and the strips.
    virtual void describeStrips(std::int64_t page, DirectoryWriter& writer) const = 0;

    DirectoryWriter firstDirectory(bool bigTiff, std::uint64_t valuesOffset,
                                   const std::string& provenance) const;
    std::vector<std::string> notices(bool bigTiff) const;

    RandomAccessFile file_;
    TiffDialect wanted_;
    TiffDialect dialect_;
    PageGrid grid_;
};

}  // namespace voxkiln
