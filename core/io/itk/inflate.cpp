#include "core/io/itk/inflate.h"

#include <zlib.h>

#include <algorithm>
#include <memory>
#include <vector>

#include "core/base/platform.h"
#include "core/io/file_source.h"

namespace voxkiln {
namespace {

constexpr std::size_t kBlockBytes = 256 << 10;
constexpr int kGzipOrZlib = MAX_WBITS + 32;

}  // namespace

void inflateFile(const std::filesystem::path& path, std::uint64_t offset, std::uint64_t skip,
                 std::span<std::byte> out, InflateUpTo upTo) {
    const RandomAccessFile file(path, RandomAccessFile::Mode::Read);
    const std::uint64_t size = fileSize(path);
    z_stream stream{};
    if (inflateInit2(&stream, kGzipOrZlib) != Z_OK) {
        throw OutOfMemory("there is not enough RAM to decompress a file");
    }
    const std::unique_ptr<z_stream, int (*)(z_stream*)> cleanUp(&stream, inflateEnd);
    std::vector<std::byte> input(kBlockBytes);
    std::vector<std::byte> discarded(kBlockBytes);
    for (bool ended = false; !out.empty() || (upTo == InflateUpTo::End && !ended);) {
        if (stream.avail_in == 0 && offset < size) {
            input.resize(std::min<std::uint64_t>(kBlockBytes, size - offset));
            file.read(offset, input);
            offset += input.size();
            stream.next_in = reinterpret_cast<Bytef*>(input.data());
            stream.avail_in = static_cast<uInt>(input.size());
        }
        if (ended) {
            inflateReset(&stream);  // parallel compressors write several streams in a row
        }
        const std::span<std::byte> target = skip > 0 || out.empty() ? discarded : out;
        const auto room = static_cast<uInt>(
            std::min<std::uint64_t>({target.size(), kBlockBytes, skip > 0 ? skip : kBlockBytes}));
        stream.next_out = reinterpret_cast<Bytef*>(target.data());
        stream.avail_out = room;
        const int status = inflate(&stream, Z_NO_FLUSH);
        if (status != Z_OK && status != Z_STREAM_END) {
            throw cannotRead(
                path, status == Z_BUF_ERROR ? "the file is cut short" : "its compressed data is damaged");
        }
        ended = status == Z_STREAM_END;
        const std::size_t produced = room - stream.avail_out;
        if (skip > 0) {
            skip -= produced;
        } else if (!out.empty()) {
            out = out.subspan(produced);
        }
    }
}

}  // namespace voxkiln
