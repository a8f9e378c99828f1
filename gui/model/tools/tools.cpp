#include "gui/model/tools/tools.h"

#include "core/base/text.h"
#include "core/ops/engine/grids.h"
#include "core/ops/render/scale_bar.h"
#include "gui/model/preview/slice_pair.h"

namespace voxkiln {

Tools::Tools(Document& document, PipelineEditor& editor, Display& display, const Pictures& pictures,
             const Previewer& previewer)
    : document_(document),
      display_(display),
      pictures_(pictures),
      corrections_(document, editor, display, pictures, previewer),
      regions_(document, editor),
      teaching_(document, editor, display) {
    const auto follow = [this] {
        if (!applies(tool_)) {
            choose(Tool::None);
        }
        if (!std::exchange(couldTeach_, teaching_.applies()) && couldTeach_) {
            showsUncertainty_ = false;
            if (const std::optional<int> label = teaching_.unpaintedClass()) {
                teach(*label);
            }
        }
        paintedClass_ = std::min(paintedClass_, static_cast<int>(teaching_.classNames().size()));
        if (std::exchange(time_, display_.frame().t) != display_.frame().t && tool_ != Tool::Ruler &&
            !drawsRegions()) {
            startAgain();
        }
        emit changed();
    };
    connect(&document, &Document::pipelineChanged, this, follow);
    connect(&display, &Display::placeChanged, this, follow);
    connect(&document, &Document::sourceChanged, this, [this] { choose(Tool::None); });
}

void Tools::choose(Tool tool) {
    tool_ = applies(tool) ? tool : Tool::None;
    // Before the steps there are no objects to click, and the specimen may lie elsewhere.
    if (const Comparison comparison = display_.options().comparison;
        tool_ != Tool::None && tool_ != Tool::Ruler &&
        !(drawsRegions() && document_.pipeline().steps.empty()) && comparison != Comparison::SideBySide &&
        comparison != Comparison::LayersBeside) {
        display_.setOption(&ViewOptions::comparison, Comparison::AfterOnly);
    }
    startAgain();
    emit changed();
}

bool Tools::applies(Tool tool) const {
    if (tool == Tool::None || tool == Tool::Ruler) {
        return tool == Tool::None || document_.source() != nullptr;
    }
    if (tool == Tool::Teach || teaching_.applies()) {
        return tool == Tool::Teach && teaching_.applies();
    }
    return tool < Tool::Box ? corrections_.apply() : regions_.apply();
}

bool Tools::worksIn(std::optional<Axis> normal) const {
    if (!normal) {
        return tool_ == Tool::Delete || tool_ == Tool::Merge || tool_ == Tool::Ruler;
    }
    return drawsRegions() ? normal == kZ : tool_ != Tool::None;
}

std::string Tools::hint() const {
    const bool isBegun = sketch_.points.size() == 1;
    if (!complaint_.empty()) {
        return complaint_;
    }
    switch (tool_) {
        case Tool::None: break;
        case Tool::Delete: return "Click an object to delete it.";
        case Tool::Merge: return isBegun ? "Now click the other object." : "Click two objects to join them.";
        case Tool::Split:
            return isBegun ? "Now click the middle of the other part, in any slice."
                           : "Click the middle of one part of the object.";
        case Tool::Paint: return "Drag from an object to enlarge it, or from the background to add one.";
        case Tool::Erase: return "Drag over what does not belong.";
        case Tool::Box:
        case Tool::Ellipse: return "Drag to draw a region. Drag its dots to change it.";
        case Tool::Polygon: return "Click each corner, and then the first again.";
        case Tool::Teach: return teachingHint();
        case Tool::Ruler:
            return isBegun ? "Now click the other end, in any slice or in 3D."
                           : "Click the two ends of a distance.";
    }
    return {};
}

std::string Tools::teachingHint() const {
    const std::optional<int> wanted = teaching_.unpaintedClass();
    if (paintedClass_ == 0 || !wanted) {
        return paintedClass_ == 0  ? "Drag over strokes to take them back."
               : showsUncertainty_ ? "Paint where it glows."
                                   : "Paint where the colours are wrong.";
    }
    const std::string name = "“" + teaching_.classNames()[*wanted - 1] + "”";
    return wanted == paintedClass_ ? "Paint a few strokes on what is " + name + "."
                                   : "Now click " + name + " above, and paint some of that.";
}

void Tools::teach(int label) {
    paintedClass_ = label;
    choose(Tool::Teach);
}

void Tools::setShowsUncertainty(bool shows) {
    showsUncertainty_ = shows;
    emit changed();
}

std::optional<TeachingView> Tools::teachingView() const {
    if (showsUncertainty_ && teaching_.applies()) {
        return TeachingView::Uncertainty;
    }
    return tool_ == Tool::Teach ? std::optional(TeachingView::Classes) : std::nullopt;
}

void Tools::setBrushWidth(int width) {
    brushWidth_ = std::clamp(width, 1, kWidestBrush);
    emit changed();
}

void Tools::setReachesThroughPlanes(bool reaches) {
    reachesThroughPlanes_ = reaches;
    emit changed();
}

void Tools::startAgain() {
    sketch_ = {};
    hold_.reset();
    complaint_.clear();
}

void Tools::commit() {
    const Marking made = sketch_;
    const std::optional<Hold> hold = hold_;
    startAgain();
    if (hold) {
        regions_.replace(hold->region, made);
    } else if (drawsRegions()) {
        regions_.add(made);
    } else if (tool_ == Tool::Teach) {
        teaching_.add(made);
    } else {
        corrections_.add(made);
    }
}

void Tools::press(const Pointer& pointer) {
    complaint_.clear();
    if (tool_ == Tool::Ruler) {
        clickRuler(pointer.voxel);
    } else if (drawsRegions()) {
        pressForRegion(pointer);
    } else if (hasBrush()) {
        pressWithBrush(pointer);
    } else {
        clickObject(pointer.voxel, corrections_.labelAt(pointer.voxel, pointer.normal));
    }
    emit changed();
}

void Tools::clickThrough(const LineOfSight& line) {
    complaint_.clear();
    if (const std::optional<Index3> object = corrections_.objectInSight(line)) {
        // Which label it has does not matter to the tools that work in 3D.
        tool_ == Tool::Ruler ? clickRuler(*object) : clickObject(*object, std::nan(""));
    } else if (const auto& picture = pictures_.volumeInSight().picture(); picture && tool_ == Tool::Ruler) {
        const auto selected = picture->channels.find(display_.frame().c);
        const auto& channel = selected != picture->channels.end() ? *selected : *picture->channels.begin();
        if (const std::optional<Vector3> brightest = line.brightestIn(channel.second.volume)) {
            clickRuler(nearestVoxel(*brightest));
        }
    } else {
        clickObject({}, 0);
    }
    emit changed();
}

void Tools::clickObject(const Index3& voxel, std::optional<double> label) {
    const bool isSecond = !sketch_.points.empty();
    if (!label) {
        complaint_ = "No objects have been computed there. Move the crop, or wait for the preview.";
    } else if (*label == 0) {
        complaint_ = "There is no object there. " + hint();
    } else if (isSecond && tool_ == Tool::Merge && *label == firstLabel_) {
        complaint_ = "That is the same object. Click the other one.";
    } else if (isSecond && tool_ == Tool::Split &&
               (*label != firstLabel_ || voxel == sketch_.points.front())) {
        complaint_ = "Click the other part of the same object. Esc starts again.";
    } else {
        firstLabel_ = *label;
        sketch_.word = tool_ == Tool::Delete ? "delete" : tool_ == Tool::Merge ? "merge" : "split";
        sketch_.points.push_back(voxel);
        if (isSecond || tool_ == Tool::Delete) {
            commit();
        }
    }
}

void Tools::pressWithBrush(const Pointer& pointer) {
    if (tool_ == Tool::Teach) {
        sketch_ = {.word = wordOfClass(paintedClass_),
                   .radius = brushWidth_ / 2.0,
                   .plane = pointer.normal,
                   .points = {pointer.voxel}};
        return;
    }
    const std::optional<double> label = corrections_.labelAt(pointer.voxel, pointer.normal);
    if (!label) {
        clickObject(pointer.voxel, label);
        return;
    }
    sketch_ = {.word = tool_ == Tool::Erase ? "erase"
                       : *label == 0        ? "add"
                                            : "paint",
               .radius = brushWidth_ / 2.0,
               .plane = reachesThroughPlanes_ ? std::nullopt : std::optional(pointer.normal),
               .points = {pointer.voxel}};
}

void Tools::pressForRegion(const Pointer& pointer) {
    const auto isNear = [&](const Vector3& handle) {
        return std::hypot(handle[kY] - static_cast<double>(pointer.voxel[kY]),
                          handle[kX] - static_cast<double>(pointer.voxel[kX])) <=
               std::max(pointer.reach, 0.75);
    };
    if (tool_ == Tool::Polygon && !sketch_.points.empty()) {
        if (isNear(toVector(sketch_.points.front()))) {
            finish();
        } else if (sketch_.points.back() != pointer.voxel) {
            sketch_.points.push_back(pointer.voxel);
        }
        return;
    }
    const std::vector<Marking> regions = regions_.all();
    for (std::size_t number = regions.size(); number-- > 0;) {
        const std::vector<Vector3> handles = handlesOf(regions[number]);
        if (const auto held = std::ranges::find_if(handles, isNear); held != handles.end()) {
            hold_ = {number, static_cast<std::size_t>(held - handles.begin()), pointer.voxel};
            sketch_ = regions[number];
            return;
        }
    }
    sketch_ = {.word = tool_ == Tool::Box       ? "box"
                       : tool_ == Tool::Ellipse ? "ellipse"
                                                : "polygon",
               .plane = reachesThroughPlanes_ ? std::nullopt : std::optional(kZ),
               .points = std::vector(tool_ == Tool::Polygon ? 1 : 2, pointer.voxel)};
}

void Tools::clickRuler(const Index3& voxel) {
    sketch_.word = "ruler";
    sketch_.points.resize(sketch_.points.size() % 2);
    sketch_.points.push_back(voxel);
}

void Tools::dragRegion(Hold& hold, const Index3& voxel) {
    const Index3 last = std::exchange(hold.voxel, voxel);
    for (std::size_t point = 0; point < sketch_.points.size(); ++point) {
        for (const Axis axis : {kY, kX}) {
            const bool follows = hold.handle == point || hold.handle == sketch_.points.size();
            sketch_.points[point][axis] += follows ? voxel[axis] - last[axis] : 0;
        }
    }
}

void Tools::drag(const Index3& voxel) {
    if (sketch_.points.empty() || (!hold_ && voxel == sketch_.points.back())) {
        return;
    }
    if (hold_) {
        dragRegion(*hold_, voxel);
    } else if (hasBrush() || (tool_ == Tool::Ruler && sketch_.points.size() == 1)) {
        sketch_.points.push_back(voxel);
    } else if (drawsRegions() || tool_ == Tool::Ruler) {
        sketch_.points.back() = voxel;
    }
    emit changed();
}

void Tools::release() {
    const bool isDragged = hold_ || hasBrush() || tool_ == Tool::Box || tool_ == Tool::Ellipse;
    if (!isDragged || sketch_.points.empty()) {
        return;
    }
    // A slip of the finger is no region.
    !hasBrush() && !hold_ && sketch_.points.front() == sketch_.points.back() ? startAgain() : commit();
    emit changed();
}

void Tools::finish() {
    if (tool_ == Tool::Polygon && !hold_ && sketch_.points.size() >= 3) {
        commit();
        emit changed();
    }
}

void Tools::cancel() {
    choose(sketch_.points.empty() ? Tool::None : tool_);
}

std::vector<Marking> Tools::regions() const {
    std::vector<Marking> all = regions_.all();
    if (hold_ && hold_->region < all.size()) {
        all[hold_->region] = sketch_;
    } else if (drawsRegions() && !sketch_.points.empty()) {
        all.push_back(sketch_);
    }
    std::erase_if(all, [](const Marking& region) { return region.points.empty(); });
    return all;
}

std::vector<Vector3> Tools::handlesOf(const Marking& region) {
    std::vector<Vector3> handles(region.points.size() + 1);
    for (std::size_t point = 0; point < region.points.size(); ++point) {
        handles[point] = toVector(region.points[point]);
        for (const Axis axis : kAxes) {
            handles.back()[axis] += handles[point][axis] / static_cast<double>(region.points.size());
        }
    }
    return handles;
}

std::string Tools::rulerLength() const {
    if (tool_ != Tool::Ruler || sketch_.points.size() != 2) {
        return {};
    }
    const Spacing& spacing = document_.source()->info().spacing;
    Vector3 voxels{};
    Vector3 micrometres{};
    bool isCalibrated = true;
    for (const Axis axis : kAxes) {
        voxels[axis] = static_cast<double>(sketch_.points[1][axis] - sketch_.points[0][axis]);
        micrometres[axis] = voxels[axis] * spacing[axis].value_or(0);
        isCalibrated = isCalibrated && (spacing[axis] || (voxels[axis] == 0 && axis != kX));
    }
    const Vector3& sides = isCalibrated ? micrometres : voxels;
    const double length = std::hypot(sides[kZ], sides[kY], sides[kX]);
    return isCalibrated ? formatLength(length, true) : formatNumber(length, 4) + " voxels";
}

}  // namespace voxkiln
