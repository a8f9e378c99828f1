#include "core/io/itk/array_source.h"

#include <cstring>
#include <mutex>

#include "core/base/text.h"
#include "core/io/bytes.h"
#include "core/io/itk/inflate.h"
#include "core/io/limits.h"

namespace voxkiln {
namespace {

namespace fs = std::filesystem;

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
          stored_(VolumeInfo::of(info().shape, storage_.scaling ? storage_.scaling->stored : info().dtype)) {
        const Shape& shape = stored_.shape;
        const std::uint64_t size = fileSize(storage_.file);
        const std::uint64_t present = size - std::min(size, storage_.offset);
        const std::uint64_t planes = shape.t * shape.c * shape.space[kZ];
        if (!storage_.decode && present < stored_.bytes()) {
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
            throw cannotRead(
                path, "it is compressed, so it must be held in RAM, and its " + formatBytes(stored_.bytes()) +
                          " are more than half of what there is; save it uncompressed or as TIFF");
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

    std::span<const std::byte> decoded() const {
        const std::lock_guard lock(mutex_);
        if (decoded_.bytes().empty()) {
            Volume whole(stored_);
            storage_.decode(whole.bytes());
            decoded_ = std::move(whole);
        }
        return decoded_.bytes();
    }

    void readStored(Frame frame, const Box3& box, std::span<std::byte> out) const {
        const auto valueBytes = static_cast<std::int64_t>(byteSize(stored_.dtype));
        StoredRows plane{storage_.offset, strideOf('Y'),  strideOf('X') / valueBytes,
                         box[kY].size(),  box[kX].size(), valueBytes};
        plane.start += frame.t * strideOf('T') + frame.c * strideOf('C') + box[kZ].begin * strideOf('Z') +
                       box[kY].begin * strideOf('Y') + box[kX].begin * strideOf('X');
        const std::span<const std::byte> whole = storage_.decode ? decoded() : std::span<const std::byte>();
        const std::size_t rowBytes = plane.columns * valueBytes;
        for (std::int64_t z = 0; z < box[kZ].size(); ++z, plane.start += strideOf('Z')) {
            const std::span<std::byte> part = out.subspan(z * plane.rows * rowBytes, plane.rows * rowBytes);
            if (whole.empty()) {
                readRows(file_, plane, part);
                continue;
            }
            for (std::int64_t y = 0; y < plane.rows; ++y) {
                copyValues(&whole[plane.start + y * plane.rowBytes], plane.step, &part[y * rowBytes], 1,
                           plane.columns, valueBytes);
            }
        }
        if (storage_.byteOrder != std::endian::native) {
            swapBytes(out, componentSize(stored_.dtype));
        }
    }

    void readVoxels(Frame frame, const Box3& box, int /*level*/, std::span<std::byte> out) const override {
        if (!storage_.scaling) {
            readStored(frame, box, out);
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
    mutable Volume decoded_;
};

}  // namespace

ArrayStorage ArrayStorage::deflated(const fs::path& file, std::uint64_t offset, std::uint64_t skip,
                                    std::endian byteOrder) {
    return {file, 0, byteOrder, [=](std::span<std::byte> out) { inflateFile(file, offset, skip, out); }};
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
