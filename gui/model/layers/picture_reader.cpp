#include "gui/model/layers/picture_reader.h"
#include "gui/model/layers/display.h"

namespace voxkiln {
namespace {

bool hasSameVoxels(const PictureRequest& a, const PictureRequest& b) {
    return a.source == b.source && a.time == b.time && a.box == b.box && a.reduction == b.reduction;
}

std::shared_ptr<const Picture> readPicture(const PictureRequest& request, const Picture* last,
                                           const JobControl& control) {
    Picture picture{request, {}};
    const auto report = [&](const Progress& progress) {
        control.onProgress({{},
                            (static_cast<double>(picture.channels.size()) + progress.fraction) /
                                static_cast<double>(request.channels.size())});
    };
    for (const std::int64_t channel : request.channels) {
        const bool isAtHand =
            last && hasSameVoxels(last->request, request) && last->channels.contains(channel);
        picture.channels.emplace(channel,
                                 isAtHand ? last->channels.at(channel)
                                          : readReduced(*request.source, {request.time, channel}, request.box,
                                                        request.reduction, {control.stop, report}));
    }
    for (const auto& [channel, wanted] : request.layers) {
        if (last && hasSameVoxels(last->request, request) && last->layers.contains(channel) &&
            last->request.layers.at(channel) == wanted) {
            picture.layers.emplace(channel, last->layers.at(channel));
            continue;
        }
        const VolumeInfo grid = wanted.grid.value_or(picture.info());
        const Volume voxels = toReal(
            wanted.layer.seenOn(grid, control.stop)->read(Box::in(wanted.frame, Box3::of(grid.shape.space))));
        picture.layers.emplace(channel, ChannelPicture{voxels, measureLevels(voxels)});
    }
    return std::make_shared<const Picture>(std::move(picture));
}

}  // namespace

bool showsLayer(const Display& display, const Picture& picture, std::int64_t channel) {
    const std::optional<std::size_t> layer = display.layerOf(channel);
    return layer && display.isShown(channel) && picture.layers.contains(channel) &&
           picture.request.layers.at(channel).layer.source == display.layers()[*layer].source;
}

PictureReader::PictureReader() : worker_([this](const std::string& message) { finish(nullptr, message); }) {
    constexpr int kMillisecondsUnnoticed = 300;
    lag_.setSingleShot(true);
    lag_.setInterval(kMillisecondsUnnoticed);
    connect(&lag_, &QTimer::timeout, this, [this] {
        isSlow_ = true;
        emit progressed();
    });
}

void PictureReader::read(const PictureRequest& request) {
    if (std::exchange(request_, request) == request) {
        return;
    }
    percentRead_ = 0;
    if (!isSlow_ && !lag_.isActive()) {
        lag_.start();
    }
    worker_.follow(
        [this, request, last = picture_](const Worker::Link& link) { return load(request, last, link); });
}

Worker::Delivery PictureReader::load(const PictureRequest& request,
                                     const std::shared_ptr<const Picture>& last, const Worker::Link& link) {
    if (request.draft && !(last && hasSameVoxels(last->request, request))) {
        PictureRequest quick = request;
        quick.reduction = *request.draft;
        quick.layers.clear();
        link.post([this, draft = readPicture(quick, last.get(), {link.stop(), [](const Progress&) {}})] {
            picture_ = draft;
            emit pictureChanged();
        });
    }
    constexpr int kMillisecondsBetweenReports = 200;
    QElapsedTimer silence;
    silence.start();
    const auto report = [&](const Progress& progress) {
        if (silence.hasExpired(kMillisecondsBetweenReports)) {
            silence.start();
            link.post([this, percent = static_cast<int>(progress.fraction * 100)] {
                percentRead_ = percent;
                emit progressed();
            });
        }
    };
    return [this, picture = readPicture(request, last.get(), {link.stop(), report})] { finish(picture, {}); };
}

void PictureReader::clear() {
    if (std::exchange(request_, {}).source) {
        worker_.cancel();
        finish(nullptr, {});
    }
}

void PictureReader::finish(std::shared_ptr<const Picture> picture, std::string problem) {
    picture_ = std::move(picture);
    problem_ = std::move(problem);
    isSlow_ = false;
    if (busy()) {
        lag_.start();
    } else {
        lag_.stop();
    }
    emit pictureChanged();
}

}  // namespace voxkiln
