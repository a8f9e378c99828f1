#include <cstring>
#include <limits>
#include <mutex>

#include "core/base/text.h"
#include "core/formats/array/array_sink.h"
#include "core/formats/array/array_source.h"
#include "core/formats/formats.h"
#include "core/formats/mrc/cell.h"
#include "core/formats/stack_note.h"
#include "core/store/bytes.h"

namespace voxkiln {
namespace {

namespace fs = std::filesystem;

// Offsets in the MRC2014 header.
constexpr int kMrcSizes = 0;
constexpr int kMrcMode = 12;
constexpr int kMrcStart = 16;
constexpr int kCellSamples = 28;
constexpr int kCellLengths = 40;
constexpr int kCellAngles = 52;
constexpr int kAxisOrder = 64;
constexpr int kSmallestValue = 76;
constexpr int kLargestValue = 80;
constexpr int kMeanValue = 84;
constexpr int kSpaceGroup = 88;
constexpr int kExtendedHeaderBytes = 92;
constexpr int kPriismMark = 96;
constexpr int kExtendedHeaderKind = 104;
constexpr int kVersion = 108;
constexpr int kImodMark = 152;
constexpr int kImodFlags = 156;
constexpr int kMrcOrigin = 196;
constexpr int kMapMark = 208;
constexpr int kMachineStamp = 212;
constexpr int kDeviation = 216;
constexpr std::uint64_t kHeaderBytes = 1024;

constexpr std::int16_t kPriism = -16224;
constexpr std::int32_t kMrcHalves = 12;
constexpr std::int32_t kImod = 1146047817;
/// Our extended header is this and the stack note, filled up to whole lines of 80 characters.
constexpr std::string_view kMrcNoteStart = "voxkiln_stack=";

ArrayHeader mrcArrayHeader(std::span<const std::byte> bytes, const fs::path& path) {
    // Not every writer sets the machine stamp, but only one byte order gives small numbers.
    for (const std::endian order : {std::endian::little, std::endian::big}) {
        const auto integer = [&](int offset) -> std::int64_t {
            return decodeNumber<std::uint32_t>(bytes.subspan(offset), order);
        };
        ArrayHeader header{.sizes = {integer(kMrcSizes), integer(kMrcSizes + 4), integer(kMrcSizes + 8)},
                           .byteOrder = order};
        const std::int64_t mode = integer(kMrcMode);
        if (std::ranges::min(header.sizes) < 1 || std::ranges::min(header.sizes) > UINT16_MAX ||
            mode > UINT8_MAX ||
            std::max({integer(kAxisOrder), integer(kAxisOrder + 4), integer(kAxisOrder + 8)}) > 3) {
            continue;
        }
        switch (mode) {
            case 0: break;
            case 1: header.dtype = DType::Int16; break;
            case 2:
            case kMrcHalves: header.dtype = DType::Float32; break;
            case 3:
            case 4:
                throw cannotRead(path, "it holds half of a Fourier transform, which Voxkiln does not read");
            case 6: header.dtype = DType::UInt16; break;
            case 16: header.components = 3; break;
            default:
                throw cannotRead(path, "Voxkiln lacks the voxel type of MRC mode " + std::to_string(mode) +
                                           "; save it as float32");
        }
        return header;
    }
    throw cannotRead(path, "its header is cut short, damaged or of another format");
}

MrcCell mrcCell(std::span<const std::byte> bytes, std::endian order) {
    MrcCell cell;
    const auto read = [&]<class Number>(int offset, std::array<Number, 3>& numbers) {
        for (std::size_t i = 0; i < numbers.size(); ++i) {
            numbers[i] = decodeNumber<Number>(bytes.subspan(offset + i * sizeof(Number)), order);
        }
    };
    read(kMrcStart, cell.start);
    read(kCellSamples, cell.samples);
    read(kCellLengths, cell.lengths);
    read(kCellAngles, cell.angles);
    read(kAxisOrder, cell.axisOrder);
    read(kMrcOrigin, cell.origin);
    return cell;
}

std::string mrcExtendedHeader(const VolumeInfo& info) {
    std::string text = formatStackNote(info);
    if (!text.empty()) {
        text.insert(0, kMrcNoteStart);
        text.resize(roundUp(std::ssize(text), 80), ' ');
    }
    return text;
}

std::string mrcStackNote(const fs::path& path, const RandomAccessFile& file, std::uint64_t extendedBytes) {
    if (extendedBytes > 2 * kLargestStackNote || kHeaderBytes + extendedBytes > fileSize(path)) {
        return {};
    }
    std::string text(extendedBytes, ' ');
    file.read(kHeaderBytes, std::as_writable_bytes(std::span(text)));
    return text.starts_with(kMrcNoteStart) ? std::string(trim(text).substr(kMrcNoteStart.size())) : "";
}

class MrcSink final : public ArraySink {
public:
    MrcSink(const fs::path& file, const VolumeInfo& volume)
        : ArraySink(file, volume, Channels::Last, kHeaderBytes + mrcExtendedHeader(volume).size()) {}

private:
    template <class Given, class Stored = Given>
    void writeAs(const Box3& box, std::span<const std::byte> voxels) {
        std::vector<Stored> stored(voxels.size() / sizeof(Given));
        auto lowest = std::numeric_limits<Stored>::max();
        auto highest = std::numeric_limits<Stored>::lowest();
        for (std::size_t i = 0; i < stored.size(); ++i) {
            Given value{};
            std::memcpy(&value, &voxels[i * sizeof(value)], sizeof(value));
            stored[i] = static_cast<Stored>(value);  // NOLINT(bugprone-signed-char-misuse): it is a number
            lowest = std::min(lowest, stored[i]);    // passes over NaN
            highest = std::max(highest, stored[i]);
        }
        ArraySink::writeFrame({}, box, std::as_bytes(std::span(stored)));
        const std::lock_guard lock(mutex_);
        lowest_ = std::min<float>(lowest_, lowest);
        highest_ = std::max<float>(highest_, highest);
    }

