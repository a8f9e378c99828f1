#include "core/jobs/render.h"

#include <algorithm>
#include <cmath>
#include <numeric>

#include "core/base/files.h"
#include "core/base/text.h"
#include "core/formats/formats.h"
#include "core/formats/png.h"
#include "core/pipeline/projector.h"
#include "core/volume/channel_colour.h"

namespace voxkiln {
namespace {

constexpr double kLongestDefaultSide = 4096;
constexpr double kSaturatedPixels = 0.001;

std::filesystem::path picturePath(const RenderRequest& request, std::int64_t frame) {
    std::filesystem::path path = request.file.path;
    if (request.frames > 1) {
        std::string number = std::to_string(frame);
        number.insert(0, std::to_string(request.frames - 1).size() - number.size(), '0');
        path.replace_filename(
            pathFromUtf8(pathToUtf8(path.stem()) + "-" + number + pathToUtf8(path.extension())));
    }
    return path;
}

std::vector<std::int64_t> channelsToDraw(const Node& node, const RenderRequest& request) {
    std::vector<std::int64_t> all(node.info.shape.c);
    std::iota(all.begin(), all.end(), 0);
    return request.channels.empty() ? all : request.channels;
}

void requireRenderSetting(const std::string& name, double value, double low, double high) {
    if (!(value >= low && value <= high)) {
        throw UsageError("the " + name + " must lie between " + formatNumber(low) + " and " +
                         formatNumber(high) + ", and is " + formatNumber(value));
    }
}

/// The camera for every frame, with one picture size that shows the whole stack in all of them.
class Turntable {
public:
    Turntable(const VolumeInfo& info, const RenderRequest& request)
        : request_(request), view_{info.shape.space, info.placement.steps(), {}, request.perspective} {
        std::array<double, 2> extent{};
        for (std::int64_t frame = 0; frame < request.frames; ++frame) {
            const std::array<double, 2> own = viewOf(frame).extent();
            extent = {std::max(extent[0], own[0]), std::max(extent[1], own[1])};
        }
        const double voxel = std::min(view_.voxelSize[kY], view_.voxelSize[kX]);
        const double longest = std::max(extent[0], extent[1]);
        pixelSize = request.size ? longest / static_cast<double>(*request.size)
                                 : std::max(voxel, longest / kLongestDefaultSide);
        const auto covering = [](double count) {
            return std::max<std::int64_t>(1, std::llround(std::ceil(count - 1e-6)));
        };
        width = covering(extent[0] / pixelSize);
        height = covering(extent[1] / pixelSize);
        // Rays that lie more than a voxel apart would miss thin structures.
        raysPerSide_ = std::min(covering(pixelSize / voxel), kLongestPictureSide / std::max(width, height));
        view_.pixelSize = pixelSize / static_cast<double>(raysPerSide_);
        view_.width = width * raysPerSide_;
        view_.height = height * raysPerSide_;
    }

    RayView viewOf(std::int64_t frame) const {
        const double spin = 360.0 * static_cast<double>(frame) / static_cast<double>(request_.frames);
        RayView view = view_;
        view.turn = Quaternion::about({0, 1, 0}, request_.azimuth + spin) *
                    Quaternion::about({0, 0, 1}, request_.elevation);
        return view;
    }

    /// The brightest ray of each pixel.
    std::vector<float> pixelsOf(const std::vector<float>& rays) const {
        std::vector<float> pixels(width * height, -std::numeric_limits<float>::infinity());
        for (std::int64_t ray = 0; ray < std::ssize(rays); ++ray) {
            float& pixel =
                pixels[ray / view_.width / raysPerSide_ * width + ray % view_.width / raysPerSide_];
            pixel = std::max(pixel, rays[ray]);
        }
        return pixels;
    }

