#include "core/formats/hdf5/stored_values.h"

#include <cstring>
#include <numeric>

#include "core/base/text.h"
#include "core/store/bytes.h"

namespace voxkiln {
namespace {

/// A call costs as much as locating about a hundred chunks.
constexpr std::int64_t kChunksLocatedAtOnce = 512;
constexpr std::uint64_t kBytesOfPlacesKept = 4 << 20;

}  // namespace

Hdf5Values::Hdf5Values(ParserCalls library, Hdf5Layout layout)
    : library_(std::move(library)),
      layout_(std::move(layout)),
      file_(library_.absolute(layout_.files.back()), RandomAccessFile::Mode::Read),
      fileBytes_(fileSize(library_.absolute(layout_.files.back()))),
      places_(kBytesOfPlacesKept) {}

std::vector<std::byte> Hdf5Values::askForBytes(const char* service, JsonValue question) const {
    question.update({{"file", layout_.files.back()}, {"path", layout_.path}});
    const std::string answer = library_.askForBytes(service, question);
    const auto bytes = std::as_bytes(std::span(answer));
    return {bytes.begin(), bytes.end()};
}

Hdf5ChunkPlace Hdf5Values::locate(const Hdf5Extent& index) const {
    std::int64_t number = 0;
    for (std::size_t i = 0; i < index.size(); ++i) {
        number = number * divideRoundingUp(layout_.shape[i], layout_.block[i]) + index[i];
    }
    const std::int64_t within = number % kChunksLocatedAtOnce;
    Hdf5ChunkPlace place;
    places_.forEach(
        1, [&](std::size_t) { return ChunkIndex{number - within}; },
        [&](const ChunkIndex& first) {
            std::vector<std::byte> places =
                askForBytes(kLocateHdf5Chunks, {{"first", first[0]}, {"count", kChunksLocatedAtOnce}});
            if (places.size() != kChunksLocatedAtOnce * sizeof place) {
                throw changedWhileOpen(layout_.files.back());
            }
            return places;
        },
        [&](const ChunkIndex&, std::span<const std::byte> places) {
            std::memcpy(&place, &places[within * sizeof place], sizeof place);
        });
    return place;
}

std::vector<std::byte> Hdf5Values::readBlock(const Hdf5Extent& index, const Hdf5Extent& size) const {
    const std::size_t valueBytes = byteSize(layout_.dtype);
    const std::size_t bytes = std::accumulate(size.begin(), size.end(), valueBytes, std::multiplies());
    if (!layout_.hasPlainChunks || size != layout_.block) {
        return askForBytes(kReadHdf5Block, {{"index", index}, {"size", size}, {"bytes", bytes}});
    }
    const Hdf5ChunkPlace place = locate(index);
    if (place.bytes == 0) {
        return {place.fill.data(), place.fill.data() + valueBytes};
    }
    const auto damaged = [&](const std::string& how) {
        return cannotRead(layout_.files.back(),
                          quote(validUtf8(layout_.path)) + " has a damaged chunk, which " + how);
    };
    if (place.bytes > fileBytes_) {
        throw damaged("is larger than the file");
    }
    std::vector<std::byte> chunk(place.bytes);
    file_.read(place.offset, chunk);
    chunk = undoFilters(layout_.filters, place.skipped, std::move(chunk), bytes, layout_.files.back());
    if (chunk.size() != bytes) {
        throw damaged("does not decode to the right size");
    }
    if (layout_.byteOrder != std::endian::native) {
        swapBytes(chunk, valueBytes);
    }
    return chunk;
}

}  // namespace voxkiln
