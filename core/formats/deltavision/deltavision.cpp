// DeltaVision's files are MRC in the dialect of Priism, which has wavelengths and time points.

#include "core/base/text.h"
#include "core/formats/acquisition/stated_grid.h"
#include "core/formats/acquisition/stated_optics.h"
#include "core/formats/acquisition/stated_times.h"
#include "core/formats/array/array_place.h"
#include "core/formats/array/array_source.h"
#include "core/formats/formats.h"
#include "core/formats/records.h"
#include "core/formats/units.h"

namespace voxkiln {
namespace {

class DeltaVisionHeader {
public:
    static constexpr std::uint64_t kBytes = 1024;

    enum Offset {
        kWidth = 0,
        kHeight = 4,
        kSections = 8,
        kPixelType = 12,
        kStepX = 40,
        kExtendedBytes = 92,
        kMark = 96,
        kSectionIntegers = 128,
        kSectionFloats = 130,
        kLens = 162,
        kTimePoints = 180,
        kSequence = 182,
        kChannels = 196,
        kWavelengths = 198
    };
    /// The floats that the extended header has for each section.
    enum Field { kSeconds = 1, kStageX, kStageY, kStageZ, kExcitation = 10, kEmission };

    explicit DeltaVisionHeader(const RecordFile& file) : bytes_(file.read(0, kBytes)) {
        constexpr std::int16_t kPriism = -16224;
        order = number<std::int16_t>(kMark) == kPriism ? std::endian::little : std::endian::big;
        if (number<std::int16_t>(kMark) != kPriism) {
            throw cannotRead(file.path(), "it is not a DeltaVision file, or its header is damaged");
        }
        extended_ = file.readMetadata(kBytes, number<std::uint32_t>(kExtendedBytes));
    }

    std::endian order = std::endian::little;

    template <class Number>
    Number number(std::size_t offset) const {
        return decodeNumber<Number>(std::span(bytes_).subspan(offset), order);
    }

    std::uint64_t dataOffset() const { return kBytes + extended_.size(); }

