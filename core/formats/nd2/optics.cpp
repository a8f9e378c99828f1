#include "core/formats/nd2/optics.h"

#include <algorithm>

#include "core/formats/units.h"

namespace voxkiln {
namespace {

enum Nd2Modality : std::uint32_t {
    kNd2Fluorescence = 0x1,
    kNd2Camera = 0x100,
    kNd2LaserScanning = 0x200,
    kNd2SpinningDisk = 0x400,
    kNd2Multiphoton = 0x10000,
};

enum Nd2SpectrumPoint { kNd2RisingEdge = 2, kNd2FallingEdge = 3, kNd2Peak = 4, kNd2Band = 5 };

std::optional<Modality> nd2Modality(std::int64_t mask) {
    for (const auto& [flag, modality] : {std::pair(kNd2Multiphoton, Modality::Multiphoton),
                                         {kNd2SpinningDisk, Modality::SpinningDisk},
                                         {kNd2LaserScanning, Modality::Confocal}}) {
        if ((mask & flag) != 0) {
            return modality;
        }
    }
    return (mask | kNd2Camera) == (kNd2Fluorescence | kNd2Camera) ? std::optional(Modality::Widefield)
                                                                  : std::nullopt;
}

/// In nanometres: each line, the middle of each band, or the top of a curve.
std::vector<double> nd2Wavelengths(const Nd2Variant& spectrum) {
    std::vector<double> found;
    double edge = 0;
    std::pair<double, double> top;  // its height and its wavelength
    for (const Nd2Variant& point : spectrum["pPoint"].members) {
        const double wavelength = point["dWavelength"].number.value_or(0);
        switch (point["eType"].count()) {
            case kNd2RisingEdge: edge = wavelength; break;
            case kNd2FallingEdge: found.push_back(edge > 0 ? (edge + wavelength) / 2 : 0); break;
            case kNd2Peak:
            case kNd2Band: found.push_back(wavelength); break;
            default: top = std::max(top, {point["dTValue"].number.value_or(0), wavelength});
        }
    }
    found.push_back(found.empty() ? top.second : 0);
    std::erase_if(found, [](double wavelength) { return !(wavelength > 0); });
    return found;
}

/// Those of the dye, or else of the first filter that has any.
std::vector<double> nd2WavelengthsOfPlane(const Nd2Variant& plane, const char* spectrum) {
    std::vector<double> found = nd2Wavelengths(plane["pFluorescentProbe"][spectrum]);
    for (const Nd2Variant& filter : plane["pFilterPath"]["m_pFilter"].members) {
        found = found.empty() ? nd2Wavelengths(filter[spectrum]) : found;
    }
    return found;
}

}  // namespace

Optics nd2Optics(const Nd2Variant& picture, const Nd2Variant& plane) {
    const Nd2Variant& objective =
        picture["sPicturePlanes"]["sSampleSetting"]["a" + std::to_string(plane["uiSampleIndex"].count())]
               ["pObjectiveSetting"];
    const auto either = [&](const char* ofPicture, const char* ofObjective) {
        return picture[ofPicture].number > 0 ? picture[ofPicture].number : objective[ofObjective].number;
    };
    Optics optics{.modality = nd2Modality(plane["uiModalityMask"].count()),
                  .na = either("dObjectiveNA", "dObjectiveNA"),
                  .immersionIndex = either("dRefractIndex1", "dRefractIndex")};
    const std::vector<double> emitted = nd2WavelengthsOfPlane(plane, "m_EmissionSpectrum");
    std::vector<double> lines = nd2WavelengthsOfPlane(plane, "m_ExcitationSpectrum");
    if (emitted.size() == 1) {
        optics.emission = toMicrometres(emitted.front(), "nm");
        // Channels that are scanned together each list all lasers. A dye's own is the nearest below its
        // light.
        if (lines.size() > 1) {
            std::erase_if(lines, [&](double line) { return line >= emitted.front(); });
        }
    }
    if (lines.size() == 1 || (!lines.empty() && optics.emission)) {
        optics.excitation = toMicrometres(std::ranges::max(lines), "nm");
    }
    return optics;
}

}  // namespace voxkiln