    void writeFrame(Frame /*frame*/, const Box3& box, std::span<const std::byte> voxels) override {
        switch (info().dtype) {
            case DType::UInt8: return writeAs<std::uint8_t, std::uint16_t>(box, voxels);
            case DType::Int8: return writeAs<std::int8_t, std::int16_t>(box, voxels);
            case DType::UInt16: return writeAs<std::uint16_t>(box, voxels);
            case DType::Int16: return writeAs<std::int16_t>(box, voxels);
            default: return writeAs<float>(box, voxels);
        }
    }

    std::string header(const std::string& /*provenance*/) const override {
        std::string bytes(kHeaderBytes, '\0');
        const auto put = [&](int offset, const std::string& value) {
            bytes.replace(offset, value.size(), value);
        };
        for (const Axis axis : kAxes) {
            put(kMrcSizes + 4 * (kX - axis), bytesOf(static_cast<std::int32_t>(info().shape.space[axis])));
        }
        const MrcCell cell = MrcCell::of(info());
        put(kMrcStart, bytesOf(cell.start, cell.samples, cell.lengths, cell.angles, cell.axisOrder));
        put(kMrcOrigin, bytesOf(cell.origin));
        const std::string extended = mrcExtendedHeader(info());
        if (!extended.empty()) {
            put(kExtendedHeaderBytes, bytesOf(static_cast<std::int32_t>(extended.size())));
            put(kExtendedHeaderKind, "MRCO");
        }
        put(kMrcMode, bytesOf<std::int32_t>(!isInteger(info().dtype) ? 2 : isSigned(info().dtype) ? 1 : 6));
        put(kSmallestValue, bytesOf(lowest_, highest_));
        // A mean below the smallest value and a negative deviation say that they are not known.
        put(kMeanValue, bytesOf(lowest_ - std::max(1.0F, std::abs(lowest_) / 1024)));
        put(kDeviation, bytesOf(-1.0F));
        put(kSpaceGroup, bytesOf(std::int32_t{1}));
        put(kVersion, bytesOf(std::int32_t{20140}));
        put(kMapMark, "MAP ");
        put(kMachineStamp, std::endian::native == std::endian::little ? "DD" : "\x11\x11");
        return bytes + extended;
    }