    std::optional<double> field(std::int64_t section, Field field) const {
        const std::uint64_t integers = number<std::uint16_t>(kSectionIntegers);
        const std::uint64_t floats = number<std::uint16_t>(kSectionFloats);
        const std::uint64_t at = 4 * (section * (integers + floats) + integers + field);
        if (field >= floats || at + 4 > extended_.size()) {
            return std::nullopt;
        }
        return decimalOf(decodeNumber<float>(std::span(extended_).subspan(at), order));
    }

private:
    std::vector<std::byte> bytes_;
    std::vector<std::byte> extended_;
};

/// The file has only the number that its maker gave the objective. These are the usual ones for
/// deconvolution.
Optics deltaVisionLens(int number) {
    struct Lens {
        std::vector<int> numbers;
        double na;
        const char* medium;
    };
    for (const auto& [numbers, na, medium] : std::initializer_list<Lens>{
             {{10205, 10211, 10214, 10407, 10411}, 0.75, "air"},
             {{10401, 10404}, 0.85, "air"},
             {{10012, 10405}, 0.95, "air"},
             {{10410, 10413}, 1.15, "water"},
             {{10603, 10604, 10611, 10616}, 1.2, "water"},
             {{10000, 10001, 10004, 10008, 10009, 10402, 10416}, 1.3, "oil"},
             {{10003, 10005, 10403, 10412, 10415}, 1.35, "oil"},
             {{10002, 10006, 10007, 10600, 10601, 10602, 10607, 10609, 10610}, 1.4, "oil"},
             {{10612}, 1.42, "oil"},
             {{10010, 10613}, 1.45, "oil"},
             {{10011, 10614, 10617}, 1.49, "oil"}}) {
        if (std::ranges::count(numbers, number) > 0) {
            return {.modality = Modality::Widefield, .na = na, .immersionIndex = indexOfMedium(medium)};
        }
    }
    return {.modality = Modality::Widefield};
}

void describeDeltaVision(const DeltaVisionHeader& header, FileContents& contents) {
    using enum DeltaVisionHeader::Field;
    constexpr std::int64_t kWavelengthsInHeader = 5;
    const auto sectionOf = [&](Shape at) {
        std::int64_t section = 0;
        for (const char letter : contents.storedAxes.substr(0, 3)) {
            section = section * axisLength(contents.shape, letter) + axisLength(at, letter);
        }
        return section;
    };
    const Shape& shape = contents.shape;
    for (const Axis axis : kAxes) {
        contents.spacing[axis] =
            toMicrometres(decimalOf(header.number<float>(DeltaVisionHeader::kStepX + 4 * (kX - axis))), "um");
    }
    const auto position = [&](std::int64_t z, DeltaVisionHeader::Field field) {
        return positionInMicrometres(header.field(sectionOf({0, 0, {z, 0, 0}}), field), "um");
    };
    placeOnStage({position(0, kStageZ), position(0, kStageY), position(0, kStageX)},
                 position(shape.space[kZ] - 1, kStageZ), contents);
    moveOriginFromMiddle(static_cast<double>(shape.space[kY] - 1) / 2,
                         static_cast<double>(shape.space[kX] - 1) / 2, contents);
    std::vector<double> stamps;
    for (std::int64_t t = 0; t < shape.t; ++t) {
        stamps.push_back(header.field(sectionOf({t, 0, {0, 0, 0}}), kSeconds).value_or(NAN));
    }
    contents.timing = statedTiming(std::move(stamps));
    std::vector<Optics> all;
    for (std::int64_t c = 0; c < shape.c; ++c) {
        const int wavelength = c < kWavelengthsInHeader
                                   ? header.number<std::int16_t>(DeltaVisionHeader::kWavelengths + 2 * c)
                                   : 0;
        Optics& optics =
            all.emplace_back(deltaVisionLens(header.number<std::int16_t>(DeltaVisionHeader::kLens)));
        optics.excitation = toMicrometres(header.field(sectionOf({0, c, {0, 0, 0}}), kExcitation), "nm");
        optics.emission = toMicrometres(
            wavelength > 0 ? wavelength : header.field(sectionOf({0, c, {0, 0, 0}}), kEmission), "nm");
        contents.channelNames.push_back(wavelength > 0 ? std::to_string(wavelength) + " nm" : "");
    }
    if (std::ranges::all_of(contents.channelNames, &std::string::empty)) {
        contents.channelNames.clear();
    }
    contents.optics = PerChannel(std::move(all));
    keepPlausibleOptics(contents);
}

std::unique_ptr<FileSource> openDeltaVision(const std::filesystem::path& path, const OpenOptions& options) {
    using enum DeltaVisionHeader::Offset;
    constexpr std::array kTypes{"uint8",     "int16", "float32", "complex32",
                                "complex64", "int16", "uint16",  "int32"};
    constexpr std::array kOrders{"CTZYX", "TZCYX", "TCZYX"};
    requireSeries(path, options.series, 1);
    const RecordFile file(path);
    const DeltaVisionHeader header(file);
    const auto type = header.number<std::uint32_t>(kPixelType);
    const auto sequence = header.number<std::uint16_t>(kSequence);
    const std::optional<DType> dtype = parseDType(type < kTypes.size() ? kTypes.at(type) : "");
    const std::int64_t t = std::max<int>(header.number<std::uint16_t>(kTimePoints), 1);
    const std::int64_t c = std::max<int>(header.number<std::uint16_t>(kChannels), 1);
    const std::int64_t sections = header.number<std::int32_t>(kSections);
    if (!dtype) {
        throw cannotRead(path, "Voxkiln lacks the voxel type of its mode " + std::to_string(type) +
                                   "; save it as float32");
    }
    if (sequence >= kOrders.size() || sections % (t * c) != 0) {
        throw file.damaged("count or order of sections");
    }
    FileContents contents{.shape = {t,
                                    c,
                                    {sections / (t * c), header.number<std::int32_t>(kHeight),
                                     header.number<std::int32_t>(kWidth)}},
                          .dtype = *dtype,
                          .storedAxes = kOrders.at(sequence)};
    requireValidShape(path, contents.shape);
    describeDeltaVision(header, contents);
    return openArray(path, contents, {path, header.dataOffset(), header.order});
}

}  // namespace

std::vector<Format> deltaVisionFormats() {
    return {{"DeltaVision", {}, {".dv", ".r3d", ".d3d"}, openDeltaVision}};
}

}  // namespace voxkiln
