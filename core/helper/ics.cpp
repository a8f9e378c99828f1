// libics, for the header alone.

#include <libics.h>
#include <libics_sensor.h>

#include "core/base/text.h"
#include "core/formats/acquisition/stated_optics.h"
#include "core/formats/ics/description.h"
#include "core/formats/units.h"
#include "core/helper/services.h"
#include "core/store/paths.h"

namespace voxkiln {
namespace {

std::vector<Optics> icsOptics(ICS* ics) {
    std::size_t bits = 0;
    IcsGetSignificantBits(ics, &bits);
    std::vector<Optics> all;
    for (int c = 0; c < std::clamp(IcsGetSensorChannels(ics), 1, ICS_MAX_LAMBDA); ++c) {
        const std::string type = lowercase(IcsGetSensorType(ics, c));
        const auto isOf = [&](const char* word) { return type.find(word) != std::string::npos; };
        Optics& optics = all.emplace_back(
            Optics{.modality = isOf("nipkow") ? Modality::SpinningDisk
                               : isOf("conf") ? Modality::Confocal
                               : isOf("wf")   ? Modality::Widefield
                                              : modalityOfMode(type),
                   .na = IcsGetSensorNumAperture(ics),
                   .immersionIndex = IcsGetSensorLensRI(ics),
                   .excitation = toMicrometres(IcsGetSensorExcitationWavelength(ics, c), "nm"),
                   .emission = toMicrometres(IcsGetSensorEmissionWavelength(ics, c), "nm"),
                   .significantBits = bitCount(static_cast<double>(bits))});
        if (IcsGetSensorPhotonCount(ics, c) > 1) {
            optics.modality = Modality::Multiphoton;
        }
        // It is the radius in the specimen. Huygens gives it in micrometres, whatever libics says.
        const double radius = IcsGetSensorPinholeRadius(ics, c);
        constexpr double kAiryRadius = 0.61;
        constexpr double kWidestInMicrometres = 20;
        if (optics.modality != Modality::Widefield && optics.emission) {
            optics.pinhole = (radius > kWidestInMicrometres ? radius / 1000 : radius) *
                             optics.na.value_or(0) / (kAiryRadius * *optics.emission);
        }
    }
    return all;
}

std::string describeIcs(const JsonValue& question) {
    constexpr std::array kTypes{
        std::pair(Ics_uint8, DType::UInt8),        std::pair(Ics_sint8, DType::Int8),
        std::pair(Ics_uint16, DType::UInt16),      std::pair(Ics_sint16, DType::Int16),
        std::pair(Ics_uint32, DType::UInt32),      std::pair(Ics_sint32, DType::Int32),
        std::pair(Ics_real32, DType::Float32),     std::pair(Ics_real64, DType::Float64),
        std::pair(Ics_complex32, DType::Complex64)};
    const std::filesystem::path path = question.at("file");
    ICS* opened = nullptr;
    if (const Ics_Error error = IcsOpen(&opened, pathToUtf8(path).c_str(), "rf"); error != IcsErr_Ok) {
        throw cannotRead(path,
                         "its header is cut short, damaged or not ICS: " + quote(IcsGetErrorText(error)));
    }
    const std::unique_ptr<ICS, decltype(&IcsClose)> ics(opened, IcsClose);
    const auto* type = std::ranges::find(kTypes, ics->imel.dataType, &std::pair<Ics_DataType, DType>::first);
    if (type == kTypes.end()) {
        throw cannotRead(path, "Voxkiln lacks its voxel type; save it with 8, 16 or 32 bits");
    }
    if (ics->compression == IcsCompr_compress) {
        throw cannotRead(path,
                         "it is packed with Unix compress, which Voxkiln does not decode; save it "
                         "uncompressed or with gzip");
    }
    IcsHeader header{.dtype = type->second,
                     .byteOrder = ics->byteOrder[0] > 1 ? std::endian::big : std::endian::little,
                     .isDeflated = ics->compression == IcsCompr_gzip,
                     .dataFile = ics->version == 1 ? "" : ics->srcFile,
                     .offset = ics->version == 1 ? 0 : ics->srcOffset,
                     .optics = icsOptics(opened)};
    for (const Ics_DataRepresentation& axis :
         std::span(ics->dim, std::clamp(ics->dimensions, 0, ICS_MAXDIM))) {
        header.axes.push_back({validUtf8(axis.order), static_cast<std::int64_t>(axis.size), axis.origin,
                               axis.scale, validUtf8(axis.unit)});
    }
    return parserAnswer(header);
}

}  // namespace

ParserServices icsServices() {
    return {{kDescribeIcs, describeIcs}};
}

}  // namespace voxkiln
