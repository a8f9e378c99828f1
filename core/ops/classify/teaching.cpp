#include "core/ops/classify/teaching.h"

#include "core/base/error.h"
#include "core/base/text.h"
#include "core/ops/classify/classify.h"
#include "core/ops/classify/examples.h"

namespace voxkiln {
namespace {

std::vector<std::string> channelsInModel(const VolumeInfo& stack) {
    std::vector<std::string> names(stack.shape.c);
    std::ranges::transform(stack.channelNames, names.begin(), nameInModel);
    return names;
}

std::string describeChannels(const std::vector<std::string>& names) {
    std::vector<std::string> quoted(names.size());
    std::ranges::transform(names, quoted.begin(),
                           [](const std::string& name) { return name.empty() ? "unnamed" : quote(name); });
    return std::to_string(names.size()) + (names.size() == 1 ? " channel (" : " channels (") +
           join(quoted, ", ") + ")";
}

/// All but the forest and its classes.
ClassifierModel untrainedModel(const Arguments& arguments) {
    const VolumeInfo& stack = arguments.wholeInput();
    ClassifierModel model{
        dtypeName(stack.dtype),
        channelsInModel(stack),
        {},
        {arguments.lengths("sigma"), std::llround(arguments.number("scales")), arguments.flag("texture")}};
    Vector3& sigma = model.features.sigma;
    for (const Axis axis : kAxes) {
        sigma[axis] = stack.shape.space[axis] > 1 ? sigma[axis] : 0;
    }
    model.isPhysical =
        std::ranges::all_of(kAxes, [&](Axis axis) { return sigma[axis] == 0 || stack.spacing[axis]; });
    for (const Axis axis : kAxes) {
        sigma[axis] *= model.isPhysical ? stack.spacing[axis].value_or(0) : 1;
    }
    if (stack.shape.c * model.features.count() > Forest::kMostFeatures) {
        throw UsageError("it takes " + std::to_string(Forest::kMostFeatures / model.features.count()) +
                         " channels at most; put a select_channels step before it");
    }
    return model;
}

struct Lesson {
    ClassifierModel model;
    VolumeInfo stack;
    Features features;
    ForestSize size;
    std::uint64_t seed = 0;
    std::vector<std::string> names;  ///< of the classes, from label 1 on
    std::optional<Shape> marks;
    std::vector<PaintedStroke> strokes;

    Found modelWith(Forest forest) const {
        ClassifierModel trained = model;
        for (const std::int32_t label : forest.labels) {
            trained.classes.push_back(label <= std::ssize(names) ? names[label - 1] : "");
        }
        trained.forest = std::move(forest);
        return Found::of(trained.rows());
    }

