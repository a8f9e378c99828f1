#include "core/formats/nd2/loops.h"

#include <algorithm>
#include <utility>

#include "core/base/text.h"
#include "core/formats/units.h"

namespace voxkiln {
namespace {

constexpr std::int64_t kMostNd2Frames = std::int64_t{1} << 31;
constexpr std::int64_t kMostNd2Series = 1 << 20;

enum Nd2LoopType {
    kNd2Time = 1,
    kNd2Positions = 2,
    kNd2Stack = 4,
    kNd2Spectrum = 6,
    kNd2TimeInPhases = 8,
    kNd2ManualTime = 9,
    kNd2AccurateStack = 10,
};

struct Nd2Loop {
    char axis = 'S';  ///< T, Z, or S if each of its steps is a series
    std::int64_t count = 0;
    std::optional<double> step;  ///< in micrometres or seconds
    std::vector<std::string> names;
    std::int64_t stride = 0;  ///< in frames
    std::vector<StagePosition> points;
    bool runsDown = false;
};

/// Version 2 wraps some values in a list of one.
const Nd2Variant& unwrapNd2(const Nd2Variant& node) {
    const bool wrapped = node.members.size() == 1 && !node.members.front().members.empty();
    return wrapped && (node.members.front().name.empty() || node.members.front().name == "no_name" ||
                       node.members.front().name == "SLxExperiment")
               ? node.members.front()
               : node;
}

StagePosition nd2Point(const Nd2Variant& parameters, std::size_t index) {
    const std::vector<Nd2Variant>& points = parameters["Points"].members;
    StagePosition point;
    for (const Axis axis : kAxes) {
        const std::string letter(1, "ZYX"[axis]);
        const std::vector<Nd2Variant>& oldList = parameters["dPos" + letter].members;
        point[axis] = index < points.size()    ? points[index]["dPos" + letter].number
                      : index < oldList.size() ? oldList[index].number
                                               : std::nullopt;
        if (point[axis] && axis != kZ && parameters["bRelativeXY"].count() != 0) {
            *point[axis] += parameters["dReference" + letter].number.value_or(0);
        }
    }
    return {parameters["bUseZ"].count() != 0 ? point[kZ] : std::nullopt, point[kY], point[kX]};
}

/// Positions can be switched off, and then have no frames.
void readNd2Positions(const Nd2Variant& parameters, const Nd2Variant& valid, Nd2Loop& loop) {
    const std::vector<Nd2Variant>& points = parameters["Points"].members;
    const std::vector<Nd2Variant>& oldNames = parameters["pPosName"].members;
    std::vector<std::string>& names = loop.names;
    const std::size_t count = points.empty() ? parameters["dPosX"].members.size() : points.size();
    for (std::size_t i = 0; i < count; ++i) {
        std::string name = i < oldNames.size() ? oldNames[i].text : "";
        if (!points.empty()) {
            name =
                points[i]["dPosName"].text.empty() ? points[i]["pPosName"].text : points[i]["dPosName"].text;
        }
        if (valid.flag(i)) {
            names.push_back(name.empty() ? "position " + std::to_string(names.size()) : shortenedName(name));
            loop.points.push_back(nd2Point(parameters, i));
        }
    }
}

Nd2Loop readNd2Loop(const Nd2Variant& experiment, const Nd2Variant& parameters) {
    Nd2Loop loop;
    loop.count = parameters["uiCount"].count();
    switch (experiment["eType"].count()) {
        case kNd2Time: loop.step = toSeconds(parameters["dPeriod"].number, "ms"); [[fallthrough]];
        case kNd2ManualTime: loop.axis = 'T'; break;
        case kNd2TimeInPhases: {
            loop.axis = 'T';
            loop.count = 0;
            const std::vector<Nd2Variant>& phases = parameters["pPeriod"].members;
            const Nd2Variant& valid = parameters["pPeriodValid"];
            for (std::size_t i = 0; i < phases.size(); ++i) {
                if (valid.flag(i)) {
                    const std::optional<double> period = toSeconds(phases[i]["dPeriod"].number, "ms");
                    loop.step = loop.count == 0 || loop.step == period ? period : std::nullopt;
                    loop.count += phases[i]["uiCount"].count();
                }
            }
            break;
        }
        case kNd2Stack:
        case kNd2AccurateStack: {
            constexpr std::int64_t kFirstTypeFromTheTop = 4;
            loop.axis = 'Z';
            loop.runsDown = parameters["iType"].count() >= kFirstTypeFromTheTop;
            loop.step = toMicrometres(parameters["dZStep"].number, "um");
            const double range =
                parameters["dZHigh"].number.value_or(0) - parameters["dZLow"].number.value_or(0);
            if (!loop.step && loop.count > 1) {
                loop.step = toMicrometres(range / static_cast<double>(loop.count - 1), "um");
            }
            break;
        }
        case kNd2Positions:
            readNd2Positions(parameters, experiment["pItemValid"], loop);
            loop.count = loop.names.empty() ? loop.count : std::ssize(loop.names);
            break;
        case 0:
        case kNd2Spectrum: loop.count = 0; break;  // the channels are inside each frame
        default: break;
    }
    return loop;
}

/// Outermost first.
std::vector<Nd2Loop> flattenNd2Loops(const Nd2Variant& experiment) {
    const Nd2Variant& parameters = unwrapNd2(experiment["uLoopPars"]);
    const Nd2Variant* next = &experiment["ppNextLevelEx"];
    if (const Nd2Variant& ofPhases = parameters["pSubLoops"];
        next->members.empty() && !ofPhases.members.empty()) {
        next = &ofPhases.members.front()["ppNextLevelEx"];
    }
    // A level may be listed once for each channel or position; the longest sets the number of frames.
    std::vector<Nd2Loop> loops;
    for (const Nd2Variant& member : next->members) {
        std::vector<Nd2Loop> inner = flattenNd2Loops(unwrapNd2(member));
        if (loops.empty() || (!inner.empty() && inner.front().axis == loops.front().axis &&
                              inner.front().count > loops.front().count)) {
            loops = std::move(inner);
        }
    }
    if (Nd2Loop loop = readNd2Loop(experiment, parameters); loop.count > 0) {
        loops.insert(loops.begin(), std::move(loop));
    }
    return loops;
}

/// Sets the strides, and returns the number of frames. Of two loops along one axis the outer gives series.
std::int64_t nestNd2Loops(std::vector<Nd2Loop>& loops, const RecordFile& file) {
    std::int64_t frames = 1;
    std::string taken;
    for (std::size_t i = loops.size(); i-- > 0;) {
        Nd2Loop& loop = loops[i];
        if (loop.count > kMostNd2Frames / frames) {
            throw file.damaged("description of the experiment");
        }
        loop.stride = frames;
        frames *= loop.count;
        loop.axis = taken.find(loop.axis) == std::string::npos ? loop.axis : 'S';
        taken += loop.axis;
    }
    return frames;
}

void accountForExtraFrames(std::vector<Nd2Loop>& loops, std::int64_t planned, std::int64_t recorded,
                           FileContents& contents) {
    const std::string counts = "The file has " + std::to_string(recorded) +
                               " frames and its experiment describes " + std::to_string(planned);
    if (recorded % planned == 0 && std::ranges::count(loops, 'T', &Nd2Loop::axis) == 0) {
        loops.insert(loops.begin(), {'T', recorded / planned, {}, {}, planned});
        contents.assumedAxes = counts + ", so the repeats are taken as time points.";
    } else {
        contents.notices.push_back(counts + "; the rest are not read.");
    }
}

/// Returns the first frame of `series`.
std::int64_t chooseNd2Series(const std::vector<Nd2Loop>& loops, int series, const RecordFile& file,
                             FileContents& contents) {
    std::vector<std::string> names{""};
    std::vector<std::int64_t> firstFrames{0};
    for (const Nd2Loop& loop : loops) {
        if (loop.axis != 'S' || loop.count == 1) {
            continue;
        }
        if (loop.count > kMostNd2Series / std::ssize(names)) {
            throw cannotRead(file.path(), "it has more than " + std::to_string(kMostNd2Series) + " series");
        }
        const std::vector<std::string> outerNames = std::exchange(names, {});
        const std::vector<std::int64_t> outerFrames = std::exchange(firstFrames, {});
        for (std::size_t outer = 0; outer < outerNames.size(); ++outer) {
            for (std::int64_t i = 0; i < loop.count; ++i) {
                const std::string name = loop.names.empty() ? "step " + std::to_string(i) : loop.names[i];
                names.push_back(
                    shortenedName(outerNames[outer].empty() ? name : outerNames[outer] + ", " + name));
                firstFrames.push_back(outerFrames[outer] + i * loop.stride);
            }
        }
    }
    requireSeries(file.path(), series, names.size());
    contents.setSeries(std::move(names), series);
    return firstFrames[series];
}

/// An experiment that was stopped keeps its plan, so the time points that it completed are the stack.
void keepCompleteTimePoints(const Nd2Sequence& sequence, std::int64_t recorded, FileContents& contents) {
    const std::int64_t lastOfFirst = sequence.frameAt(0, contents.shape.space[kZ] - 1);
    if (sequence.timeStride == 0 || lastOfFirst >= recorded) {
        return;
    }
    const std::int64_t complete = divideRoundingUp(recorded - lastOfFirst, sequence.timeStride);
    if (complete < contents.shape.t) {
        contents.notices.push_back("The experiment was stopped early: " + std::to_string(complete) +
                                   " of its " + std::to_string(contents.shape.t) +
                                   " time points are complete, and only they are read.");
        contents.shape.t = complete;
    }
}

}  // namespace

Nd2Sequence readNd2Loops(const Nd2File& file, std::int64_t recorded, int series, FileContents& contents) {
    std::vector<Nd2Loop> loops = flattenNd2Loops(file.readMetadata("ImageMetadata"));
    const std::int64_t planned = nestNd2Loops(loops, file.records());
    if (recorded > planned) {
        accountForExtraFrames(loops, planned, recorded, contents);
    }
    Nd2Sequence sequence{chooseNd2Series(loops, series, file.records(), contents)};
    for (const Nd2Loop& loop : loops) {
        if (loop.axis == 'T') {
            contents.shape.t = loop.count;
            sequence.timeStride = loop.stride;
            sequence.interval = loop.step;
        } else if (loop.axis == 'Z') {
            contents.shape.space[kZ] = loop.count;
            contents.spacing[kZ] = loop.step;
            sequence.planeStride = loop.stride;
            sequence.runsDown = loop.runsDown;
        } else if (!loop.points.empty()) {
            sequence.point = loop.points[sequence.first / loop.stride % loop.count];
            sequence.heightAboveFirst = sequence.point[kZ].value_or(0) - loop.points.front()[kZ].value_or(0);
        }
    }
    contents.storedAxes =
        sequence.timeStride > 0 && sequence.timeStride < sequence.planeStride ? "ZTYXC" : "TZYXC";
    keepCompleteTimePoints(sequence, recorded, contents);

    const std::int64_t depth = contents.shape.space[kZ];
    const std::int64_t planes = contents.shape.t * depth;
    std::int64_t present = 0;
    for (std::int64_t plane = 0; plane < std::min<std::int64_t>(planes, std::ssize(file.frames())); ++plane) {
        present += file.frames().contains(sequence.frameAt(plane / depth, plane % depth)) ? 1 : 0;
    }
    if (present < planes) {
        throw missingPlanes(file.records().path(), present, planes);
    }
    return sequence;
}

}  // namespace voxkiln
