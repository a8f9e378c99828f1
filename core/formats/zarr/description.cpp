#include "core/formats/zarr/description.h"

#include <algorithm>
#include <cmath>

#include "core/base/files.h"
#include "core/base/platform.h"
#include "core/base/text.h"
#include "core/formats/acquisition/stated_grid.h"
#include "core/formats/colours.h"
#include "core/formats/json.h"
#include "core/formats/zarr/node.h"
#include "core/formats/zarr/pyramid.h"
#include "core/formats/zarr/shards.h"
#include "core/formats/zarr/values.h"
#include "core/volume/channel_colour.h"

namespace voxkiln::zarr {
namespace {

constexpr std::size_t kChunksForWindow = 8;

void writeMetadata(const std::filesystem::path& file, const JsonValue& metadata) {
    const std::string text = formatJson(metadata, 2) + "\n";
    RandomAccessFile(file, RandomAccessFile::Mode::Write).write(0, std::as_bytes(std::span(text)));
}

JsonValue arrayMetadata(const WrittenLevel& level) {
    const auto& [shape, chunk] = level.chunking;
    return {
        {"zarr_format", 2},
        {"shape", {shape.t, shape.c, shape.space[kZ], shape.space[kY], shape.space[kX]}},
        {"chunks", {1, 1, chunk[kZ], chunk[kY], chunk[kX]}},
        {"dtype", numpyTypeCode(level.dtype)},
        {"compressor",
         {{"id", "blosc"}, {"cname", "zstd"}, {"clevel", level.effort}, {"shuffle", 1}, {"blocksize", 0}}},
        {"fill_value", level.dtype == DType::Complex64 ? JsonValue::array({0, 0}) : JsonValue(0)},
        {"filters", nullptr},
        {"order", "C"},
        {"dimension_separator", "/"}};
}

JsonValue shardedArrayMetadata(const WrittenLevel& level) {
    const JsonValue old = arrayMetadata(level);
    JsonValue shard = old["chunks"];
    for (const Axis axis : kAxes) {
        shard[2 + axis] = level.chunking.chunk[axis] * chunksPerShard(level)[axis];
    }
    const auto named = [](const char* name, const JsonValue& configuration) {
        return JsonValue{{"name", name}, {"configuration", configuration}};
    };
    const auto inOrder = [&](std::endian order) {
        return named("bytes", {{"endian", order == std::endian::little ? "little" : "big"}});
    };
    const JsonValue blosc = named("blosc", {{"cname", "zstd"},
                                            {"clevel", level.effort},
                                            {"shuffle", "shuffle"},
                                            {"typesize", byteSize(level.dtype)},
                                            {"blocksize", 0}});
    const JsonValue sharding{
        {"chunk_shape", old["chunks"]},
        {"codecs", JsonValue::array({inOrder(std::endian::native), blosc})},
        {"index_codecs", JsonValue::array({inOrder(std::endian::little), JsonValue{{"name", "crc32c"}}})},
        {"index_location", "end"}};
    return {{"zarr_format", 3},
            {"node_type", "array"},
            {"shape", old["shape"]},
            {"data_type", dtypeName(level.dtype)},
            {"chunk_grid", named("regular", {{"chunk_shape", shard}})},
            {"chunk_key_encoding", named("default", {{"separator", "/"}})},
            {"fill_value", old["fill_value"]},
            {"codecs", JsonValue::array({named("sharding_indexed", sharding)})},
            {"dimension_names", {"t", "c", "z", "y", "x"}}};
}

/// Version 0.5 keeps the attributes of OME together, with one version for all.
JsonValue underOme(JsonValue attributes) {
    JsonValue ome{{"version", "0.5"}};
    for (const char* key : {"multiscales", "omero", "image-label"}) {
        if (attributes.contains(key)) {
            JsonValue& moved = ome[key] = attributes[key];
            (moved.is_array() ? moved.front() : moved).erase("version");
            attributes.erase(key);
        }
    }
    attributes["ome"] = std::move(ome);
    return attributes;
}

void writeGroup(const std::filesystem::path& folder, const JsonValue& attributes, bool isVersion3) {
    const auto replace = [&](const char* name, const JsonValue& metadata) {
        writeFileAtomically(folder / name, formatJson(metadata, 2) + "\n");
    };
    if (isVersion3) {
        replace("zarr.json", {{"zarr_format", 3}, {"node_type", "group"}, {"attributes", attributes}});
    } else {
        replace(".zattrs", attributes);
        replace(".zgroup", {{"zarr_format", 2}});
    }
}

JsonValue axesMetadata(const VolumeInfo& info) {
    JsonValue axes{{{"name", "t"}, {"type", "time"}}, {{"name", "c"}, {"type", "channel"}}};
    if (info.timing.interval) {
        axes.front()["unit"] = "second";
    }
    for (const Axis axis : kAxes) {
        axes.push_back({{"name", axisName(axis)}, {"type", "space"}});
        if (info.spacing[axis]) {
            axes.back()["unit"] = "micrometer";
        }
    }
    return axes;
}

JsonValue multiscaleMetadata(const std::vector<WrittenLevel>& levels, const VolumeInfo& info,
                             const StatedGrid& grid) {
    // Channels share one translation. A label picked from a block still lies within the block's mean.
    bool hasMeans = false;
    for (std::int64_t c = 0; c < info.shape.c; ++c) {
        hasMeans = hasMeans || isAveraged(info, c);
    }
    JsonValue datasets = JsonValue::array();
    for (const WrittenLevel& level : levels) {
        std::vector<double> scale{info.timing.interval.value_or(1), 1};
        std::vector<double> shift{info.timing.secondsAt(0), 0};
        for (const Axis axis : kAxes) {
            const double finest = grid.axes[axis].step.value_or(1);
            scale.push_back(finest * static_cast<double>(level.factor[axis]));
            // A mean lies in the middle of the voxels that it spans.
            shift.push_back(grid.axes[axis].origin + (hasMeans ? (scale.back() - finest) / 2 : 0));
        }
        datasets.push_back(
            {{"path", std::to_string(datasets.size())},
             {"coordinateTransformations",
              {{{"type", "scale"}, {"scale", scale}}, {{"type", "translation"}, {"translation", shift}}}}});
    }
    return {{"version", "0.4"},
            {"name", "image"},
            {"axes", axesMetadata(info)},
            {"datasets", datasets},
            {"type", hasMeans ? "mean" : "nearest"}};
}

/// Viewers take their contrast from this. The type's whole range would show most 16-bit stacks as black.
JsonValue displayWindow(const WrittenLevel& coarsest, std::int64_t channel) {
    double low = highestValue(coarsest.dtype);
    double high = lowestValue(coarsest.dtype);
    const std::vector<std::int64_t> chunks =
        coarsest.chunking.touching(Box::in({0, channel}, Box3::of(coarsest.chunking.shape.space)));
    for (std::size_t i = 0; i < chunks.size(); i += 1 + chunks.size() / kChunksForWindow) {
        const std::vector<std::byte> bytes = coarsest.load(chunks[i]);
        visitDType(coarsest.dtype == DType::Complex64 ? DType::Float32 : coarsest.dtype, [&](auto zero) {
            using Voxel = decltype(zero);
            for (const Voxel voxel :
                 std::span(reinterpret_cast<const Voxel*>(bytes.data()), bytes.size() / sizeof(zero))) {
                if (const auto value = static_cast<double>(voxel); std::isfinite(value)) {
                    low = std::min(low, value);
                    high = std::max(high, value);
                }
            }
        });
    }
    low = low <= high ? low : 0;
    high = high > low ? high : low + 1;
    const bool integers = isInteger(coarsest.dtype);
    return {{"start", low},
            {"end", high},
            {"min", integers ? lowestValue(coarsest.dtype) : low},
            {"max", integers ? std::max(highestValue(coarsest.dtype), high) : high}};
}

/// The format demands a colour of every channel that has a name.
JsonValue channelMetadata(const WrittenLevel& coarsest, const VolumeInfo& info) {
    JsonValue channels = JsonValue::array();
    for (std::int64_t c = 0; c < info.shape.c; ++c) {
        channels.push_back({{"active", true},
                            {"color", formatColour(colourOfChannel(info, c))},
                            {"window", displayWindow(coarsest, c)}});
        if (!info.channelNames.empty()) {
            channels.back()["label"] = info.channelNames[c];
        }
    }
    return {{"version", "0.4"},
            {"channels", channels},
            {"rdefs", {{"model", "color"}, {"defaultT", 0}, {"defaultZ", info.shape.space[kZ] / 2}}}};
}

}  // namespace

void describeStore(const std::vector<WrittenLevel>& levels, const VolumeInfo& info,
                   const std::string& provenance, bool isSharded) {
    const StatedGrid grid = StatedGrid::of(info);
    JsonValue attributes{{"multiscales", JsonValue::array({multiscaleMetadata(levels, info, grid)})},
                         {"voxkiln", {{"all_chunks_stored", true}}}};
    if (JsonValue parsed = parseJson(provenance); !parsed.is_discarded()) {
        attributes["voxkiln"]["provenance"] = std::move(parsed);
    }
    if (JsonValue note = parseJson(grid.noteFor(info)); note.is_object()) {
        attributes["voxkiln"]["stack"] = std::move(note);
    }
    if (!info.channelNames.empty() ||
        std::ranges::any_of(info.channelColours, &std::optional<Colour>::has_value)) {
        attributes["omero"] = channelMetadata(levels.back(), info);
    }
    if (std::ranges::all_of(info.content.list(1), isDiscrete) && isInteger(info.dtype)) {
        attributes["image-label"] = {{"version", "0.4"}};
    }
    for (const WrittenLevel& level : levels) {
        writeMetadata(level.folder / (isSharded ? "zarr.json" : ".zarray"),
                      isSharded ? shardedArrayMetadata(level) : arrayMetadata(level));
    }
    writeGroup(levels.front().folder.parent_path(), isSharded ? underOme(attributes) : attributes, isSharded);
}

void listLabels(const std::filesystem::path& path) {
    const std::filesystem::path folder = path.parent_path();
    const std::optional<StoreNode> group = StoreNode::find(folder, nullptr);
    const bool isVersion3 = StoreNode::require(path, nullptr).version == 3;
    JsonValue attributes = group && group->attributes.is_object() ? group->attributes : JsonValue::object();
    if (isVersion3 && !memberOf(attributes, "ome").is_object()) {
        attributes["ome"] = {{"version", "0.5"}};
    }
    JsonValue& owner = isVersion3 ? attributes["ome"] : attributes;
    JsonValue::array_t names = listMember(owner, "labels");
    if (const JsonValue name = validUtf8(pathToUtf8(path.filename()));
        std::count(names.begin(), names.end(), name) == 0) {
        names.push_back(name);
    }
    owner["labels"] = names;
    writeGroup(folder, attributes, isVersion3);
}

}  // namespace voxkiln::zarr
