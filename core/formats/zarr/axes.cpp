#include "core/formats/zarr/axes.h"

#include <algorithm>

#include "core/base/text.h"
#include "core/formats/file_source.h"

namespace voxkiln::zarr {
namespace {

constexpr char kUnnamedAxis = '?';

char letterOfAxis(const JsonValue& axis) {
    const std::string name = lowercase(axis.is_string() ? axis.get<std::string>() : textMember(axis, "name"));
    const std::string type = textMember(axis, "type");
    if (type == "time" || (type != "channel" && (name == "t" || name == "time"))) {
        return 'T';
    }
    if (type == "channel" || name == "c" || name == "channel") {
        return 'C';
    }
    return name == "z" ? 'Z' : name == "y" ? 'Y' : name == "x" ? 'X' : kUnnamedAxis;
}

const JsonValue& ownAxisNames(const StoreNode& array) {
    return array.version == 3 ? memberOf(array.array, "dimension_names")
                              : memberOf(array.attributes, "_ARRAY_DIMENSIONS");  // xarray's
}

bool endsInColours(const std::vector<std::int64_t>& shape) {
    const std::size_t rank = shape.size();
    return rank > 2 && (shape.back() == 3 || shape.back() == 4) &&
           std::min(shape[rank - 2], shape[rank - 3]) > 16;
}

}  // namespace

NamedAxes nameAxes(const StoreNode& array, const std::vector<std::int64_t>& shape, const JsonValue& listed) {
    const JsonValue& names = listed.is_array() ? listed : ownAxisNames(array);
    if (names.is_array() && names.size() != shape.size()) {
        throw cannotRead(array.folder, "it has " + std::to_string(shape.size()) +
                                           " dimensions, but the metadata names " +
                                           std::to_string(names.size()));
    }
    std::string letters(shape.size(), kUnnamedAxis);
    for (std::size_t i = 0; names.is_array() && i < names.size(); ++i) {
        const char letter = letterOfAxis(names[i]);
        letters[i] = letters.find(letter) == std::string::npos ? letter : kUnnamedAxis;
    }
    std::string unused = endsInColours(shape) && letters.back() == kUnnamedAxis ? "CXYZT" : "XYZCT";
    std::erase_if(unused, [&](char letter) { return letters.find(letter) != std::string::npos; });
    bool guessed = false;
    for (std::size_t i = shape.size(); i-- > 0;) {
        if (letters[i] != kUnnamedAxis || (unused.empty() && shape[i] == 1)) {
            continue;
        }
        if (unused.empty()) {
            throw cannotRead(array.folder,
                             "it has more axes than T, C, Z, Y and X; save a part of it that has five");
        }
        // An axis that says it is not spatial is not taken for one while there is a choice.
        const std::string type = names.is_array() ? textMember(names[i], "type") : "";
        const std::size_t other = type.empty() || type == "space" ? 0 : unused.find_first_of("CT");
        const std::size_t taken = other == std::string::npos ? 0 : other;
        letters[i] = unused[taken];
        unused.erase(taken, 1);
        guessed = guessed || (shape[i] > 1 && shape.size() > 2);
    }
    if (!guessed) {
        return {letters, ""};
    }
    std::string shown = letters;
    std::erase(shown, kUnnamedAxis);
    return {letters, "The store does not name all of its axes, so they were taken as " + shown + "."};
}

}  // namespace voxkiln::zarr
