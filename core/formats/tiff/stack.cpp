#include "core/formats/tiff/stack.h"

#include <tiff.h>

#include <algorithm>

#include <map>
#include "core/formats/acquisition/stated_optics.h"
#include "core/formats/acquisition/taken_planes.h"
#include "core/formats/units.h"

namespace voxkiln {
namespace {

/// 1200 dpi, the finest usual setting for print, is 21 um.
constexpr double kFinestPrintedDot = 20;

}  // namespace

std::int64_t PageGrid::indexOf(std::int64_t atT, std::int64_t atC, std::int64_t atZ) const {
    std::int64_t index = 0;
    for (const char axis : order) {
        index = axis == 'T' ? index * t + atT : axis == 'C' ? index * c + atC : index * z + atZ;
    }
    return index;
}

Shape TiffStack::shape() const {
    const PageFormat& format = pages.front().format;
    Shape whole{grid.t, grid.c, {grid.z, format.height, format.width}};
    axisLength(whole, sampleAxis) *= format.samples;
    return whole;
}

TiffStack readTiffStack(const TiffFile& file, int series) {
    std::optional<TiffStack> stack;
    // Micro-Manager also writes an ImageJ header, which knows nothing of stage positions.
    for (const auto read :
         {readOmeStack, readNdTiffStack, readMicroManagerStack, readScanImageStack, readLsmStack,
          readMetaSeriesStack, readStkStack, readImageJStack, readShapedStack}) {
        if (!stack) {
            stack = read(file, series);
        }
    }
    if (!stack) {
        stack = readPlainStack(file, series);
    }
    if (stack->files.empty()) {
        stack->files = {file.path()};
    }
    requireReadable(file.path(), *stack);
    addMicroManagerSummary(file, *stack);
    completeContents(*stack);
    return std::move(*stack);
}

void completeContents(TiffStack& stack) {
    stack.contents.shape = stack.shape();
    stack.contents.dtype = stack.pages.front().format.dtype().value_or(DType::UInt8);
    keepPlausibleOptics(stack.contents);
    stack.statedGrid.applyNote(stack.note, stack.contents);
}

void requireReadable(const std::filesystem::path& path, const TiffStack& stack) {
    const auto present = std::ranges::count_if(stack.pages, &TiffPage::complete);
    if (present < std::ssize(stack.pages)) {
        throw missingPlanes(path, present, stack.pages.size());
    }
    const PageFormat& format = stack.pages.front().format;
    if (!format.dtype()) {
        const char* kind = format.sampleFormat == SAMPLEFORMAT_IEEEFP ? "floating-point"
                           : format.sampleFormat > SAMPLEFORMAT_VOID  ? "complex"
                                                                      : "integer";
        throw cannotRead(path, "Voxkiln has no " + std::to_string(format.bits) + "-bit " + kind +
                                   " voxel type; save it with 8, 16 or 32 bits");
    }
    for (const TiffPage& page : stack.pages) {
        if (page.unsupported != nullptr) {
            throw cannotRead(stack.files[page.file],
                             page.unsupported + std::string("; open it in Fiji and save it as TIFF"));
        }
        if (page.format != format) {
            throw cannotRead(stack.files[page.file],
                             "the planes of its stack differ in size or type: " + describeFormat(format) +
                                 " and " + describeFormat(page.format));
        }
    }
}

TiffStack readPlainStack(const TiffFile& file, int series) {
    return readPlainStack(file, series, imagePages(file));
}

TiffStack readPlainStack(const TiffFile& file, int series, const std::vector<TiffPage>& pages) {
    if (file.brokenOff()) {
        const auto whole = std::ranges::count_if(file.pages(), &TiffPage::complete);
        throw cannotRead(file.path(), "the file is cut short or damaged after " + std::to_string(whole) +
                                          (whole == 1 ? " page" : " pages"));
    }
    TiffStack stack;
    std::vector<PageFormat> formats;
    std::map<std::array<std::uint32_t, 5>, std::int64_t> seriesOfFormat;
    for (const TiffPage& page : pages) {
        const auto& [width, height, samples, bits, sampleFormat] = page.format;
        const std::int64_t found =
            seriesOfFormat.try_emplace({width, height, samples, bits, sampleFormat}, std::ssize(formats))
                .first->second;
        if (found == std::ssize(formats)) {
            formats.push_back(page.format);
        }
        if (found == series) {
            stack.pages.push_back(page);
        }
    }
    requireSeries(file.path(), series, formats.size());
    std::vector<std::string> names(formats.size());
    std::ranges::transform(formats, names.begin(), describeFormat);
    stack.contents.setSeries(std::move(names), series);
    stack.grid = {.z = std::ssize(stack.pages), .order = "TZC"};
    if (stack.grid.z > 1) {
        stack.contents.assumedAxes = "The file does not say what its " + std::to_string(stack.grid.z) +
                                     " pages are, so they are taken as Z.";
    }
    if (stack.pages.front().format == file.pages().front().format) {
        stack.contents.spacing = {std::nullopt, taggedPixelSize(file, kY), taggedPixelSize(file, kX)};
    }
    return stack;
}

void placeTakenPages(const std::filesystem::path& path, const std::map<Index3, TiffPage>& taken,
                     TiffStack& stack) {
    PageGrid& grid = stack.grid;
    // A page that is listed and not there is lost, and was not merely never taken.
    const auto present =
        std::ranges::count_if(taken, [](const auto& entry) { return entry.second.complete; });
    if (present < std::ssize(taken)) {
        throw missingPlanes(path, present, taken.size());
    }
    const TakenPlanes planes(path, {grid.t, grid.c, grid.z}, planesOf(taken));
    grid.t = planes.counts()[0];
    grid.z = planes.counts()[2];
    requireValidGrid(path, grid);
    TiffPage blank = taken.begin()->second;
    blank.isBlank = true;
    stack.pages.assign(grid.count(), blank);
    for (const auto& [plane, page] : taken) {
        if (planes.keeps(plane)) {
            stack.pages[grid.indexOf(plane[0], plane[1], plane[2])] = page;
        }
    }
    planes.addTo(stack.contents, {grid.z, blank.format.height, blank.format.width}, blank.format.samples);
}

std::vector<TiffPage> imagePages(const TiffFile& file) {
    std::vector<TiffPage> pages = file.pages();
    std::erase_if(pages, [](const TiffPage& page) { return page.thumbnail; });
    return pages.empty() ? file.pages() : pages;
}

std::vector<TiffPage> pagesBehind(const TiffFile& file, TiffPage first, std::int64_t count) {
    if (!first.rawOffset || !first.complete) {
        throw missingPlanes(file.path(), first.complete ? 1 : 0, count);
    }
    const std::uint64_t present = (file.size() - *first.rawOffset) / first.format.bytes();
    if (present < static_cast<std::uint64_t>(count)) {
        throw missingPlanes(file.path(), present, count);
    }
    first.directory = 0;
    first.subDirectories = 0;
    std::vector<TiffPage> pages;
    for (; std::ssize(pages) < count; *first.rawOffset += first.format.bytes()) {
        pages.push_back(first);
    }
    return pages;
}

void requireValidGrid(const std::filesystem::path& path, const PageGrid& grid) {
    if (!isValidShape({grid.t, grid.c, {grid.z, 1, 1}}) || grid.count() > kMostTiffPages) {
        throw cannotRead(path, "its header gives " + formatSize({grid.t, grid.c, grid.z}) +
                                   " planes (TCZ), and a TIFF can have from 1 to " +
                                   std::to_string(kMostTiffPages));
    }
}

std::optional<double> pixelSize(const TiffFile& file, Axis axis) {
    const std::optional<TiffField> field =
        file.first().field(axis == kX ? TIFFTAG_XRESOLUTION : TIFFTAG_YRESOLUTION);
    if (!field || field->type != TIFF_RATIONAL) {
        return std::nullopt;
    }
    const double pixels = file.numberAt<std::uint32_t>(field->offset);
    const double length = file.numberAt<std::uint32_t>(field->offset + 4);
    return pixels == 0 ? std::nullopt : std::optional(length / pixels);
}

std::optional<double> taggedPixelSize(const TiffFile& file, Axis axis) {
    const std::uint64_t unit = file.first().number(TIFFTAG_RESOLUTIONUNIT, RESUNIT_INCH);
    // The last two are not in the standard, but tifffile writes them.
    constexpr std::array kUnits{"", "", "inch", "cm", "mm", "um"};
    const std::optional<double> size =
        toMicrometres(pixelSize(file, axis), unit < kUnits.size() ? kUnits.at(unit) : "");
    return size <= kFinestPrintedDot || unit > RESUNIT_CENTIMETER ? size : std::nullopt;
}

std::string describeFormat(const PageFormat& format) {
    const std::optional<DType> dtype = format.dtype();
    return std::to_string(format.height) + " x " + std::to_string(format.width) +
           (format.samples > 1 ? " x " + std::to_string(format.samples) : "") + " " +
           (dtype && format.bits % 8 == 0 ? dtypeName(*dtype) : std::to_string(format.bits) + "-bit");
}

}  // namespace voxkiln
