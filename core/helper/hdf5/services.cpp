#include "core/helper/services.h"

#include <algorithm>
#include <numeric>

#include "core/helper/hdf5/data_set.h"
#include "core/helper/hdf5/readers.h"

namespace voxkiln {
namespace {

Hdf5Object rootIn(const JsonValue& question) {
    return Hdf5Object::root(question.at("file"), question.value("reach", Reach::OwnFolder));
}

Hdf5DataSet dataSetIn(const JsonValue& question) {
    return Hdf5DataSet(rootIn(question).open(question.at("path")));
}

std::string describeStack(const JsonValue& question) {
    const Hdf5Object root = rootIn(question);
    const std::string inner = question.at("inner");
    const std::string axes = question.at("axes");
    if (inner.empty() && hasImarisLayout(root)) {
        return parserAnswer(axes.empty() ? JsonValue(describeImaris(root, question.at("series")))
                                         : JsonValue());
    }
    return parserAnswer(describePlainHdf5(root, inner, question.at("series"), axes));
}

std::string listBdv(const JsonValue& question) {
    const Hdf5Object root = rootIn(question);
    BdvListing listing;
    for (const std::string& name : root.members()) {
        const std::optional<std::int64_t> number =
            name.size() > 2 ? parseInteger(name.substr(1)) : std::nullopt;
        if (number && name.starts_with('t') && name.size() > 5) {
            listing.timePoints.push_back(*number);
        } else if (number && name.starts_with('s') && root.open(name).isGroup() &&
                   root.open(name).has("resolutions")) {
            listing.types[*number] = root.open(name).text("dataType");
        }
    }
    std::ranges::sort(listing.timePoints);
    return parserAnswer(listing.types.empty() || listing.timePoints.empty() ? JsonValue()
                                                                            : JsonValue(listing));
}

std::string describeFrame(const JsonValue& question) {
    return parserAnswer(describeImarisFrame(rootIn(question), question.at("level"),
                                            {question.at("t"), question.at("c")}, question.at("dtype")));
}

std::string locateChunks(const JsonValue& question) {
    const Hdf5DataSet data = dataSetIn(question);
    std::vector<Hdf5ChunkPlace> places(question.at("count").get<std::size_t>());
    std::ranges::generate(places, [&, number = question.at("first").get<std::int64_t>()]() mutable {
        return data.locate(number++);
    });
    return {reinterpret_cast<const char*>(places.data()), std::span(places).size_bytes()};
}

std::string readBlock(const JsonValue& question) {
    const Hdf5DataSet data = dataSetIn(question);
    const Hdf5Extent size = question.at("size");
    Hdf5Extent first = question.at("index");
    if (size.size() != data.shape().size()) {
        throw changedWhileOpen(data.object().file());
    }
    std::ranges::transform(first, size, first.begin(), std::multiplies());
    std::string values(
        std::accumulate(size.begin(), size.end(), byteSize(data.layout().dtype), std::multiplies()), 0);
    data.read(first, size, std::as_writable_bytes(std::span(values)));
    return values;
}

}  // namespace

ParserServices hdf5Services() {
    H5dont_atexit();  // its clean-up may crash after a damaged file
    H5Eset_auto2(H5E_DEFAULT, nullptr, nullptr);
    return {{kDescribeHdf5, describeStack},
            {kDescribeImarisFrame, describeFrame},
            {kListBdvHdf5, listBdv},
            {kLocateHdf5Chunks, locateChunks},
            {kReadHdf5Block, readBlock}};
}

}  // namespace voxkiln
