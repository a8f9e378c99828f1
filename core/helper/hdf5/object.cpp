#include "core/helper/hdf5/object.h"

#include <algorithm>

#include "core/base/files.h"
#include "core/base/platform.h"
#include "core/base/text.h"
#include "core/formats/companions.h"
#include "core/formats/file_source.h"

namespace voxkiln {

namespace fs = std::filesystem;

namespace {

constexpr int kMostHdf5LinksInARow = 16;
constexpr std::size_t kMostHdf5Names = 1 << 20;
constexpr std::size_t kLargestHdf5Attribute = 16 << 20;

/// Soft links are left out of a search, which finds their targets anyway.
template <bool WithSoftLinks>
herr_t collectHdf5Name(hid_t /*group*/, const char* name, const H5L_info_t* link, void* data) noexcept {
    auto& names = *static_cast<std::vector<std::string>*>(data);
    if (WithSoftLinks || link->type != H5L_TYPE_SOFT) {
        names.emplace_back(name);
    }
    return names.size() > kMostHdf5Names ? 1 : 0;
}

void requireAllListed(herr_t status, const fs::path& file) {
    if (hdf5Checked(status, file) > 0) {
        throw cannotRead(file, "it lists more than a million objects; name one, as in file.h5/path");
    }
}

/// An attribute that is open, with its type and the number of its values.
struct Hdf5Attribute {
    Hdf5Attribute(const Hdf5Object& object, const std::string& name)
        : handle(H5Aopen(object.id(), name.c_str(), H5P_DEFAULT), object.file()),
          type(H5Aget_type(handle.id()), object.file()),
          valueBytes(H5Tget_size(type.id())) {
        const Hdf5Handle space(H5Aget_space(handle.id()), object.file());
        const auto values = static_cast<std::size_t>(H5Sget_simple_extent_npoints(space.id()));
        count = valueBytes > 0 && values <= kLargestHdf5Attribute / valueBytes ? values : 0;
    }