    std::vector<std::string> notices() const override {
        std::vector<std::string> all;
        if (byteSize(info().dtype) == 1) {
            all.push_back("Programs disagree on the sign of 8-bit MRC, so the same values are written as " +
                          dtypeName(isSigned(info().dtype) ? DType::Int16 : DType::UInt16) + ".");
        }
        if (info().isPlacedWithoutUnit) {
            all.emplace_back(
                "MRC has no field for a voxel size or origin without a unit, so only Voxkiln will find "
                "them.");
        }
        if (!MrcCell::of(info()).hasDirection(info().toWorld().direction())) {
            all.emplace_back(
                "MRC has no field for mirrored or turned axes, so other programs will not show the stack in "
                "its place.");
        }
        return all;
    }

    std::mutex mutex_;
    float lowest_ = std::numeric_limits<float>::max();
    float highest_ = std::numeric_limits<float>::lowest();
};

std::unique_ptr<FileSource> openMrc(const fs::path& path, const OpenOptions& options) {
    requireSeries(path, options.series, 1);
    const RandomAccessFile file(path, RandomAccessFile::Mode::Read);
    std::array<std::byte, kHeaderBytes> bytes{};
    file.read(0, bytes);
    for (const std::endian order : {std::endian::little, std::endian::big}) {
        if (readNumber<std::int16_t>(file, kPriismMark, order) == kPriism) {
            return deltaVisionFormats().front().open(path, options);
        }
    }
    const ArrayHeader header = mrcArrayHeader(bytes, path);
    const auto integer = [&](int offset) {
        return decodeNumber<std::int32_t>(std::span(bytes).subspan(offset), header.byteOrder);
    };
    const auto real = [&](int offset) { return std::bit_cast<float>(integer(offset)); };
    FileContents contents = arrayContents(path, header);
    // These space groups mean a stack of volumes, each as deep as the cell.
    if (const std::int64_t depth = integer(kCellSamples + 8); integer(kSpaceGroup) >= 401 &&
                                                              integer(kSpaceGroup) <= 630 && depth > 0 &&
                                                              header.sizes[2] % depth == 0) {
        contents.shape.t = header.sizes[2] / depth;
        contents.shape.space[kZ] = depth;
    }
    if (byteSize(header.dtype) == 1 && header.components == 1) {
        // The standard says signed. IMOD has a flag, and older files show it by their values.
        const bool isUnsigned =
            integer(kImodMark) == kImod ? (integer(kImodFlags) & 1) == 0 : real(kLargestValue) > INT8_MAX;
        contents.dtype = isUnsigned ? DType::UInt8 : DType::Int8;
    }
    const auto extendedBytes = static_cast<std::uint32_t>(integer(kExtendedHeaderBytes));
    mrcCell(bytes, header.byteOrder).place().addTo(contents, mrcStackNote(path, file, extendedBytes));
    return openArray(path, contents,
                     {.file = path,
                      .offset = kHeaderBytes + extendedBytes,
                      .byteOrder = header.byteOrder,
                      .holdsHalves = integer(kMrcMode) == kMrcHalves});
}

std::unique_ptr<FileSink> createMrc(const fs::path& path, const VolumeInfo& info) {
    return std::make_unique<MrcSink>(path, withUnitStepsWhereUnknown(info));
}

void requireFitsMrc(const VolumeInfo& info) {
    if (info.shape.t > 1 || info.shape.c > 1) {
        throw UsageError("MRC cannot hold several channels or time points; write .tif or .nrrd");
    }
    if (info.dtype == DType::Complex64) {
        throw UsageError("complex64 voxels are not written as MRC; write .ome.tif or .nrrd");
    }
    if (byteSize(info.dtype) > 2 && info.dtype != DType::Float32) {
        throw UsageError("MRC cannot hold " + dtypeName(info.dtype) +
                         " voxels; convert them to float32, or write .ome.tif or .nrrd");
    }
    requireAxesUpTo(UINT16_MAX, "MRC", info.shape);
}

}  // namespace

std::vector<Format> mrcFormats() {
    return {{"MRC", {".mrc"}, {".map", ".rec"}, openMrc, createMrc, requireFitsMrc}};
}

}  // namespace voxkiln
