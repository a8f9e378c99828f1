#include "core/formats/zarr/level.h"

#include "core/base/files.h"
#include "core/formats/file_source.h"
#include "core/store/bytes.h"
#include "core/store/codecs.h"
#include "core/store/paths.h"

namespace voxkiln::zarr {
namespace {

namespace fs = std::filesystem;

constexpr std::uint64_t kBloscHeaderBytes = 16;
constexpr std::uint64_t kBloscSizeOffset = 12;
constexpr std::uint64_t kLargestOverhead = 256;

fs::path chunkFile(const WrittenLevel& level, std::int64_t number) {
    return fileOfChunk(level.folder, level.chunking, number);
}

}  // namespace

fs::path fileOfChunk(const fs::path& folder, const Chunking& chunking, std::int64_t number) {
    const Box box = chunking.boxOf(number);
    fs::path file = folder / std::to_string(box.t.begin) / std::to_string(box.c.begin);
    for (const Axis axis : kAxes) {
        file /= std::to_string(box.space[axis].begin / chunking.chunk[axis]);
    }
    return file;
}

void WrittenLevel::store(std::int64_t number, std::span<const std::byte> voxels) const {
    const Box3 box = chunking.boxOf(number).space;
    std::vector<std::byte> padded;
    if (box.size() != chunking.chunk) {
        padded.resize(product(chunking.chunk) * byteSize(dtype));
        copyBetweenBoxes(box, voxels, box, padded, Box3::at(box.begin(), chunking.chunk));
        voxels = padded;
    }
    TemporaryFile temporary(scratch);
    RandomAccessFile(temporary.path(), RandomAccessFile::Mode::Write)
        .write(0, compress(Codec::Blosc, voxels, effort, byteSize(dtype)));
    const fs::path file = chunkFile(*this, number);
    createFoldersIn(scratch, file.parent_path());
    temporary.moveTo(file);
}

bool WrittenLevel::has(std::int64_t number) const {
    const fs::path file = chunkFile(*this, number);
    std::error_code absent;
    const std::uint64_t size = fs::file_size(file, absent);
    return !absent && size >= kBloscHeaderBytes &&
           readNumber<std::uint32_t>(RandomAccessFile(file, RandomAccessFile::Mode::Read), kBloscSizeOffset,
                                     std::endian::little) == size;
}

bool WrittenLevel::isWhole() const {
    std::int64_t number = chunking.count();
    while (number > 0 && has(number - 1)) {  // the last are the likeliest to be lacking
        --number;
    }
    return number == 0;
}

std::vector<std::byte> WrittenLevel::load(std::int64_t number) const {
    const fs::path file = chunkFile(*this, number);
    std::vector<std::byte> padded(product(chunking.chunk) * byteSize(dtype));
    try {
        const std::string packed = readSmallFile(file, 2 * padded.size() + kLargestOverhead);
        decompress(Codec::Blosc, std::as_bytes(std::span(packed)), padded, file);
    } catch (const FileError& error) {
        std::error_code ignored;
        fs::remove(file, ignored);
        throw FileError(error.what() + std::string("; run the export again"));
    }
    const Box3 box = chunking.boxOf(number).space;
    if (box.size() == chunking.chunk) {
        return padded;
    }
    std::vector<std::byte> voxels(box.voxels() * byteSize(dtype));
    copyBetweenBoxes(box, padded, Box3::at(box.begin(), chunking.chunk), voxels, box);
    return voxels;
}

}  // namespace voxkiln::zarr