    double pixelSize = 1;
    std::int64_t width = 1;
    std::int64_t height = 1;

private:
    const RenderRequest& request_;
    RayView view_;
    std::int64_t raysPerSide_ = 1;
};

Interval contrastOfProjection(std::vector<float> pixels) {
    std::erase_if(pixels, [](float pixel) { return !std::isfinite(pixel); });
    if (pixels.empty()) {
        return {0, 1};
    }
    std::ranges::sort(pixels);
    const double darkest = pixels.front();
    const auto saturated = static_cast<std::size_t>(static_cast<double>(pixels.size()) * kSaturatedPixels);
    for (const double brightest : {pixels[pixels.size() - 1 - saturated], pixels.back()}) {
        if (brightest > darkest) {
            return {darkest, brightest};
        }
    }
    return darkest == 0 ? Interval{0, 1} : Interval{std::min(0.0, 2 * darkest), darkest};
}

void addChannelLight(std::vector<Colour>& picture, const std::vector<float>& pixels, const Interval& contrast,
                     double gamma, const Colour& colour) {
    for (std::size_t index = 0; index < pixels.size(); ++index) {
        const double level =
            std::clamp((pixels[index] - contrast.low) / (contrast.high - contrast.low), 0.0, 1.0);
        const double light = std::pow(level, gamma);
        for (std::size_t part = 0; part < colour.size(); ++part) {
            const double sum = picture[index][part] + light * colour[part];
            picture[index][part] = static_cast<std::uint8_t>(std::lround(std::min(sum, 255.0)));
        }
    }
}

}  // namespace

void checkRender(const Node& node, const RenderRequest& request) {
    if (node.kind != ResultKind::Volume) {
        throw UsageError(node.name + " gives a table, which cannot be rendered");
    }
    if (node.info.dtype == DType::Complex64) {
        refuseComplex();
    }
    if (!hasExtension(request.file.path, ".png")) {
        throw UsageError("cannot write a picture to " + quotePath(request.file.path) +
                         ": end the name in .png");
    }
    const auto requireWhole = [](const std::string& name, std::int64_t value, std::int64_t low,
                                 std::int64_t high) {
        requireRenderSetting(name, static_cast<double>(value), static_cast<double>(low),
                             static_cast<double>(high));
    };
    requireWhole("time point", request.time, 0, node.info.shape.t - 1);
    for (const std::int64_t channel : request.channels) {
        requireWhole("channel", channel, 0, node.info.shape.c - 1);
    }
    requireWhole("number of frames", request.frames, 1, kMostTurntableFrames);
    requireWhole("size", request.size.value_or(1), 1, kLongestPictureSide);
    requireRenderSetting("azimuth", request.azimuth, -360, 360);
    requireRenderSetting("elevation", request.elevation, -360, 360);
    requireRenderSetting("perspective", request.perspective, 0, kWidestPerspective);
    requireRenderSetting("gamma", request.gamma, 0.01, 100);
    requireRenderSetting("attenuation", request.attenuation, 0, 1);
    if (request.contrast.size() > 1 && request.contrast.size() != channelsToDraw(node, request).size()) {
        throw UsageError("give the contrast once, or once for each channel that is drawn");
    }
    for (const Interval& contrast : request.contrast) {
        if (!(contrast.low < contrast.high) || !std::isfinite(contrast.high - contrast.low)) {
            throw UsageError("the contrast must go from a lower number to a higher one");
        }
    }
    ExportRequest file = request.file;
    for (std::int64_t frame = 0; frame < request.frames; ++frame) {
        file.path = picturePath(request, frame);
        checkDestination(file);
    }
}

std::vector<std::string> renderPictures(Context& context, MemoryBudget budget, const Node& node,
                                        const RenderRequest& request, const JobControl& control) {
    checkRender(node, request);
    const Turntable turntable(node.info, request);
    const std::vector<std::int64_t> channels = channelsToDraw(node, request);
    std::vector<Interval> contrasts = request.contrast;
    contrasts.resize(contrasts.empty() ? 0 : channels.size(),
                     contrasts.empty() ? Interval{} : request.contrast[0]);
    Projector projector(context, budget, node);

    for (std::int64_t frame = 0; frame < request.frames; ++frame) {
        std::vector<Colour> picture(turntable.width * turntable.height);
        for (std::size_t index = 0; index < channels.size(); ++index) {
            if (control.onProgress) {
                const double done = static_cast<double>(frame) +
                                    static_cast<double>(index) / static_cast<double>(channels.size());
                control.onProgress({"Rendering", done / static_cast<double>(request.frames)});
            }
            const auto project = [&](const RayLight& light) {
                return turntable.pixelsOf(projector.project({request.time, channels[index]},
                                                            turntable.viewOf(frame), light, control.stop));
            };
            std::vector<float> pixels;
            if (request.attenuation == 0 || index == contrasts.size()) {
                pixels = project({.nearest = request.nearest});
            }
            // From the first frame alone, so that a turntable does not flicker.
            if (index == contrasts.size()) {
                contrasts.push_back(contrastOfProjection(pixels));
            }
            Interval contrast = contrasts[index];
            if (request.attenuation > 0) {
                pixels = project({contrast.low, contrast.high, request.attenuation, request.nearest});
                contrast = {0, 1};
            }
            addChannelLight(picture, pixels, contrast, request.gamma,
                            colourOfChannel(node.info, channels[index]));
        }
        control.throwIfCancelled();
        writePng(picturePath(request, frame), picture, turntable.width);
    }

    std::vector<std::string> notices;
    if (node.info.spacing[kX]) {
        notices.push_back("A pixel is " + formatNumber(turntable.pixelSize, 4) + " um wide.");
    }
    return notices;
}

}  // namespace voxkiln
