#pragma once

#include <QObject>
#include <map>
#include <optional>

#include "core/ops/render/channel_look.h"
#include "core/volume/volume.h"
#include "gui/model/layers/levels.h"
#include "gui/model/layers/stack_layer.h"

class QJsonObject;

namespace voxkiln {

enum class Rendering { Maximum, Attenuated, Composite };
enum class Comparison { LeftAndRight, AboveAndBelow, SideBySide, Difference, AfterOnly, LayersBeside };
/// The view that has the window to itself. The slices are in the order of the axes that they look along.
enum class Filling { XY, XZ, YZ, Volume, None };
enum class Playing { Nothing, Slices, Time };

/// Both ends are in the source's voxel indices. The line lies in whichever slice the main view shows.
struct ProfileLine {
    Vector3 from{};
    Vector3 to{};

    bool operator==(const ProfileLine&) const = default;
};

struct ViewOptions {
    Filling filling = Filling::None;
    bool sideViews = true;
    bool crosshair = true;
    bool scaleBar = true;
    Comparison comparison = Comparison::LeftAndRight;
    double split = 0.5;  ///< the part of the crop that shows the stack before filtering
    bool stretchResult = false;
    bool showsOverlay = true;  ///< in place of the result, for a step that lines things up
    bool outlinesObjects = false;
    std::optional<ProfileLine> profile;
    bool isDrawingProfile = false;        ///< its plot waits, or the slice would shrink under the pointer
    int profileWidth = 1;                 ///< in voxels across the line
    std::optional<double> profileCursor;  ///< the part of the line at which the pointer rests in its plot
    Rendering rendering = Rendering::Maximum;
    double attenuation = 0.3;  ///< from 0 to 1
    bool volumeShowsResult = true;
    bool clipToCrop = false;
    Playing playing = Playing::Nothing;
    int framesPerSecond = 10;

    bool operator==(const ViewOptions&) const = default;
};

/// The axes that run down and across a slice. YZ lies on its side, so that its rows line up with XY's.
inline Axis rowAxisOf(Axis normal) {
    return normal == kY ? kZ : kY;
}

inline Axis columnAxisOf(Axis normal) {
    return normal == kX ? kZ : kX;
}

/// Which part of the stack the views show, and how.
class Display : public QObject {
    Q_OBJECT

public:
    static constexpr std::size_t kMostChannelsShown = 8;
    static constexpr int kMostFramesPerSecond = 60;
    static constexpr int kWidestProfile = 99;
    static constexpr std::size_t kMostLayers = 7;

    /// Starts afresh in the middle of a stack.
    void reset(const VolumeInfo& stack);
    /// For the same voxels with other properties. Keeps the place, and the looks of channels that hold what
    /// they did.
    void reinterpret(const VolumeInfo& stack);
    /// All that the user has set, for a project file.
    QJsonObject save() const;
    /// Call after reset. Missing fields keep their values, and places that the stack lacks are passed over.
    /// Throws UsageError, having changed nothing.
    void restore(const QJsonObject& saved);

    /// Their channels are numbered on from those of the stack. reset() closes them.
    const std::vector<StackLayer>& layers() const { return layers_; }
    /// Places it and shows it. Throws UsageError if there are too many.
    void addLayer(StackLayer layer);
    void removeLayer(std::size_t layer);
    Range channelsOfLayer(std::size_t layer) const;
    /// Nothing for a channel of the stack itself.
    std::optional<std::size_t> layerOf(std::int64_t channel) const;
    std::int64_t channelCount() const;
    /// Empty if it has none.
    std::string nameOf(std::int64_t channel) const;
    Content contentOf(std::int64_t channel) const;
    std::string usualColourMap(std::int64_t channel) const;