    Hdf5Handle handle;
    Hdf5Handle type;
    std::size_t valueBytes;
    std::size_t count = 0;
};

}  // namespace

Hdf5Object Hdf5Object::root(const fs::path& file, Reach reach) {
    Hdf5Object nothing;
    nothing.reach_ = reach;
    return nothing.rootOf(file);
}

Hdf5Object Hdf5Object::rootOf(const fs::path& path) const {
    const RandomAccessFile readable(path, RandomAccessFile::Mode::Read);  // for a plain "Permission denied"
    const Hdf5Handle opened(openHdf5File(path), path);
    Hdf5Object group;
    group.handle_ = std::make_shared<const Hdf5Handle>(H5Gopen2(opened.id(), "/", H5P_DEFAULT), path);
    group.reach_ = reach_;
    group.files_ = files_;
    group.files_.push_back(path);
    return group;
}

bool Hdf5Object::isGroup() const {
    return H5Iget_type(id()) == H5I_GROUP;
}

bool Hdf5Object::isDataSet() const {
    return H5Iget_type(id()) == H5I_DATASET;
}

bool Hdf5Object::has(const std::string& member) const {
    return isGroup() && hdf5Checked(H5Lexists(id(), member.c_str(), H5P_DEFAULT), file()) > 0;
}

std::vector<std::string> Hdf5Object::members() const {
    std::vector<std::string> names;
    requireAllListed(H5Literate(id(), H5_INDEX_NAME, H5_ITER_INC, nullptr, collectHdf5Name<true>, &names),
                     file());
    return names;
}

std::vector<std::string> Hdf5Object::descendants() const {
    std::vector<std::string> names;
    requireAllListed(H5Lvisit(id(), H5_INDEX_NAME, H5_ITER_INC, collectHdf5Name<false>, &names), file());
    return names;
}

std::optional<Hdf5Object::Link> Hdf5Object::linkOf(const std::string& member) const {
    if (!has(member)) {
        throw cannotRead(file(), "it has no " + quote(validUtf8(path_ + "/" + member)));
    }
    H5L_info_t link{};
    hdf5Checked(H5Lget_info(id(), member.c_str(), &link, H5P_DEFAULT), file());
    if (link.type == H5L_TYPE_HARD) {
        return std::nullopt;
    }
    std::string value(link.u.val_size, '\0');
    hdf5Checked(H5Lget_val(id(), member.c_str(), value.data(), value.size(), H5P_DEFAULT), file());
    const char* linked = "";
    const char* path = value.c_str();
    if (link.type != H5L_TYPE_SOFT) {
        hdf5Checked(H5Lunpack_elink_val(value.data(), value.size(), nullptr, &linked, &path), file());
    }
    return Link{linked, path};
}

std::optional<fs::path> Hdf5Object::linkedFile(const std::string& member) const {
    const std::optional<Link> link = linkOf(member);
    return link && !link->file.empty() ? std::optional(existingFileNamedBy(file(), link->file, reach_))
                                       : std::nullopt;
}

Hdf5Object Hdf5Object::hardLinked(const std::string& member) const {
    Hdf5Object object = *this;
    object.handle_ = std::make_shared<const Hdf5Handle>(H5Oopen(id(), member.c_str(), H5P_DEFAULT), file());
    object.path_ = member == "/" ? "" : path_ + "/" + member;
    return object;
}

Hdf5Object Hdf5Object::open(const std::string& path) const {
    int linksLeft = kMostHdf5LinksInARow;
    return follow(path, linksLeft);
}

Hdf5Object Hdf5Object::follow(const std::string& path, int& linksLeft) const {
    Hdf5Object object = path.starts_with('/') ? hardLinked("/") : *this;
    for (std::size_t begin = 0, end = 0; begin < path.size(); begin = end + 1) {
        end = std::min(path.find('/', begin), path.size());
        const std::string member = path.substr(begin, end - begin);
        if (member.empty() || member == ".") {
            continue;
        }
        const std::optional<Link> link = object.linkOf(member);
        if (!link) {
            object = object.hardLinked(member);
            continue;
        }
        if (linksLeft-- == 0) {
            throw cannotRead(files_.front(), "its links go round in a circle");
        }
        if (!link->file.empty()) {
            object = object.rootOf(existingFileNamedBy(object.file(), link->file, reach_));
        }
        object = object.follow(link->path, linksLeft);
    }
    return object;
}

std::vector<std::string> Hdf5Object::rawTexts(const std::string& attribute) const {
    if (H5Aexists(id(), attribute.c_str()) <= 0) {
        return {};
    }
    const Hdf5Attribute found(*this, attribute);
    if (H5Tget_class(found.type.id()) != H5T_STRING || found.count == 0) {
        return {};
    }
    std::vector<std::string> all;
    if (H5Tis_variable_str(found.type.id()) > 0) {
        std::vector<char*> texts(found.count);
        hdf5Checked(H5Aread(found.handle.id(), found.type.id(), static_cast<void*>(texts.data())), file());
        for (char* text : texts) {
            all.emplace_back(text != nullptr ? text : "");
            H5free_memory(text);
        }
        return all;
    }
    std::string bytes(found.count * found.valueBytes, '\0');
    hdf5Checked(H5Aread(found.handle.id(), found.type.id(), bytes.data()), file());
    for (std::size_t i = 0; i < found.count; ++i) {
        const std::string padded = bytes.substr(i * found.valueBytes, found.valueBytes);
        all.push_back(padded.substr(0, padded.find('\0')));
    }
    return all;
}

std::vector<std::string> Hdf5Object::texts(const std::string& attribute) const {
    std::vector<std::string> all = rawTexts(attribute);
    std::ranges::transform(all, all.begin(), validUtf8);
    return all;
}

std::string Hdf5Object::text(const std::string& attribute) const {
    return validUtf8(join(rawTexts(attribute), ""));
}

std::vector<double> Hdf5Object::numbers(const std::string& attribute) const {
    if (H5Aexists(id(), attribute.c_str()) <= 0) {
        return {};
    }
    const Hdf5Attribute found(*this, attribute);
    std::vector<double> values;
    if (const H5T_class_t kind = H5Tget_class(found.type.id()); kind == H5T_INTEGER || kind == H5T_FLOAT) {
        requireSoundNumberType(found.type.id(), file());
        values.resize(found.count);
        if (!values.empty()) {
            hdf5Checked(H5Aread(found.handle.id(), H5T_NATIVE_DOUBLE, values.data()), file());
        }
        if (kind == H5T_FLOAT && found.valueBytes == sizeof(float)) {
            for (double& value : values) {
                value = parseNumber(formatNumber(value, 7)).value_or(value);  // 0.15, not 0.150000006
            }
        }
        return values;
    }
    std::string words = text(attribute);
    std::ranges::replace(words, ',', '.');  // some writers follow the locale
    for (const std::string& word : split(words, ' ')) {
        if (const std::optional<double> value = parseNumber(word)) {
            values.push_back(*value);
        } else if (!word.empty()) {
            return {};
        }
    }
    return values;
}

std::optional<double> Hdf5Object::number(const std::string& attribute) const {
    const std::vector<double> values = numbers(attribute);
    return values.size() == 1 ? std::optional(values.front()) : std::nullopt;
}

}  // namespace voxkiln
