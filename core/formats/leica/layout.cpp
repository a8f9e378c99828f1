#include "core/formats/leica/layout.h"

#include <set>
#include <utility>

#include "core/base/text.h"
#include "core/formats/units.h"

namespace voxkiln {
namespace {

constexpr std::int64_t kMostLeicaParts = 1 << 20;

std::int64_t leicaCount(const std::filesystem::path& file, const pugi::xml_node& element, const char* name,
                        std::int64_t least, std::int64_t most) {
    const std::int64_t number = parseInteger(element.attribute(name).value()).value_or(-1);
    if (number < least || number > most) {
        throw cannotRead(file, "its description is damaged: it has " +
                                   quote(std::string(name) + "=" + element.attribute(name).value()));
    }
    return number;
}

}  // namespace

LeicaLayout LeicaLayout::of(const LeicaImage& image) {
    const pugi::xml_node description = image.element.first_element_by_path("Data/Image/ImageDescription");
    LeicaLayout layout;
    std::set<int> seen;
    double parts = 1;
    for (const pugi::xml_node& element : description.child("Dimensions").children("DimensionDescription")) {
        LeicaDimension dimension{
            .id = element.attribute("DimID").as_int(),
            .count = leicaCount(image.file, element, "NumberOfElements", 1, kLongestAxis),
            .origin = parseNumber(element.attribute("Origin").value()).value_or(0),
            .unit = element.attribute("Unit").value()};
        if (dimension.count == 1) {
            continue;
        }
        dimension.stride = leicaCount(image.file, element, "BytesInc", 1, kMostVoxels / dimension.count);
        // The length is from the first voxel's centre to the last one's.
        dimension.step = parseNumber(element.attribute("Length").value()).value_or(0) /
                         static_cast<double>(dimension.count - 1);
        const int id = seen.insert(dimension.id).second ? dimension.id : 0;
        if (id >= LeicaDimension::kAlongX && id <= LeicaDimension::kTime) {
            *std::array{&layout.x, &layout.y, &layout.z, &layout.t}.at(id - 1) = dimension;
            continue;
        }
        const bool isSpectral = id == LeicaDimension::kEmission || id == LeicaDimension::kExcitation;
        (isSpectral ? layout.spectral : layout.ofSeries).push_back(dimension);
        if ((parts *= static_cast<double>(dimension.count)) > kMostLeicaParts) {
            throw cannotRead(image.file, "an image has more than " + std::to_string(kMostLeicaParts) +
                                             " tiles and wavelengths");
        }
    }
    std::ranges::sort(layout.ofSeries, {}, &LeicaDimension::stride);
    for (const pugi::xml_node& channel : description.child("Channels").children("ChannelDescription")) {
        layout.descriptions.push_back(channel);
    }
    const auto colourOf = [](const pugi::xml_node& channel) {
        return channel.attribute("ChannelTag").as_int();
    };
    if (layout.descriptions.size() == 3) {
        std::ranges::stable_sort(layout.descriptions, {}, colourOf);
    }
    return layout;
}

std::int64_t LeicaLayout::seriesCount() const {
    std::int64_t count = 1;
    for (const LeicaDimension& dimension : ofSeries) {
        count *= dimension.count;
    }
    return count;
}

std::vector<std::int64_t> LeicaLayout::indicesOf(std::int64_t series) const {
    std::vector<std::int64_t> indices;
    for (const LeicaDimension& dimension : ofSeries) {
        indices.push_back(series % dimension.count);
        series /= dimension.count;
    }
    return indices;
}

std::int64_t LeicaLayout::offsetOf(std::int64_t series) const {
    std::int64_t offset = 0;
    for (auto dimension = ofSeries.begin(); const std::int64_t index : indicesOf(series)) {
        offset += index * dimension++->stride;
    }
    return offset;
}

std::string LeicaLayout::wordsFor(std::int64_t series) const {
    std::string words;
    for (auto dimension = ofSeries.begin(); const std::int64_t index : indicesOf(series)) {
        const int id = dimension++->id;
        words += id == LeicaDimension::kTile       ? " tile "
                 : id == LeicaDimension::kRotation ? " rotation "
                                                   : " part ";
        words += std::to_string(index);
    }
    return words;
}

std::vector<LeicaLayout::Channel> LeicaLayout::channels(const std::filesystem::path& file) const {
    std::vector<Channel> all;
    all.reserve(descriptions.size());
    for (const pugi::xml_node& description : descriptions) {
        all.push_back({all.size(), leicaCount(file, description, "BytesInc", 0, kMostVoxels)});
    }
    for (const LeicaDimension& scan : spectral) {
        if (std::ssize(all) * scan.count > kMostChannels) {
            throw cannotRead(file, "it has more than " + std::to_string(kMostChannels) + " channels");
        }
        for (Channel channel : std::exchange(all, {})) {
            for (std::int64_t index = 0; index < scan.count; ++index, channel.offset += scan.stride) {
                (scan.id == LeicaDimension::kEmission ? channel.emission : channel.excitation) =
                    toMicrometres(scan.origin + static_cast<double>(index) * scan.step.value_or(0),
                                  scan.unit);
                all.push_back(channel);
            }
        }
    }
    if (all.empty()) {
        throw cannotRead(file, "its description is damaged: an image has no channels");
    }
    return all;
}

}  // namespace voxkiln
