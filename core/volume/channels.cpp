#include "core/volume/channels.h"

#include <array>

namespace voxkiln {
namespace {

constexpr std::array<std::string_view, 4> kContentNames{"intensity", "labels", "mask", "complex"};
constexpr std::array<std::string_view, 5> kModalityNames{"widefield", "confocal", "spinning_disk",
                                                         "light_sheet", "multiphoton"};

template <class Enumeration>
std::optional<Enumeration> valueNamed(const auto& names, std::string_view name) {
    const auto found = std::ranges::find(names, name);
    return found == names.end() ? std::nullopt
                                : std::optional(static_cast<Enumeration>(found - names.begin()));
}

}  // namespace

std::string contentName(Content content) {
    return std::string(kContentNames.at(static_cast<std::size_t>(content)));
}

std::optional<Content> parseContent(std::string_view name) {
    return valueNamed<Content>(kContentNames, name);
}

std::string modalityName(Modality modality) {
    return std::string(kModalityNames.at(static_cast<std::size_t>(modality)));
}

std::optional<Modality> parseModality(std::string_view name) {
    return valueNamed<Modality>(kModalityNames, name);
}

}  // namespace voxkiln
