#pragma once

#include <cstdint>
#include <filesystem>
#include <memory>
#include <span>
#include <vector>

#include "core/base/platform.h"

struct z_stream_s;

namespace voxkiln {

/// Reads the gzip or zlib data at an offset, from its start. Throws FileError if the data is damaged or too
/// short, which ITK's MetaImage and NIfTI readers let pass.
class InflatingReader {
public:
    InflatingReader(const std::filesystem::path& path, std::uint64_t offset);
    ~InflatingReader();
    InflatingReader(const InflatingReader&) = delete;
    InflatingReader& operator=(const InflatingReader&) = delete;

    void read(std::span<std::byte> out);
    void skip(std::uint64_t bytes);
    /// Goes on to the end of the stream, which proves its checksum.
    void finish();

private:
    std::size_t readSome(std::span<std::byte> out);

    std::filesystem::path path_;
    RandomAccessFile file_;
    std::uint64_t size_;
    std::uint64_t offset_;
    std::vector<std::byte> input_;
    std::unique_ptr<z_stream_s> stream_;
    bool hasEnded_ = false;
};

}  // namespace voxkiln
