#include "app/cli/json_output.h"

#include <cmath>
#include <nlohmann/json.hpp>

#include "core/device/verdict_files.h"
#include "core/formats/colours.h"
#include "core/jobs/provenance.h"

namespace voxkiln {
namespace {

using Json = nlohmann::ordered_json;

std::string text(const Json& document) {
    return document.dump(2, ' ', /*ensure_ascii=*/true, Json::error_handler_t::replace) + "\n";
}

Json textOrNull(const std::string& value) {
    return value.empty() ? Json() : Json(value);
}

Json shapeJson(const Shape& shape) {
    return {shape.t, shape.c, shape.space[kZ], shape.space[kY], shape.space[kX]};
}

template <class Value>
Json valueOrNull(const std::optional<Value>& value) {
    return value ? Json(*value) : Json();
}

Json vectorJson(const std::array<std::optional<double>, 3>& vector) {
    return {valueOrNull(vector[kZ]), valueOrNull(vector[kY]), valueOrNull(vector[kX])};
}

Json opticsJson(const Optics& optics) {
    return {{"modality", optics.modality ? Json(modalityName(*optics.modality)) : Json()},
            {"na", valueOrNull(optics.na)},
            {"immersion_index", valueOrNull(optics.immersionIndex)},
            {"excitation_um", valueOrNull(optics.excitation)},
            {"emission_um", valueOrNull(optics.emission)},
            {"pinhole_airy", valueOrNull(optics.pinhole)},
            {"significant_bits", valueOrNull(optics.significantBits)}};
}

/// Null unless the channels that have a value agree.
Json sharedByChannels(const Json& optics, const char* key) {
    Json shared;
    for (const Json& channel : optics) {
        if (const Json& value = channel.at(key); shared.is_null()) {
            shared = value;
        } else if (!value.is_null() && value != shared) {
            return {};
        }
    }
    return shared;
}

Json recordedJson(const Recorded& recorded) {
    const auto rangeJson = [](const std::optional<Range>& range) {
        return range ? Json{range->begin, range->end} : Json();
    };
    Json parts;
    for (const Recorded::Part& part : recorded.parts) {
        parts.push_back({{"bounds", part.bounds}, {"t", rangeJson(part.t)}, {"c", rangeJson(part.c)}});
    }
    return parts;
}

Json intervalJson(const Interval& interval) {
    const auto bound = [](double value) { return std::isfinite(value) ? Json(value) : Json(); };
    return Json::array({bound(interval.low), bound(interval.high)});
}

const char* kindName(ParameterKind kind) {
    switch (kind) {
        case ParameterKind::Number: return "number";
        case ParameterKind::Lengths: return "lengths";
        case ParameterKind::Sizes: return "sizes";
        case ParameterKind::Factors: return "factors";
        case ParameterKind::Choice: return "choice";
        case ParameterKind::Flag: return "flag";
        case ParameterKind::Input: return "input";
        case ParameterKind::Numbers: return "numbers";
        case ParameterKind::Text: return "text";
        case ParameterKind::File: return "file";
        case ParameterKind::Indices: break;
    }
    return "indices";
}

Json parameterJson(const Parameter& parameter) {
    return {{"name", parameter.name},
            {"label", parameter.label},
            {"help", parameter.help},
            {"type", kindName(parameter.kind)},
            {"unit", textOrNull(parameter.unit())},
            {"default", textOrNull(parameter.defaultValue)},
            {"required", parameter.required},
            {"range", intervalJson(parameter.limits)},
            {"slider_range", intervalJson(parameter.slider)},
            {"choices", parameter.choices},
            {"only_with", textOrNull(parameter.onlyWith)}};
}

Json deviceJson(const DeviceInfo& device, const std::vector<std::string>& formats) {
    return {{"number", device.number},
            {"id", device.id},
            {"name", device.name},
            {"vendor", device.vendor},
            {"type", deviceKindName(device.kind)},
            {"platform", device.platform},
            {"driver_version", device.driverVersion},
            {"opencl_version", device.openclVersion},
            {"unusable_because", textOrNull(device.unusableBecause)},
            {"memory_bytes", device.memoryBytes},
            {"largest_allocation_bytes", device.largestAllocation},
            {"local_memory_bytes", device.localMemoryBytes},
            {"largest_work_group", device.largestWorkGroup},
            {"compute_units", device.computeUnits},
            {"clock_mhz", device.clockMHz},
            {"shares_host_memory", device.sharesHostMemory},
            {"has_doubles", device.hasDoubles},
            {"has_images", device.hasImages},
            {"largest_image_3d", device.largestImage3d},
            {"image_formats", formats},
            {"set_aside", kernelsSetAside(device)}};
}

}  // namespace

std::string sourceJson(const Source& source) {
    const VolumeInfo& info = source.info();
    Json content;
    Json optics;
    Json emission;
    for (std::int64_t c = 0; c < info.shape.c; ++c) {
        content.push_back(contentName(info.content[c]));
        optics.push_back(opticsJson(info.optics[c]));
        emission.push_back(valueOrNull(info.optics[c].emission));
    }
    Json stamps;
    if (!info.timing.stamps.empty() || info.timing.start != 0) {
        for (std::int64_t t = 0; t < info.shape.t; ++t) {
            stamps.push_back(info.timing.secondsAt(t));
        }
    }
    const Placement toWorld = info.toWorld();
    Json colours = Json::array();
    for (const std::optional<Colour>& colour : info.channelColours) {
        colours.push_back(colour ? Json("#" + formatColour(*colour)) : Json());
    }
    Json levels = Json::array();
    for (const Shape& level : source.levels()) {
        levels.push_back(shapeJson(level));
    }
    const Origin origin = source.origin();
    return text({{"shape", shapeJson(info.shape)},
                 {"dtype", dtypeName(info.dtype)},
                 {"spacing_um", vectorJson(info.spacing)},
                 {"origin_um", vectorJson(info.origin())},
                 {"direction", info.hasPlace() ? Json(toWorld.direction()) : Json()},
                 {"spacing_without_unit", info.isPlacedWithoutUnit ? Json(info.placement.steps()) : Json()},
                 {"origin_without_unit",
                  info.isPlacedWithoutUnit && info.hasPlace() ? Json(toWorld.apply({})) : Json()},
                 {"frame_interval_s", valueOrNull(info.timing.interval)},
                 {"time_stamps_s", stamps},
                 {"content", content},
                 {"significant_bits", sharedByChannels(optics, "significant_bits")},
                 {"na", sharedByChannels(optics, "na")},
                 {"emission_um", emission},
                 {"optics", optics},
                 {"recorded", recordedJson(info.recorded)},
                 {"bytes", info.bytes()},
                 {"channel_names", info.channelNames},
                 {"channel_colours", colours},
                 {"stored_axes", origin.axes},
                 {"levels", levels},
                 {"series", origin.seriesNames},
                 {"has_pipeline", recordsPipeline(source)},
                 {"notices", source.notices()}});
}

std::string operationsJson(const std::vector<const Operation*>& operations) {
    Json list = Json::array();
    for (const Operation* operation : operations) {
        Json parameters = Json::array();
        for (const Parameter& parameter : operation->parameters) {
            parameters.push_back(parameterJson(parameter));
        }
        list.push_back({{"name", operation->name},
                        {"label", operation->label},
                        {"family", operation->family},
                        {"help", operation->help},
                        {"footprint", footprintName(operation->footprint)},
                        {"result", operation->result != ResultKind::Volume ? "table" : "volume"},
                        {"params", parameters}});
    }
    return text(list);
}

std::string devicesJson(const DeviceList& list, const std::vector<std::vector<std::string>>& formats,
                        const std::optional<DeviceChoice>& choice) {
    Json platforms = Json::array();
    for (const PlatformInfo& platform : list.platforms) {
        platforms.push_back(
            {{"name", platform.name}, {"vendor", platform.vendor}, {"version", platform.version}});
    }
    Json devices = Json::array();
    for (std::size_t i = 0; i < list.devices.size(); ++i) {
        devices.push_back(deviceJson(list.devices[i], formats[i]));
    }
    Json others = Json::array();
    for (std::size_t i = 0; choice && i < choice->others.size(); ++i) {
        others.push_back(choice->others[i].number);
    }
    return text({{"platforms", platforms},
                 {"devices", devices},
                 {"chosen", choice ? Json(choice->device.number) : Json()},
                 {"also_chosen", others},
                 {"decided_by", choice ? Json(choice->decidedBy) : Json()}});
}

}  // namespace voxkiln
