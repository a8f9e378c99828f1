#include "core/formats/acquisition/stated_optics.h"

#include <cmath>

#include "core/base/text.h"

namespace voxkiln {
namespace {

void keepWithin(std::optional<double>& value, double least, double most) {
    if (!(value >= least && value <= most)) {
        value.reset();
    }
}

}  // namespace

std::optional<Modality> modalityOfMode(std::string_view name) {
    std::string words = lowercase(name);
    std::erase_if(words, [](char letter) { return letter < 'a' || letter > 'z'; });
    for (const auto& [start, modality] : {std::pair("widefield", Modality::Widefield),
                                          {"confocal", Modality::Confocal},
                                          {"laserscanningconfocal", Modality::Confocal},
                                          {"spinningdis", Modality::SpinningDisk},
                                          {"spim", Modality::LightSheet},
                                          {"lightsheet", Modality::LightSheet},
                                          {"multiphoton", Modality::Multiphoton},
                                          {"twophoton", Modality::Multiphoton}}) {
        if (words.starts_with(start)) {
            return modality;
        }
    }
    return std::nullopt;
}

std::optional<double> indexOfMedium(std::string_view name) {
    for (const auto& [medium, index] :
         {std::pair("air", 1.0), {"water", 1.333}, {"waterdipping", 1.333}, {"oil", 1.518}}) {
        if (lowercase(trim(name)) == medium) {
            return index;
        }
    }
    return std::nullopt;
}

std::optional<int> bitCount(std::optional<double> number) {
    return number && *number >= 1 && *number <= 64 ? std::optional(static_cast<int>(*number)) : std::nullopt;
}

void keepPlausibleOptics(FileContents& contents) {
    const int storedBits = isInteger(contents.dtype) ? 8 * static_cast<int>(byteSize(contents.dtype)) : 0;
    std::vector<Optics> all = contents.optics.list(1);
    for (Optics& optics : all) {
        keepWithin(optics.na, 0.01, 2);
        // No medium allows an aperture above its index, so such an index is a default.
        keepWithin(optics.immersionIndex, std::max(optics.na.value_or(1), 1.0), 2.5);
        keepWithin(optics.excitation, 0.1, 20);
        keepWithin(optics.emission, 0.1, 20);
        keepWithin(optics.pinhole, 0.01, 1000);
        // Most files give it as a quotient, whose further digits mean nothing.
        if (optics.pinhole) {
            optics.pinhole = std::round(*optics.pinhole * 1000) / 1000;
        }
        if (optics.significantBits < 1 || optics.significantBits > storedBits) {
            optics.significantBits.reset();
        }
    }
    contents.optics = PerChannel(std::move(all));
}

}  // namespace voxkiln
