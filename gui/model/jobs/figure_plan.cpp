#include "gui/model/jobs/figure_plan.h"

#include "core/jobs/render/figure.h"

namespace voxkiln {
namespace {

class FigurePlanner {
public:
    FigurePlanner(const Document& document, const Display& display, const FigureChoices& choices)
        : document_(document),
          display_(display),
          choices_(choices),
          result_(picturedNode(*document.shownNode())),
          plan_{document.workingSteps()} {}

    FigurePlan plan(const Preview* preview) {
        addResult(preview);
        const std::vector<FigureLayer>& layers = plan_.request.design.layers;
        const bool isOnlyObjects =
            std::ranges::all_of(layers, [](const FigureLayer& layer) { return layer.look.coloursObjects; });
        for (const std::int64_t channel : display_.shownChannels()) {
            if (const std::optional<std::size_t> layer = display_.layerOf(channel)) {
                addOnGrid(display_.layers()[*layer], channel - display_.channelsOfLayer(*layer).begin,
                          channel);
            } else if (isUnderObjects(channel, isOnlyObjects)) {
                addOnGrid({.source = document_.source(), .place = document_.source()->info().placement},
                          channel, channel);
            }
        }
        aim();
        return plan_;
    }

private:
    bool isUnderObjects(std::int64_t channel, bool isOnlyObjects) const {
        return !isDiscrete(display_.contentOf(channel)) &&
               (isOnlyObjects || channelsWithObjects_.contains(channel));
    }

    void add(const Node& node, std::int64_t own, std::int64_t shownAs, ChannelLook look) {
        FigureLayer layer = usualLayerOf(node, own);
        // A contrast that fits a slice would not fit a projection, or other time points.
        if (isDiscrete(node.info.content[own]) || (choices_.view == FigureView::Slice && !choices_.isMovie)) {
            look.autoContrast = AutoContrast::Off;
        }
        layer.look = std::move(look);
        layer.name = display_.layerOf(shownAs) ? display_.nameOf(shownAs) : layer.name;
        plan_.request.design.layers.push_back(std::move(layer));
    }

    void addResult(const Preview* preview) {
        for (const auto& [ofSource, own] :
             ResultChannels(result_, *plan_.graph).toDraw(display_.ownChannelsToRead(), 0)) {
            const Content content = result_.info.content[own];
            const bool isPreviewed = preview != nullptr && preview->channels.contains(ofSource);
            ChannelLook look = isPreviewed ? preview->channels.at(ofSource).lookIn(display_, ofSource)
                               : isDiscrete(content) ? display_.lookOfResult(ofSource, content, {})
                                                     : display_.look(ofSource);
            if (look.coloursObjects) {
                channelsWithObjects_.insert(ofSource);
            }
            add(result_, own, ofSource, std::move(look));
        }
    }

    void addOnGrid(const StackLayer& layer, std::int64_t own, std::int64_t shownAs) {
        NodePointer& node = onGrid_[layer.source.get()];
        if (!node) {
            const VolumeInfo& info = layer.source->info();
            const bool isThere =
                layer.place == result_.info.placement && info.shape.space == result_.info.shape.space;
            node = plan_.layers.emplace_back(
                sourceNode(isThere ? layer.source : layer.seenOn(result_.info), "layer"));
        }
        add(*node, own, shownAs, display_.look(shownAs));
    }

    void aim() {
        constexpr double kTilt = 20;
        const VolumeInfo& grid = result_.info;
        const Axis normal = display_.normal();
        FigureDesign& design = plan_.request.design;
        Box3 box =
            choices_.region == ExportRegion::Crop ? document_.cropOf(result_) : Box3::of(grid.shape.space);
        if (choices_.view == FigureView::Slice) {
            const Box3 crosshair =
                mapBox(Box3::at(display_.position(), {1, 1, 1}), document_.source()->info().placement,
                       grid.placement, grid.shape.space);
            const std::int64_t plane = crosshair[normal].begin + crosshair[normal].size() / 2;
            box[normal] = {plane, plane + 1};
        }
        const bool turns = choices_.view == FigureView::Turning;
        const std::int64_t now = std::min(display_.frame().t, grid.shape.t - 1);
        design.box = box;
        design.times = choices_.isMovie && !turns ? Range{0, grid.shape.t} : Range{now, now + 1};
        design.turns = turns ? kUsualTurntableFrames : 1;
        design.azimuth = normal == kX && !turns ? 90 : 0;
        design.elevation = turns ? kTilt : normal == kY ? -90 : 0;
        design.size = choices_.size;
        design.nearest = !turns && !choices_.isMovie;
        design.montage = choices_.montage;
        design.scaleBar = choices_.scaleBar;
        design.clock = choices_.clock;
        design.names = choices_.names;
        plan_.request.framesPerSecond = choices_.framesPerSecond;
        plan_.request.file = {
            .path = choices_.path, .overwrite = choices_.mayReplace, .inputs = document_.inputFiles()};
        for (const StackLayer& layer : display_.layers()) {
            plan_.request.file.inputs.push_back(layer.reference.file);
        }
    }

    const Document& document_;
    const Display& display_;
    const FigureChoices& choices_;
    const Node& result_;
    FigurePlan plan_;
    std::set<std::int64_t> channelsWithObjects_;
    std::map<const Source*, NodePointer> onGrid_;
};

}  // namespace

FigurePlan planFigure(const Document& document, const Display& display, const Previewer& previewer,
                      const FigureChoices& choices) {
    if (document.shownNode() == nullptr || document.workingSteps()->awaited()) {
        throw UsageError("the steps are not ready");
    }
    FigurePlan plan = FigurePlanner(document, display, choices).plan(previewer.preview().get());
    checkDesign(plan.request.design);
    return plan;
}

FigureSketcher::FigureSketcher(const Devices& devices)
    : devices_(devices),
      worker_([this](const std::string& message) { emit failed(QString::fromStdString(message)); }) {}

void FigureSketcher::sketch(FigurePlan plan, std::int64_t frame, std::int64_t size) {
    const std::optional<DeviceChoice>& choice = devices_.choice();
    if (!choice) {
        return;
    }
    plan.request.design.size = size;
    worker_.replace([this, plan, frame, device = choice->device,
                     settings = devices_.settings()](const Worker::Link& link) -> Worker::Delivery {
        if (!context_) {
            settings.applyTo(context_.emplace(device));
        }
        Figure figure(*context_, previewBudget(device, settings), plan.request.design);
        return [this, canvas = figure.draw(frame, link.stop())] {
            emit sketched(canvas.pixels, static_cast<int>(canvas.width()));
        };
    });
}

}  // namespace voxkiln
