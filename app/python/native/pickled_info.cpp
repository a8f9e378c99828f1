#include "app/python/native/pickled_info.h"

#include <algorithm>

#include "core/base/text.h"

namespace voxkiln::python {
namespace {

PickledRange pickleRange(const std::optional<Range>& range) {
    return range ? PickledRange({range->begin, range->end}) : std::nullopt;
}

std::optional<Range> unpickleRange(const PickledRange& range) {
    return range ? std::optional(Range{range->front(), range->back()}) : std::nullopt;
}

}  // namespace

PickledInfo pickle(const VolumeInfo& info) {
    std::vector<PickledChannel> channels;
    for (std::int64_t c = 0; c < info.shape.c; ++c) {
        // Taken apart by position, so that a new member cannot be forgotten.
        const auto& [modality, na, immersion, excitation, emission, pinhole, bits] = info.optics[c];
        channels.emplace_back(contentName(info.content[c]), modality ? modalityName(*modality) : "", na,
                              immersion, excitation, emission, pinhole, bits);
    }
    const auto& [shape, dtype, spacing, placement, content, names, colours, optics, world, hasNoUnit, timing,
                 recorded] = info;
    std::vector<PickledPart> parts(recorded.parts.size());
    std::ranges::transform(recorded.parts, parts.begin(), [](const Recorded::Part& part) {
        return PickledPart{part.bounds, pickleRange(part.t), pickleRange(part.c)};
    });
    std::vector<std::string> texts(names.size());
    std::ranges::transform(names, texts.begin(), validUtf8);
    return {
        {shape.t, shape.c, shape.space[kZ], shape.space[kY], shape.space[kX]},
        dtypeName(dtype),
        spacing,
        placement.rows,
        channels,
        texts,
        colours,
        world ? std::optional(std::pair(world->fromSource.rows, validUtf8(world->fileUnit))) : std::nullopt,
        hasNoUnit,
        {timing.interval, timing.stamps, timing.start},
        parts};
}

VolumeInfo unpickle(const PickledInfo& pickled) {
    const auto& [lengths, dtype, spacing, placement, channels, names, colours, world, hasNoUnit, timing,
                 parts] = pickled;
    std::vector<Content> contents;
    std::vector<Optics> optics;
    for (const auto& [content, modality, na, immersion, excitation, emission, pinhole, bits] : channels) {
        contents.push_back(parseContent(content).value_or(Content::Intensity));
        optics.push_back({parseModality(modality), na, immersion, excitation, emission, pinhole, bits});
    }
    Recorded recorded;
    for (const auto& [bounds, t, c] : parts) {
        recorded.parts.push_back({bounds, unpickleRange(t), unpickleRange(c)});
    }
    const auto& [interval, stamps, start] = timing;
    return {{lengths[0], lengths[1], {lengths[2], lengths[3], lengths[4]}},
            parseDType(dtype).value_or(DType::UInt8),
            spacing,
            {placement},
            PerChannel(std::move(contents)),
            names,
            colours,
            PerChannel(std::move(optics)),
            world ? std::optional(World{{world->first}, world->second}) : std::nullopt,
            hasNoUnit,
            {interval, stamps, start},
            std::move(recorded)};
}

}  // namespace voxkiln::python
