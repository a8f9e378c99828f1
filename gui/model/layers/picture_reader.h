#pragma once

#include <QObject>
#include <map>
#include <memory>
#include <optional>

#include "gui/model/layers/reduction.h"
#include "gui/model/layers/stack_layer.h"
#include "gui/model/support/worker.h"

namespace voxkiln {

/// One channel of a further stack.
struct LayerRequest {
    StackLayer layer;
    Frame frame;                     ///< in the layer
    std::optional<VolumeInfo> grid;  ///< to see it on, if not on that of the picture

    bool operator==(const LayerRequest& other) const {
        return layer.source == other.layer.source && layer.place == other.layer.place &&
               frame == other.frame && grid == other.grid;
    }
};

struct PictureRequest {
    std::shared_ptr<const Source> source;
    std::int64_t time = 0;
    std::vector<std::int64_t> channels;
    Box3 box;
    PictureReduction reduction;
    std::optional<PictureReduction> draft;        ///< a quicker one, to show meanwhile
    std::map<std::int64_t, LayerRequest> layers;  ///< by the channel that they are shown as

    bool operator==(const PictureRequest&) const = default;
};

/// Voxels to draw: a slice, or a volume for the 3D view.
struct Picture {
    PictureRequest request;  ///< with the reduction that was used
    std::map<std::int64_t, ChannelPicture> channels;
    std::map<std::int64_t, ChannelPicture> layers;

    bool isReduced() const { return request.reduction != PictureReduction{}; }
    /// The same for all channels, but for their names.
    const VolumeInfo& info() const { return channels.begin()->second.volume.info(); }
};

class Display;
/// Whether the picture has this channel of a layer, and that is still shown under the same number.
bool showsLayer(const Display& display, const Picture& picture, std::int64_t channel);

/// Reads the newest picture asked for, off the UI thread.
class PictureReader : public QObject {
    Q_OBJECT

public:
    PictureReader();

    /// The last picture stays until this one is ready, and lends it the channels that they share.
    void read(const PictureRequest& request);
    void clear();

    const PictureRequest& request() const { return request_; }
    /// Null if there is none.
    const std::shared_ptr<const Picture>& picture() const { return picture_; }
    bool busy() const { return worker_.busy(); }
    /// Set once picture() has lagged behind for long enough to be noticed.
    std::optional<int> percentRead() const { return isSlow_ ? std::optional(percentRead_) : std::nullopt; }
    const std::string& problem() const { return problem_; }

signals:
    void pictureChanged();
    void progressed();

private:
    Worker::Delivery load(const PictureRequest& request, const std::shared_ptr<const Picture>& last,
                          const Worker::Link& link);
    void finish(std::shared_ptr<const Picture> picture, std::string problem);

    PictureRequest request_;
    std::shared_ptr<const Picture> picture_;
    QTimer lag_;
    bool isSlow_ = false;
    int percentRead_ = 0;
    std::string problem_;
    Worker worker_;
};

}  // namespace voxkiln
