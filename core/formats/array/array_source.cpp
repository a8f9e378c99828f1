#include "core/formats/array/array_source.h"

#include <cstring>
#include <mutex>

#include "core/base/read_cache_limit.h"
#include "core/base/scratch_file.h"
#include "core/base/text.h"
#include "core/formats/array/inflate.h"
#include "core/formats/limits.h"
#include "core/store/bytes.h"
#include "core/store/chunk_cache.h"
#include "core/store/chunking.h"

namespace voxkiln {
namespace {

namespace fs = std::filesystem;

/// Reading one of interleaved channels means reading all, so with more than this they are taken apart once.
constexpr std::int64_t kMostChannelsReadSingly = 4;
constexpr std::uint64_t kArrayBandBytes = 4 << 20;

void applyScaling(const ArrayStorage::Scaling& scaling, std::span<const std::byte> stored, DType dtype,
                  std::span<std::byte> out) {
    visitDType(scaling.stored, [&](auto value) {
        for (std::size_t i = 0; i < stored.size() / sizeof(value); ++i) {
            std::memcpy(&value, &stored[i * sizeof(value)], sizeof(value));
            const double wide = static_cast<double>(value) * scaling.slope + scaling.intercept;
            const auto narrow = static_cast<float>(wide);
            if (dtype == DType::Float64) {
                std::memcpy(&out[i * sizeof(wide)], &wide, sizeof(wide));
            } else {
                std::memcpy(&out[i * sizeof(narrow)], &narrow, sizeof(narrow));
            }
        }
    });
}

class ArraySource final : public FileSource {
public:
    ArraySource(const fs::path& path, const FileContents& described, ArrayStorage storage)
        : FileSource(path, "", described),
          storage_(std::move(storage)),
          file_(storage_.file, RandomAccessFile::Mode::Read),
          stored_(VolumeInfo::of(info().shape, storage_.scaling       ? storage_.scaling->stored
                                               : storage_.holdsHalves ? DType::UInt16
                                                                      : info().dtype)) {
        const Shape& shape = stored_.shape;
        const std::uint64_t size = fileSize(storage_.file);
        const std::uint64_t present = size - std::min(size, storage_.offset);
        const std::uint64_t planes = shape.t * shape.c * shape.space[kZ];
        if (!isPacked() && present < stored_.bytes()) {
            throw missingPlanes(storage_.file, present / (stored_.bytes() / planes), planes);
        }
        std::uint64_t allFiles = fileSize(path);
        for (const fs::path& companion : described.companions) {
            allFiles += fileSize(companion);
        }
        if (stored_.bytes() / kBestDeflateRatio > allFiles) {
            throw cannotRead(path, "the file is cut short or damaged: it is far too small for the " +
                                       formatBytes(stored_.bytes()) + " that its header promises");
        }
        if (storage_.decode && stored_.bytes() > usableMemory() / 2) {
            throw cannotRead(path,
                             "it is stored in a way that must be held in RAM, and its " +
                                 formatBytes(stored_.bytes()) +
                                 " are more than half of what there is; save it uncompressed or as TIFF");
        }
        if (shape.c > kMostChannelsReadSingly && contents().storedAxes.ends_with("YXC")) {
            const std::uint64_t rowBytes = strideOf('Y');
            bandRows_ = std::max<std::int64_t>(static_cast<std::int64_t>(kArrayBandBytes / rowBytes), 1);
            bands_.emplace(ChunkCache::capacityFor(static_cast<double>(strideOf('Z') * shape.space[kZ])));
        }
    }

private:
    /// The bytes from one index of an axis to the next.
    std::int64_t strideOf(char letter) const {
        Shape shape = stored_.shape;
        auto stride = static_cast<std::int64_t>(byteSize(stored_.dtype));
        for (const char faster : contents().storedAxes.substr(contents().storedAxes.find(letter) + 1)) {
            stride *= axisLength(shape, faster);
        }
        return stride;
    }

    bool isPacked() const { return storage_.decode || storage_.inStream; }

    void unpack() const {
        const std::lock_guard lock(mutex_);
        if (!inRam_.bytes().empty() || onDisk_) {
            return;
        }
        if (storage_.decode) {
            Volume whole(stored_);
            storage_.decode(whole.bytes());
            inRam_ = std::move(whole);
            return;
        }
        InflatingReader reader(storage_.file, storage_.offset);
        reader.skip(storage_.inStream.value_or(0));
        if (stored_.bytes() <= std::min(usableMemory() / 2, ReadCacheLimit::now())) {
            Volume whole(stored_);
            reader.read(whole.bytes());
            reader.finish();
            inRam_ = std::move(whole);
            return;
        }
        std::error_code unknown;
        const fs::path folder = fs::temp_directory_path(unknown);
        if (unknown || fs::space(folder, unknown).available < stored_.bytes()) {
            const FileError error =
                cannotRead(storage_.file, "it unpacks to " + formatBytes(stored_.bytes()) +
                                              ", and the temporary folder is missing or too small for that");
            throw FileError(error.problem().cause, Remedy::RaiseMemory, "set TMPDIR to a disk with room");
        }
        auto file = std::make_unique<ScratchFile>(TemporaryFile(folder));
        std::vector<std::byte> part;
        for (std::uint64_t done = 0; done < stored_.bytes(); done += part.size()) {
            part.resize(std::min(stored_.bytes() - done, kArrayBandBytes));
            reader.read(part);
            file->write(done, part);
        }
        reader.finish();
        onDisk_ = std::move(file);
    }