    Found operator()(const Inspection& inspection) const {
        try {
            const Examples examples =
                examplesAt(inspection, stack, features,
                           marks ? voxelsOfMarks(inspection, *marks, seed)
                                 : voxelsOfStrokes(inspection, strokes, stack.shape.space, seed));
            return modelWith(growForest(examples, size, seed,
                                        [&](double done) { inspection.reportDone((1 + done) / 2); }));
        } catch (const UsageError& error) {
            throw UsageError(error.problem().in(inspection.stepName));
        }
    }
};

Shape shapeOfMarks(const Arguments& arguments) {
    const Shape& own = arguments.input().shape;
    const Shape& marks = arguments.input(1).shape;
    if (marks.space != own.space) {
        throw UsageError("the marks have " + formatSize(marks.space) + " voxels, and the stack has " +
                         formatSize(own.space));
    }
    if (marks.c > 1) {
        throw UsageError("the marks have " + std::to_string(marks.c) +
                         " channels; they must have one, with a value for each class");
    }
    if (marks.t != own.t && marks.t != 1) {
        throw UsageError("the marks have " + std::to_string(marks.t) + " time points; they must have " +
                         std::to_string(own.t) + ", or one");
    }
    if (marks.t < own.t) {
        arguments.tell("the marks have one time point, so it learns from the stack's first.");
    }
    return marks;
}

std::vector<PaintedStroke> paintedStrokes(const Arguments& arguments) {
    if (isMadeForAnotherStack(arguments)) {
        throw UsageError(
            "the strokes were painted on another stack; save the model from that one, and set model= to it");
    }
    std::vector<PaintedStroke> strokes;
    std::set<int> labels{0};
    for (const Marking& marking : markingsOf(arguments, "strokes")) {
        labels.insert(classOfWord(marking.word));
        strokes.push_back({{marking, arguments.source().info().placement, arguments.input().placement},
                           marking.t.value_or(0),
                           classOfWord(marking.word)});
    }
    if (labels.size() <= 2) {
        throw UsageError("waiting for strokes of two classes; paint them, or set model= or marks=");
    }
    return strokes;
}

}  // namespace

Finding findModel(const Arguments& arguments) {
    if (arguments.has("marks") && (arguments.has("model") || arguments.has("strokes"))) {
        throw UsageError(std::string("set either marks= or ") +
                         (arguments.has("model") ? "model=" : "strokes=") + ", not both");
    }
    if (arguments.has("model")) {
        return {{arguments.knownTable("model")}};
    }
    Lesson lesson{untrainedModel(arguments), arguments.wholeInput()};
    lesson.features = featuresFor(lesson.model, lesson.stack);
    lesson.size = {std::llround(arguments.number("trees")), std::llround(arguments.number("depth"))};
    lesson.seed = std::llround(arguments.number("seed"));
    std::vector<std::string> identity = lesson.names =
        split(arguments.has("names") ? arguments.text("names") : "", ',');
    if (arguments.has("marks")) {
        lesson.marks = shapeOfMarks(arguments);
    } else {
        lesson.strokes = paintedStrokes(arguments);
        identity.push_back(arguments.text("strokes"));
    }
    const auto [z, y, x] = lesson.features.sigma;
    for (const double number :
         {z, y, x, arguments.number("scales"), arguments.flag("texture") ? 1.0 : 0.0,
          arguments.number("trees"), arguments.number("depth"), arguments.number("seed")}) {
        identity.push_back(formatNumber(number));
    }
    identity.insert(identity.end(), lesson.model.channels.begin(), lesson.model.channels.end());
    // With the class that the step asks for, so that it can be bound.
    const auto wanted = static_cast<std::int32_t>(arguments.has("keep") ? arguments.number("keep") : 1);
    return {lesson.modelWith({{{}}, {0}, {std::max(wanted - 1, 1), std::max(wanted, 2)}}), lesson,
            join(identity, "\n"), "Learning"};
}

Features featuresFor(const ClassifierModel& model, const VolumeInfo& stack) {
    const std::vector<std::string> channels = channelsInModel(stack);
    if (!std::ranges::equal(channels, model.channels, [](const std::string& own, const std::string& trained) {
            return own.empty() || trained.empty() || lowercase(own) == lowercase(trained);
        })) {
        throw UsageError("the model was trained on " + describeChannels(model.channels) +
                         ", and the stack has " + describeChannels(channels) +
                         "; choose the same with a select_channels step, or train another model");
    }
    Features features = model.features;
    features.stackSize = stack.shape.space;
    for (const Axis axis : kAxes) {
        if (features.sigma[axis] == 0) {
            continue;
        }
        if (stack.shape.space[axis] == 1) {
            throw UsageError("the model looks along " + axisName(axis) +
                             ", where the stack has one voxel; train one on such a stack");
        }
        if (model.isPhysical && !stack.spacing[axis]) {
            throw UsageError("the model's scales are in micrometres, and the voxel size along " +
                                 axisName(axis) + " is unknown",
                             Remedy::SetVoxelSize);
        }
        features.sigma[axis] /= model.isPhysical ? stack.spacing[axis].value_or(1) : 1;
    }
    features.check();
    return features;
}

}  // namespace voxkiln
