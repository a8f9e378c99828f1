#include "core/jobs/render/render.h"

#include "app/cli/commands.h"
#include "app/cli/compute_device.h"
#include "app/cli/remedies.h"
#include "app/cli/steps.h"
#include "core/base/files.h"
#include "core/base/text.h"

namespace voxkiln {
namespace {

double typedNumber(const std::string& option, const std::string& text) {
    if (const std::optional<double> number = parseNumber(text)) {
        return *number;
    }
    throw UsageError(option + " " + quote(text) + " must be a number, with a point for decimals");
}

std::int64_t typedCount(const std::string& option, const std::string& text) {
    if (const std::optional<std::int64_t> number = parseInteger(text)) {
        return *number;
    }
    throw UsageError(option + " " + quote(text) + " must be a whole number");
}

std::vector<Interval> typedContrasts(const RenderCommand& command) {
    std::vector<Interval> contrasts;
    for (const std::string& range :
         command.contrast ? split(*command.contrast, ',') : std::vector<std::string>()) {
        const std::vector<std::string> ends = split(range, ':');
        if (ends.size() != 2) {
            throw UsageError("--contrast " + quote(*command.contrast) + " must be ranges such as 100:2000");
        }
        contrasts.push_back({typedNumber("--contrast", ends[0]), typedNumber("--contrast", ends[1])});
    }
    return contrasts;
}

std::vector<FigureLayer> layersToRender(const RenderCommand& command, const Node& node) {
    std::vector<FigureLayer> layers;
    for (const std::string& channel :
         command.channels ? split(*command.channels, ',') : std::vector<std::string>()) {
        layers.push_back(usualLayerOf(node, typedCount("--channels", channel)));
    }
    for (std::int64_t channel = 0; !command.channels && channel < node.info.shape.c; ++channel) {
        layers.push_back(usualLayerOf(node, channel));
    }
    const std::vector<Interval> contrasts = typedContrasts(command);
    if (contrasts.size() > 1 && contrasts.size() != layers.size()) {
        throw UsageError("give the contrast once, or once for each channel that is drawn");
    }
    for (std::size_t index = 0; index < layers.size(); ++index) {
        ChannelLook& look = layers[index].look;
        look.gamma = typedNumber("--gamma", command.gamma.value_or("1"));
        look.outlinesObjects = command.outlines;
        if (!contrasts.empty()) {
            look.contrast = contrasts[index % contrasts.size()];
            look.autoContrast = AutoContrast::Off;
        }
    }
    return layers;
}

RenderRequest renderRequestOf(const RenderCommand& command, const Node& node) {
    const std::filesystem::path path = pathFromUtf8(command.output);
    const bool isMovie = namesMovie(path);
    const Shape& shape = node.info.shape;
    const bool playsTime = isMovie && shape.t > 1 && !command.time && !command.frames;
    const std::int64_t time = std::min(typedCount("--time", command.time.value_or("0")), kLongestAxis);
    FigureDesign design{.layers = layersToRender(command, node),
                        .times = {time, playsTime ? shape.t : time + 1},
                        .turns = command.frames          ? typedCount("--frames", *command.frames)
                                 : isMovie && !playsTime ? kUsualTurntableFrames
                                                         : 1,
                        .azimuth = typedNumber("--azimuth", command.azimuth.value_or("0")),
                        .elevation = typedNumber("--elevation", command.elevation.value_or("0")),
                        .perspective = typedNumber("--perspective", command.perspective.value_or("0")),
                        .attenuation = typedNumber("--attenuation", command.attenuation.value_or("0")),
                        .nearest = command.nearest,
                        .montage = command.montage,
                        .scaleBar = command.scaleBar.value_or(isMovie || command.montage),
                        .clock = command.clock.value_or(playsTime),
                        .names = command.names.value_or(command.montage)};
    if (command.crop) {
        design.box = parseBox(*command.crop, shape.space);
    }
    if (command.size) {
        design.size = typedCount("--size", *command.size);
    }
    if (isMovie) {
        design.usualSizes = kUsualMovieSizes;
    }
    return {{.path = path, .overwrite = command.overwrite},
            std::move(design),
            typedNumber("--fps", command.framesPerSecond.value_or("10"))};
}

}  // namespace

void execute(const RenderCommand& command) {
    const Registry registry = Registry::builtIn();
    const RequestedSteps steps(registry, command.steps);
    ComputeDevice device(command.compute);
    const std::shared_ptr<const Source> source = openInput(command.input);
    StepFiles files(openOptionsOf(command.input));
    ConsoleJob job;
    const Graph graph(registry, steps.pipelineFor(source, files), source, files.resolver(),
                      [&](const Inquiry& inquiry) {
                          Context& context = device.openContext(job);
                          return Evaluator(context, device.budgetFor(context)).answer(inquiry, job.control());
                      });
    RenderRequest request = renderRequestOf(command, graph.result());
    request.file.inputs = files.paths();
    std::ranges::move(source->origin().files, std::back_inserter(request.file.inputs));
    checkRender(request);

    job.tell(noticesOf(*source, graph.sourceNotices()));
    job.tell(files.notices());
    job.tell(graph.notices());
    Context& context = device.openContext(job);
    job.tell(renderPictures(context, device.budgetFor(context), request, job.control()));
    job.finish();
}

}  // namespace voxkiln