    /// `rows.start` counts from the start of the array.
    void readPlane(StoredRows rows, std::span<std::byte> out) const {
        if (inRam_.bytes().empty()) {
            rows.start += onDisk_ ? 0 : storage_.offset;
            readRows(onDisk_ ? *onDisk_ : file_, rows, out);
            return;
        }
        for (std::int64_t y = 0; y < rows.rows; ++y) {
            copyValues(&inRam_.bytes()[rows.start + y * rows.rowBytes], rows.step,
                       &out[y * rows.columns * rows.valueBytes], 1, rows.columns, rows.valueBytes);
        }
    }

    /// Whole rows of a plane, one channel after another.
    std::vector<std::byte> readBand(std::int64_t planeStart, std::int64_t top) const {
        const Shape& shape = stored_.shape;
        const auto valueBytes = static_cast<std::int64_t>(byteSize(stored_.dtype));
        const std::int64_t rows = std::min(bandRows_, shape.space[kY] - top);
        std::vector<std::byte> together(rows * strideOf('Y'));
        readPlane({static_cast<std::uint64_t>(planeStart + top * strideOf('Y')), strideOf('Y'), 1, rows,
                   shape.space[kX] * shape.c, valueBytes},
                  together);
        std::vector<std::byte> apart(together.size());
        transposeValues(together, apart, rows * shape.space[kX], valueBytes);
        return apart;
    }

    void readFromBands(Frame frame, const Box3& box, std::span<std::byte> out) const {
        const std::int64_t first = box[kY].begin / bandRows_;
        const std::int64_t count = divideRoundingUp(box[kY].end, bandRows_) - first;
        const Index3& size = stored_.shape.space;
        bands_->forEach(
            count * box[kZ].size(),
            [&](std::size_t item) -> ChunkIndex {
                const auto number = static_cast<std::int64_t>(item);
                return {frame.t, box[kZ].begin + number / count, (first + number % count) * bandRows_};
            },
            [&](const ChunkIndex& at) {
                return readBand(at[0] * strideOf('T') + at[1] * strideOf('Z'), at[2]);
            },
            [&](const ChunkIndex& at, std::span<const std::byte> band) {
                const Box3 held =
                    Box3::at({at[1], at[2], 0}, {1, std::min(bandRows_, size[kY] - at[2]), size[kX]});
                const std::size_t share = band.size() / stored_.shape.c;
                copyBetweenBoxes(intersection(held, box), band.subspan(frame.c * share, share), held, out,
                                 box);
            });
    }

    void readStored(Frame frame, const Box3& box, std::span<std::byte> out) const {
        if (isPacked()) {
            unpack();
        }
        const auto valueBytes = static_cast<std::int64_t>(byteSize(stored_.dtype));
        StoredRows plane{0,         strideOf('Y'), strideOf('X') / valueBytes, box[kY].size(), box[kX].size(),
                         valueBytes};
        plane.start += frame.t * strideOf('T') + frame.c * strideOf('C') + box[kZ].begin * strideOf('Z') +
                       box[kY].begin * strideOf('Y') + box[kX].begin * strideOf('X');
        const std::size_t planeBytes = plane.rows * plane.columns * valueBytes;
        if (bands_) {
            readFromBands(frame, box, out);
        }
        for (std::int64_t z = 0; !bands_ && z < box[kZ].size(); ++z, plane.start += strideOf('Z')) {
            readPlane(plane, out.subspan(z * planeBytes, planeBytes));
        }
        if (storage_.byteOrder != std::endian::native) {
            swapBytes(out, componentSize(stored_.dtype));
        }
    }

    void readVoxels(Frame frame, const Box3& box, int /*level*/, std::span<std::byte> out) const override {
        if (!storage_.scaling) {
            readStored(frame, box, out.first(box.voxels() * byteSize(stored_.dtype)));
            if (storage_.holdsHalves) {
                widenHalves(out);
            }
            return;
        }
        std::vector<std::byte> stored(box.voxels() * byteSize(stored_.dtype));
        readStored(frame, box, stored);
        applyScaling(*storage_.scaling, stored, info().dtype, out);
    }

    ArrayStorage storage_;
    RandomAccessFile file_;
    VolumeInfo stored_;
    mutable std::mutex mutex_;
    // Once a packed array is unpacked, it is in one of these.
    mutable Volume inRam_;
    mutable std::unique_ptr<ScratchFile> onDisk_;
    std::int64_t bandRows_ = 1;
    mutable std::optional<ChunkCache> bands_;  ///< by time point, plane and first row
};

}  // namespace

ArrayStorage ArrayStorage::deflated(const fs::path& file, std::uint64_t offset, std::uint64_t skip,
                                    std::endian byteOrder) {
    return {.file = file, .offset = offset, .byteOrder = byteOrder, .inStream = skip};
}

FileContents arrayContents(const fs::path& path, const ArrayHeader& header, const std::string& axes) {
    FileContents contents{.dtype = header.dtype, .storedAxes = {axes.rbegin(), axes.rend()}};
    if (header.sizes.empty() || header.sizes.size() + (header.components > 1 ? 1 : 0) > axes.size()) {
        throw cannotRead(
            path, "it has " + std::to_string(header.sizes.size()) + " axes, and a stack has from 1 to 5");
    }
    for (std::size_t axis = 0; axis < header.sizes.size(); ++axis) {
        axisLength(contents.shape, axes[axis]) = header.sizes[axis];
    }
    if (header.components != 1) {
        contents.shape.c = header.components;
        std::erase(contents.storedAxes, 'C');
        contents.storedAxes += 'C';
    }
    requireValidShape(path, contents.shape);
    return contents;
}

std::unique_ptr<FileSource> openArray(const fs::path& path, const FileContents& contents,
                                      ArrayStorage storage) {
    return std::make_unique<ArraySource>(path, contents, std::move(storage));
}

}  // namespace voxkiln
