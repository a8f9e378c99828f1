#include "core/formats/tiff/sink.h"

#include <tiff.h>

#include "core/formats/tiff/descriptions.h"
#include "core/formats/tiff/imagej_extras.h"

namespace voxkiln {
namespace {

constexpr std::int64_t kEntriesPerPage = 14;
constexpr std::size_t kDirectoryBatchBytes = 1 << 20;
/// Not the colour table: ImageJ would take the other pages for another type, and leave them out.
constexpr std::array<std::uint16_t, 4> kFirstPageOnly{TIFFTAG_IMAGEDESCRIPTION, TIFFTAG_SOFTWARE,
                                                      kImageJCountsTag, kImageJDataTag};

}  // namespace

bool imageJHolds(DType dtype) {
    return dtype == DType::UInt8 || dtype == DType::UInt16 || dtype == DType::Int16 ||
           dtype == DType::Float32;
}

TiffSink::TiffSink(const std::filesystem::path& path, const VolumeInfo& volume, TiffDialect dialect)
    : FileSink(volume),
      file_(path, RandomAccessFile::Mode::Write),
      wanted_(dialect),
      dialect_(imageJHolds(volume.dtype) ? dialect : TiffDialect::Ome),
      grid_{volume.shape.t, volume.shape.c, volume.shape.space[kZ],
            dialect_ == TiffDialect::ImageJ ? kImageJPageOrder : kOmePageOrder} {}

std::uint64_t TiffSink::directoryBytes() const {
    // One spare directory's worth covers the first page's further entries.
    return (pageCount() + 1) * DirectoryWriter::largestDirectory(kEntriesPerPage);
}

std::uint64_t TiffSink::valueBytes(const std::string& provenance) const {
    return firstDirectory(false, 0, provenance).overflow().size();
}

std::vector<std::string> TiffSink::writeDirectories(const Places& places, const std::string& provenance) {
    const auto writeText = [&](std::uint64_t offset, std::string_view bytes) {
        file_.write(offset, std::as_bytes(std::span(bytes)));
    };
    const bool bigTiff = places.end > UINT32_MAX;
    DirectoryWriter writer = firstDirectory(bigTiff, places.values, provenance);
    std::uint64_t written = places.directories;
    std::string batch;
    for (std::int64_t page = 0; page < pageCount(); ++page) {
        const bool last = page + 1 == pageCount();
        describeStrips(page, writer);
        batch += writer.directory(last ? 0 : written + batch.size() + writer.size());
        for (const std::uint16_t tag : kFirstPageOnly) {
            writer.remove(tag);
        }
        if (last || batch.size() >= kDirectoryBatchBytes) {
            writeText(written, batch);
            written += batch.size();
            batch.clear();
        }
    }
    writeText(places.values, writer.overflow());
    writeText(0, writer.header(places.directories));
    return notices(bigTiff);
}

DirectoryWriter TiffSink::firstDirectory(bool bigTiff, std::uint64_t valuesOffset,
                                         const std::string& provenance) const {
    const DType dtype = info().dtype;
    DirectoryWriter writer(bigTiff, valuesOffset);
    writer.setLong(TIFFTAG_IMAGEWIDTH, static_cast<std::uint32_t>(info().shape.space[kX]));
    writer.setLong(TIFFTAG_IMAGELENGTH, static_cast<std::uint32_t>(info().shape.space[kY]));
    writer.setShort(TIFFTAG_BITSPERSAMPLE, static_cast<std::uint16_t>(8 * byteSize(dtype)));
    writer.setShort(TIFFTAG_PHOTOMETRIC, PHOTOMETRIC_MINISBLACK);
    writer.setShort(TIFFTAG_SAMPLESPERPIXEL, 1);
    writer.setShort(TIFFTAG_SAMPLEFORMAT, dtype == DType::Complex64 ? SAMPLEFORMAT_COMPLEXIEEEFP
                                          : !isInteger(dtype)       ? SAMPLEFORMAT_IEEEFP
                                          : isSigned(dtype)         ? SAMPLEFORMAT_INT
                                                                    : SAMPLEFORMAT_UINT);
    writer.setText(TIFFTAG_SOFTWARE, "Voxkiln " VOXKILN_VERSION);

    // ImageJ names the unit in its description. Others, ImageJ reading OME-TIFF too, go by the tag.
    const Spacing& spacing = info().spacing;
    const bool inCentimetres = dialect_ != TiffDialect::ImageJ && spacing[kY] && spacing[kX];
    const StatedGrid stated = StatedGrid::of(info());
    const auto step = [&](Axis axis) {
        return stated.axes[axis].step.value_or(1) / (inCentimetres ? 1e4 : 1);
    };
    writer.setReciprocal(TIFFTAG_XRESOLUTION, step(kX));
    writer.setReciprocal(TIFFTAG_YRESOLUTION, step(kY));
    writer.setShort(TIFFTAG_RESOLUTIONUNIT, inCentimetres ? RESUNIT_CENTIMETER : RESUNIT_NONE);

    if (dialect_ == TiffDialect::ImageJ) {
        writer.setText(TIFFTAG_IMAGEDESCRIPTION, imageJDescription(info()));
        writeImageJExtras(info(), provenance, writer);
    } else {
        writer.setText(TIFFTAG_IMAGEDESCRIPTION, omeDescription(info(), provenance));
    }
    return writer;
}

std::vector<std::string> TiffSink::notices(bool bigTiff) const {
    std::vector<std::string> all;
    if (dialect_ != wanted_) {
        all.push_back("ImageJ has no " + dtypeName(info().dtype) +
                      " type, so the file is written as OME-TIFF.");
    }
    if (isInteger(info().dtype) && byteSize(info().dtype) == 8) {
        all.emplace_back(
            "The OME schema has no 64-bit integers: tifffile reads this file, but for Fiji convert it to "
            "float64.");
    }
    if (bigTiff && dialect_ == TiffDialect::ImageJ) {
        all.emplace_back("The file passes 4 GiB, so it is a BigTIFF; in Fiji, open it with Bio-Formats.");
    }
    return all;
}

void requireFitsTiff(const VolumeInfo& info) {
    const std::int64_t planes = info.shape.t * info.shape.c * info.shape.space[kZ];
    if (planes > kMostTiffPages) {
        throw UsageError("the result has " + std::to_string(planes) + " planes, and a TIFF can have " +
                         std::to_string(kMostTiffPages) + "; crop it, or write .ome.zarr");
    }
}

}  // namespace voxkiln
