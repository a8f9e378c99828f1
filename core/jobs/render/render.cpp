#include "core/jobs/render/render.h"

#include "core/base/files.h"
#include "core/base/text.h"
#include "core/formats/formats.h"
#include "core/formats/movie/movie.h"
#include "core/formats/png.h"
#include "core/jobs/render/figure.h"

namespace voxkiln {
namespace {

std::filesystem::path picturePath(const RenderRequest& request, std::int64_t frame) {
    std::filesystem::path path = request.file.path;
    if (const std::int64_t frames = request.design.frames(); frames > 1 && !namesMovie(path)) {
        std::string number = std::to_string(frame);
        number.insert(0, std::to_string(frames - 1).size() - number.size(), '0');
        path.replace_filename(
            pathFromUtf8(pathToUtf8(path.stem()) + "-" + number + pathToUtf8(path.extension())));
    }
    return path;
}

}  // namespace

bool namesMovie(const std::filesystem::path& path) {
    return hasExtension(path, ".mp4") || hasExtension(path, ".gif");
}

void checkRender(const RenderRequest& request) {
    const std::filesystem::path& path = request.file.path;
    if (!hasExtension(path, ".png") && !namesMovie(path)) {
        throw UsageError("cannot write a picture to " + quotePath(path) +
                         ": end the name in .png, .mp4 or .gif");
    }
    checkDesign(request.design);
    requireRenderSetting("number of frames a second", request.framesPerSecond, kFramesPerSecondLimits.low,
                         kFramesPerSecondLimits.high);
    const FigureLayout layout(request.design);
    if (hasExtension(path, ".mp4") &&
        (std::max(layout.width, layout.height) > kLongestMp4Side ||
         roundUp(layout.width, 16) * roundUp(layout.height, 16) > kMostMp4Pixels)) {
        throw UsageError("an MP4 holds up to 4096 x 2304 pixels, and this one would have " +
                         std::to_string(layout.width) + " x " + std::to_string(layout.height) +
                         "; choose a smaller size");
    }
    ExportRequest file = request.file;
    for (std::int64_t frame = 0; frame < (namesMovie(path) ? 1 : request.design.frames()); ++frame) {
        file.path = picturePath(request, frame);
        checkDestination(file);
    }
}

std::vector<std::string> renderPictures(Context& context, MemoryBudget budget, const RenderRequest& request,
                                        const JobControl& control) {
    checkRender(request);
    const FigureDesign& design = request.design;
    const std::filesystem::path& path = request.file.path;
    Figure figure(context, budget, design);
    const MovieFormat format{figure.layout().width, figure.layout().height, request.framesPerSecond};
    const std::unique_ptr<MovieWriter> movie = hasExtension(path, ".mp4")   ? createMp4(path, format)
                                               : hasExtension(path, ".gif") ? createGif(path, format)
                                                                            : nullptr;
    for (std::int64_t frame = 0; frame < design.frames(); ++frame) {
        if (control.onProgress) {
            control.onProgress(
                {"Rendering", static_cast<double>(frame) / static_cast<double>(design.frames())});
        }
        const std::vector<Colour> pixels = figure.draw(frame, control.stop).colours();
        control.throwIfCancelled();
        if (movie) {
            movie->add(pixels);
        } else {
            writePng(picturePath(request, frame), pixels, format.width);
        }
    }
    if (movie) {
        movie->finish();
    }
    std::vector<std::string> notices = figure.notices();
    if (design.grid().spacing[kX] && !design.scaleBar) {
        notices.push_back("A pixel is " + formatNumber(figure.layout().pixelSize, 4) + " um wide.");
    }
    return notices;
}

}  // namespace voxkiln
