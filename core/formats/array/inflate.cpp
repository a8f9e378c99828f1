#include "core/formats/array/inflate.h"

#include <zlib.h>

#include <algorithm>

#include "core/formats/file_source.h"

namespace voxkiln {
namespace {

constexpr std::size_t kBlockBytes = 256 << 10;
constexpr int kGzipOrZlib = MAX_WBITS + 32;

}  // namespace

InflatingReader::InflatingReader(const std::filesystem::path& path, std::uint64_t offset)
    : path_(path),
      file_(path, RandomAccessFile::Mode::Read),
      size_(fileSize(path)),
      offset_(offset),
      stream_(std::make_unique<z_stream>()) {
    if (inflateInit2(stream_.get(), kGzipOrZlib) != Z_OK) {
        throw OutOfMemory("there is not enough RAM to decompress a file");
    }
}

InflatingReader::~InflatingReader() {
    inflateEnd(stream_.get());
}

void InflatingReader::read(std::span<std::byte> out) {
    while (!out.empty()) {
        out = out.subspan(readSome(out));
    }
}

void InflatingReader::skip(std::uint64_t bytes) {
    std::vector<std::byte> discarded;
    for (; bytes > 0; bytes -= discarded.size()) {
        discarded.resize(std::min<std::uint64_t>(bytes, kBlockBytes));
        read(discarded);
    }
}

void InflatingReader::finish() {
    std::vector<std::byte> discarded(kBlockBytes);
    while (!hasEnded_) {
        readSome(discarded);
    }
}

std::size_t InflatingReader::readSome(std::span<std::byte> out) {
    if (stream_->avail_in == 0 && offset_ < size_) {
        input_.resize(std::min<std::uint64_t>(kBlockBytes, size_ - offset_));
        file_.read(offset_, input_);
        offset_ += input_.size();
        stream_->next_in = reinterpret_cast<Bytef*>(input_.data());
        stream_->avail_in = static_cast<uInt>(input_.size());
    }
    if (hasEnded_) {
        inflateReset(stream_.get());  // parallel compressors write several streams in a row
    }
    const auto room = static_cast<uInt>(std::min(out.size(), kBlockBytes));
    stream_->next_out = reinterpret_cast<Bytef*>(out.data());
    stream_->avail_out = room;
    const int status = inflate(stream_.get(), Z_NO_FLUSH);
    if (status != Z_OK && status != Z_STREAM_END) {
        throw cannotRead(path_,
                         status == Z_BUF_ERROR ? "the file is cut short" : "its compressed data is damaged");
    }
    hasEnded_ = status == Z_STREAM_END;
    return room - stream_->avail_out;
}

}  // namespace voxkiln
