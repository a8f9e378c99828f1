#include "core/formats/olympus/files.h"

#include "core/base/text.h"
#include "core/formats/companions.h"
#include "core/formats/formats.h"
#include "core/formats/limits.h"
#include "core/formats/tiff/tiff.h"
#include "core/store/glob.h"

namespace voxkiln {

namespace fs = std::filesystem;

OlympusSettings::OlympusSettings(std::string_view text) {
    std::map<std::string, std::string>* section = &sections_[""];
    for (const std::string& line : split(text, '\n')) {
        if (line.starts_with('[')) {
            section = &sections_[line.substr(1, line.find(']') - 1)];
        } else if (const std::size_t equals = line.find('='); equals != std::string::npos) {
            std::string value(trim(line.substr(equals + 1)));
            std::erase(value, '"');
            section->emplace(trim(line.substr(0, equals)), value);
        }
    }
}

const std::map<std::string, std::string>& OlympusSettings::section(const std::string& name) const {
    return sections_.at(sections_.contains(name) ? name : "");
}

std::string OlympusSettings::text(const std::string& section, const std::string& key) const {
    return this->section(section).contains(key) ? this->section(section).at(key) : "";
}

std::optional<double> OlympusSettings::number(const std::string& section, const std::string& key) const {
    // The computer's locale decides between a point and a comma.
    std::string digits = text(section, key);
    std::ranges::replace(digits, ',', '.');
    return parseNumber(digits);
}

OlympusFiles::OlympusFiles(const fs::path& path, Reach reach) : path_(path) {
    if (hasExtension(path, ".oif")) {
        main_ = pathToUtf8(path.filename());
        places_[main_] = pathToUtf8(path);
        // The folder keeps its name if the file is given another.
        const std::string first = settings(main_).text("ProfileSaveInfo", "PtyFileNameS");
        std::string folder = main_ + ".files";
        if (std::error_code ignored;
            !fs::exists(path.parent_path() / pathFromUtf8(folder), ignored) && !first.empty()) {
            folder = first.substr(0, first.find_last_of("\\/"));
        }
        for (const fs::path& file : listFolder(fileNamedBy(path, folder, reach))) {
            const std::string name = pathToUtf8(file.filename());
            places_[name] = pathToUtf8(fileNamedBy(path, join({folder, name}, "/"), reach));
        }
        if (places_.size() == 1) {
            throw cannotRead(path,
                             "its folder " + quote(folder) + " is missing or empty; put that beside it");
        }
        return;
    }
    packed_.emplace("the reader of OIB files", path);
    const OlympusSettings index(readStream("OibInfo.txt"));
    for (const auto& [stream, name] : index.section("OibSaveInfo")) {
        if (stream.starts_with("Stream")) {
            const std::size_t start = name.rfind('/') + 1;
            places_[name.substr(start)] = name.substr(0, start) + stream;
        }
    }
    main_ = index.text("OibSaveInfo", index.text("OibSaveInfo", "MainFileName"));
    if (!has(main_)) {
        throw cannotRead(path, "its list of contents is damaged");
    }
}

std::vector<std::string> OlympusFiles::names() const {
    std::vector<std::string> all;
    std::ranges::transform(places_, std::back_inserter(all), [](const auto& entry) { return entry.first; });
    return all;
}

std::optional<fs::path> OlympusFiles::pathOf(const std::string& name) const {
    return packed_ ? std::nullopt : std::optional(pathFromUtf8(places_.at(name)));
}

std::string OlympusFiles::readStream(const std::string& place) const {
    return decodeText(packed_.value().askForBytes(kReadOleStream, {{"file", path_}, {"stream", place}}),
                      path_);
}

OlympusSettings OlympusFiles::settings(const std::string& name) const {
    const std::optional<fs::path> file = pathOf(name);
    return OlympusSettings(file ? readTextFile(*file, kLargestMetadataBlock) : readStream(places_.at(name)));
}

std::vector<std::byte> OlympusFiles::readPlanes(const std::vector<std::string>& names,
                                                const VolumeInfo& plane) const {
    std::vector<std::string> places;
    std::ranges::transform(names, std::back_inserter(places),
                           [&](const std::string& name) { return places_.at(name); });
    if (packed_) {
        const Index3& size = plane.shape.space;
        return packed_->askForVoxels(
            kDecodeOleTiffs,
            {{"file", path_}, {"streams", places}, {"height", size[kY]}, {"width", size[kX]}},
            names.size() * plane.bytes());
    }
    std::vector<std::byte> voxels;
    for (const std::string& place : places) {
        const std::unique_ptr<FileSource> tiff = openTiff(pathFromUtf8(place), {});
        if (tiff->info().shape != plane.shape || tiff->info().dtype != plane.dtype) {
            throw cannotRead(pathFromUtf8(place), "it is not of the size and type that the OIF states");
        }
        voxels.resize(voxels.size() + plane.bytes());
        tiff->read(Box::of(plane.shape), std::span(voxels).last(plane.bytes()));
    }
    return voxels;
}

}  // namespace voxkiln
