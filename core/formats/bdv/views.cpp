#include "core/formats/bdv/views.h"

#include <map>
#include <pugixml.hpp>
#include <regex>

#include "core/base/files.h"
#include "core/formats/companions.h"
#include "core/formats/limits.h"
#include "core/formats/units.h"

namespace voxkiln {
namespace {

namespace fs = std::filesystem;

constexpr std::int64_t kMostBdvTimePoints = 1 << 20;

std::vector<double> bdvNumbers(std::string text) {
    std::ranges::replace_if(
        text, [](char letter) { return letter == '\n' || letter == '\t'; }, ' ');
    std::vector<double> numbers;
    for (const std::string& word : split(text, ' ')) {
        if (!word.empty()) {
            numbers.push_back(parseNumber(word).value_or(NAN));
        }
    }
    return numbers;
}

/// A range, a list, or a pattern such as "0-20:5, 31".
std::vector<std::int64_t> bdvTimePoints(const fs::path& path, const pugi::xml_node& element) {
    static const std::regex kRange(R"((\d{1,9})(?:-(\d{1,9})(?::([1-9]\d{0,8}))?)?)");
    std::vector<std::string> ranges = split(element.child_value("integerpattern"), ',');
    if (!element.child("first").empty()) {
        ranges = {join(
            {std::string(trim(element.child_value("first"))), std::string(trim(element.child_value("last")))},
            "-")};
    }
    for (const pugi::xml_node& id : element.children("id")) {
        ranges.emplace_back(trim(id.child_value()));
    }
    std::erase(ranges, "");
    std::vector<std::int64_t> all;
    for (const std::string& range : ranges) {
        std::smatch parts;
        if (range.size() > 30 || !std::regex_match(range, parts, kRange)) {
            throw cannotRead(path, "its time points are " + quote(range));
        }
        const std::int64_t first = parseInteger(parts.str(1)).value_or(0);
        const std::int64_t last = parseInteger(parts.str(2)).value_or(first);
        const std::int64_t step = parseInteger(parts.str(3)).value_or(1);
        for (std::int64_t t = first; t <= last; t += step) {
            if (std::ssize(all) == kMostBdvTimePoints) {
                throw cannotRead(path,
                                 "it has more than " + std::to_string(kMostBdvTimePoints) + " time points");
            }
            all.push_back(t);
        }
    }
    return all;
}

/// The first that is listed applies last.
Placement bdvRegistration(const pugi::xml_node& registration) {
    Placement all;
    for (const pugi::xml_node& transform : registration.children("ViewTransform")) {
        std::vector<double> numbers = bdvNumbers(transform.child_value("affine"));
        numbers.resize(12, NAN);
        Placement own;
        for (const Axis row : kAxes) {
            const std::span<const double> stored = std::span(numbers).subspan(std::size_t{4} * (kX - row), 4);
            own.rows[row] = {stored[2], stored[1], stored[0], stored[3]};
        }
        all = all.after(own);
    }
    return all;
}

BdvSetup bdvSetup(const pugi::xml_node& element, const std::map<std::string, std::string>& names) {
    BdvSetup setup{parseInteger(element.child_value("id")).value_or(0),
                   shortenedName(element.child_value("name"))};
    for (const pugi::xml_node& attribute : element.child("attributes").children()) {
        const std::string id = attribute.name() + (" " + std::string(trim(attribute.child_value())));
        const std::string name = names.contains(id) ? names.at(id) : "";
        if (id.starts_with("channel ")) {
            // Unless someone names a channel, its name is its number.
            setup.channel =
                name.empty() || (parseInteger(name) < 100 && parseInteger(name)) ? setup.channel : name;
        } else if (!id.starts_with("displaysettings ")) {
            setup.view = shortenedName(setup.view.empty() ? id : join({setup.view, id}, ", "));
        }
    }
    const pugi::xml_node voxel = element.child("voxelSize");
    std::vector<double> steps = bdvNumbers(voxel.child_value("size"));
    steps.resize(kAxes.size());
    for (const Axis axis : kAxes) {
        setup.spacing[axis] = toMicrometres(steps[kX - axis], trim(voxel.child_value("unit")));
    }
    return setup;
}

}  // namespace

BdvViews BdvViews::ofXml(const fs::path& path, Reach reach) {
    const std::string text = readTextFile(path, kLargestMetadataBlock);
    pugi::xml_document document;
    const bool isXml =
        document.load_buffer(text.data(), text.size(), pugi::parse_default, pugi::encoding_utf8);
    const pugi::xml_node sequence = document.first_element_by_path("SpimData/SequenceDescription");
    if (!isXml || sequence.empty()) {
        throw cannotRead(
            path,
            "it is cut short, or not the XML of BigDataViewer; for a plate, name the folder of its images");
    }
    const pugi::xml_node loader = sequence.child("ImageLoader");
    const std::string format = loader.attribute("format").value();
    if (format != "bdv.hdf5" && format != "bdv.n5") {
        throw cannotRead(path, "it keeps its voxels as " + quote(format) +
                                   "; open those files themselves, or save it again as HDF5 or N5");
    }
    BdvViews views{.isN5 = format == "bdv.n5",
                   .timePoints = bdvTimePoints(path, sequence.child("Timepoints"))};
    const std::string_view name = trim(loader.child_value(views.isN5 ? "n5" : "hdf5"));
    views.data = views.isN5 ? fileNamedBy(path, name, reach) : existingFileNamedBy(path, name, reach);
    std::map<std::string, std::string> names;
    for (const pugi::xml_node& kind : sequence.child("ViewSetups").children("Attributes")) {
        for (const pugi::xml_node& each : kind.children()) {
            names[join({kind.attribute("name").value(), std::string(trim(each.child_value("id")))}, " ")] =
                shortenedName(each.child_value("name"));
        }
    }
    std::map<std::int64_t, Placement> places;
    for (const pugi::xml_node& registration : sequence.parent().child("ViewRegistrations").children()) {
        if (!views.timePoints.empty() &&
            registration.attribute("timepoint").as_llong() == views.timePoints.front()) {
            places[registration.attribute("setup").as_llong()] = bdvRegistration(registration);
        }
    }
    for (const pugi::xml_node& element : sequence.child("ViewSetups").children("ViewSetup")) {
        BdvSetup& setup = views.setups.emplace_back(bdvSetup(element, names));
        setup.toWorld = places.contains(setup.id) ? std::optional(places.at(setup.id)) : std::nullopt;
        setup.size = bdvNumbers(element.child_value("size"));
    }
    for (const pugi::xml_node& view : sequence.child("MissingViews").children()) {
        views.missing.emplace(view.attribute("timepoint").as_llong(), view.attribute("setup").as_llong());
    }
    if (views.setups.empty() || views.timePoints.empty()) {
        throw cannotRead(path, "it lists no set-ups or no time points");
    }
    return views;
}

}  // namespace voxkiln
