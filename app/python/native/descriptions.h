#pragma once

#include "app/python/native/pickled_info.h"
#include "app/python/native/plain_data.h"
#include "core/formats/properties.h"

// VolumeInfo as the class Description, which Python hands back whole, so that nothing is lost between calls.

namespace voxkiln::python {

inline Shape shapeOf(const Five& lengths) {
    return {lengths[0], lengths[1], {lengths[2], lengths[3], lengths[4]}};
}

inline VolumeInfo describeArray(const Five& lengths, const std::string& dtype, const Spacing& spacing) {
    const std::optional<DType> type = parseDType(dtype);
    if (!type) {
        throw UsageError("there are no voxels of the type " + quote(dtype));
    }
    if (!isValidShape(shapeOf(lengths))) {
        throw UsageError("an array of " + formatSize(shapeOf(lengths).space) +
                         " voxels is empty or too large");
    }
    return VolumeInfo::of(shapeOf(lengths), *type, spacing);
}

/// For other voxels of the same shape, which `plain` describes.
inline VolumeInfo describeLike(VolumeInfo info, const VolumeInfo& plain) {
    if (info.dtype != plain.dtype) {
        std::vector<Optics> optics = info.optics.list(info.shape.c);
        for (Optics& channel : optics) {
            channel.significantBits.reset();
        }
        info.optics = PerChannel(std::move(optics));
        if (!isInteger(plain.dtype) || info.content[0] == Content::Complex) {
            info.content = plain.content;
        }
        info.dtype = plain.dtype;
    }
    return info;
}

/// With the times, optics and recorded region of `other`, if that has the same shape.
inline VolumeInfo withAcquisitionOf(VolumeInfo info, const VolumeInfo& other) {
    if (info.shape == other.shape) {
        info.timing = other.timing;
        info.optics = describeLike(other, info).optics;
        info.recorded = other.recorded;
    }
    return info;
}

/// A coarser resolution, which spans the same place.
inline VolumeInfo describeLevel(const Source& source, std::size_t level) {
    VolumeInfo info = source.info();
    if (level == 0) {
        return info;
    }
    const Shape shape = source.levels().at(level);
    Placement toFinest;
    for (const Axis axis : kAxes) {
        const double ratio =
            static_cast<double>(info.shape.space[axis]) / static_cast<double>(shape.space[axis]);
        toFinest.rows[axis][axis] = ratio;
        toFinest.rows[axis][3] = (ratio - 1) / 2;
        if (std::optional<double>& step = info.spacing[axis]) {
            *step *= ratio;
        }
    }
    info.shape = shape;
    info.placement = info.placement.after(toFinest);
    info.recorded = info.recorded.seenThrough(toFinest);
    return info;
}

inline py::dict opticsDict(const Optics& optics) {
    return py::dict(
        "modality"_a = optics.modality ? std::optional(modalityName(*optics.modality)) : std::nullopt,
        "na"_a = optics.na, "immersion_index"_a = optics.immersionIndex, "excitation"_a = optics.excitation,
        "emission"_a = optics.emission, "pinhole"_a = optics.pinhole,
        "significant_bits"_a = optics.significantBits);
}

inline std::optional<std::vector<double>> timesOf(const VolumeInfo& info) {
    if (!info.timing.isKnown()) {
        return std::nullopt;
    }
    std::vector<double> times(info.shape.t);
    for (std::int64_t t = 0; t < info.shape.t; ++t) {
        times[t] = info.timing.secondsAt(t);
    }
    return times;
}

/// 1 for each recorded voxel of one frame.
inline Volume recordedMask(const VolumeInfo& info, std::int64_t t, std::int64_t c) {
    const Index3 size = info.shape.space;
    Volume mask(VolumeInfo::of({1, 1, size}, DType::UInt8));
    std::ranges::fill(mask.bytes(), std::byte{0});
    for (std::int64_t row = 0; row < size[kZ] * size[kY]; ++row) {
        for (const Range& x : info.recorded.inRow({t, c}, row / size[kY], row % size[kY], {0, size[kX]})) {
            std::ranges::fill(mask.bytes().subspan(row * size[kX] + x.begin, x.size()), std::byte{1});
        }
    }
    return mask;
}

inline void defineDescriptions(py::module_& module) {
    using Info = const VolumeInfo&;
    py::class_<VolumeInfo>(module, "Description")
        .def(py::init(&describeArray))
        .def(py::pickle(&pickle, &unpickle))
        .def("like", describeLike)
        .def("corrected",
             [](Info info, const Properties& properties) { return withProperties(info, properties); })
        .def("with_acquisition_of", withAcquisitionOf)
        .def("of_channel", [](Info info, std::int64_t c) { return info.withChannels({c}); })
        .def("shape", [](Info info) { return shapeTuple(info.shape); })
        .def("dtype", [](Info info) { return dtypeName(info.dtype); })
        .def("spacing", [](Info info) { return info.spacing; })
        .def("placement", [](Info info) { return info.placement.rows; })
        .def("to_world", [](Info info) { return info.toWorld().rows; })
        .def("origin", &VolumeInfo::origin)
        .def("direction",
             [](Info info) {
                 return info.hasPlace() ? std::optional(info.toWorld().direction()) : std::nullopt;
             })
        .def("interval", [](Info info) { return info.timing.interval; })
        .def("times", timesOf)
        .def("content", [](Info info) { return listOf(info.content.list(info.shape.c), contentName); })
        .def("is_discrete",
             [](Info info) { return std::ranges::all_of(info.content.list(info.shape.c), isDiscrete); })
        .def("optics", [](Info info) { return listOf(info.optics.list(info.shape.c), opticsDict); })
        .def("recorded", [](Info info) { return propertyText(info, "recorded"); })
        .def("recorded_mask", recordedMask)
        .def("channel_names", [](Info info) { return textsOf(info.channelNames); })
        .def("channel_colours", [](Info info) { return info.channelColours; });
}

}  // namespace voxkiln::python