    /// The time point shown, and the channel that the controls work on.
    Frame frame() const { return state_.frame; }
    /// Stops at the ends of the stack, and shows the channel if it is hidden.
    void setFrame(Frame frame);
    /// Ascending. Always holds frame().c.
    const std::vector<std::int64_t>& shownChannels() const { return state_.shown; }
    /// Those of them that are the stack's own, or else its first.
    std::vector<std::int64_t> ownChannelsToRead() const;
    bool isShown(std::int64_t channel) const;
    /// Returns false if that would leave no channel shown, or too many.
    bool setShown(std::int64_t channel, bool shown);

    /// The voxel where the three slices cross.
    const Index3& position() const { return state_.position; }
    /// Stops at the ends of the stack.
    void setPosition(const Index3& position);
    /// The axis that the main slice view looks along: z, unless another slice view fills the window.
    Axis normal() const;
    std::int64_t slice() const { return state_.position[normal()]; }
    void setSlice(std::int64_t slice);
    /// Whether the slice view that looks along `normal` is on the screen.
    bool showsSlice(Axis normal) const;
    bool showsVolume() const;
    /// How often a slice view shows its scene, side by side.
    int copies() const;

    ChannelLook look(std::int64_t channel) const;
    /// Those of the stack if they are known and the contrast does not follow the plane, else of the plane.
    Levels levels(std::int64_t channel) const;
    // These apply to the channel frame().c.
    /// Turns auto contrast off. An empty or endless interval is ignored.
    void setContrast(const Interval& contrast);
    void setAutoContrast(AutoContrast follows);
    void setGamma(double gamma);
    void setColourMap(const std::string& name);
    void setOpacity(const OpacityCurve& curve);
    /// The labels that stand out, by the stack's channel. Empty lets all do so.
    void chooseObjects(std::map<std::int64_t, ChosenObjects> labels);
    /// Takes note of the values in the main slice or in the whole stack. Until the stack has been read,
    /// the first slice stands in for it.
    void noteLevels(std::int64_t channel, const Levels& levels, bool wholeStack);
    /// A result shares its channel's look, so that before and after compare fairly, unless one of the two is
    /// a mask or labels, or it is stretched.
    ChannelLook lookOfResult(std::int64_t channel, Content content, const Levels& levels,
                             bool hasOtherScale = false) const;
    /// If the user asks for it, or if an automatic contrast would not show the result.
    bool stretchesResult(std::int64_t channel, bool hasOtherScale) const;

    /// Whether the bare wheel zooms and Ctrl+wheel steps through slices, rather than the other way round.
    bool wheelZooms() const { return wheelZooms_; }
    void setWheelZooms(bool zooms) { wheelZooms_ = zooms; }

    const ViewOptions& options() const { return state_.options; }
    template <class Value>
    void setOption(Value ViewOptions::*option, std::type_identity_t<Value> value) {
        ViewOptions changed = state_.options;
        changed.*option = value;
        setOptions(changed);
    }

signals:
    /// The frame, the channels shown, the position, or the axis of the main slice view.
    void placeChanged();
    void lookChanged();
    /// What levels() returns.
    void levelsChanged();
    void optionsChanged();
    void layersChanged();

private:
    struct Channel {
        ChannelLook look;
        std::optional<Levels> ofPlane;
        std::optional<Levels> ofStack;
        bool fittedToStack = false;
    };

    struct State {
        Frame frame;
        std::vector<std::int64_t> shown{0};
        Index3 position{};
        std::map<std::int64_t, Channel> channels;  ///< only those that have been seen or set
        ViewOptions options;
    };

    /// The stack's channel of the same name and type as that of a layer.
    std::optional<std::int64_t> namesakeOf(std::int64_t channel) const;
    ChannelLook firstLookOf(std::int64_t channel) const;
    Channel& channelIn(State& state, std::int64_t channel) const;
    void setOptions(ViewOptions options);
    void announceAll();

    VolumeInfo stack_;
    std::vector<StackLayer> layers_;
    std::map<std::int64_t, ChosenObjects> chosenObjects_;
    State state_;
    bool wheelZooms_ = false;
};

}  // namespace voxkiln
