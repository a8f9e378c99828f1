#include "gui/model/tools/teaching.h"

#include <set>
#include "core/base/text.h"
#include "core/ops/classify/classify.h"
#include "core/ops/classify/forest.h"
#include "gui/model/document/document.h"

namespace voxkiln {

std::optional<std::size_t> Teaching::step() const {
    const std::optional<std::size_t> index = document_.shownStepOf("classify");
    if (!index || !document_.source()) {
        return {};
    }
    const Step& own = document_.pipeline().steps[*index];
    const std::string madeFor = settingFor(own, "made_for", 0);
    const bool learnsFromStrokes = !own.settings.contains("model") && !own.settings.contains("marks");
    return learnsFromStrokes && (!own.settings.contains("strokes") || madeFor.empty() ||
                                 madeFor == document_.source()->fingerprint())
               ? index
               : std::nullopt;
}

std::string Teaching::setting(const std::string& name) const {
    const std::optional<std::size_t> index = step();
    return index ? settingFor(document_.pipeline().steps[*index], name, 0) : "";
}

std::vector<Marking> Teaching::allStrokes() const {
    try {
        std::vector<Marking> all = parseMarkings(setting("strokes"));
        std::erase_if(all, [](const Marking& stroke) { return stroke.points.empty(); });
        return all;
    } catch (const UsageError&) {
        // The step's card says what is wrong.
        return {};
    }
}

std::vector<std::string> Teaching::classNames() const {
    std::vector<std::string> names =
        split(setting("names").empty() ? "Object,Background" : setting("names"), ',');
    std::int64_t count = std::clamp<std::int64_t>(std::ssize(names), 2, Forest::kMostClasses);
    for (const Marking& stroke : allStrokes()) {
        count = std::max<std::int64_t>(count, classOfWord(stroke.word));
    }
    names.resize(count);
    for (std::size_t each = 0; each < names.size(); ++each) {
        names[each] = names[each].empty() ? "Class " + std::to_string(each + 1) : names[each];
    }
    return names;
}

int Teaching::addClass() {
    std::vector<std::string> names = classNames();
    if (const std::optional<std::size_t> index = step(); index && std::ssize(names) < Forest::kMostClasses) {
        names.push_back("Class " + std::to_string(names.size() + 1));
        Step named = document_.pipeline().steps[*index];
        named.settings["names"] = join(names, ", ");
        editor_.replace(*index, named);
    }
    return static_cast<int>(names.size());
}

std::vector<Marking> Teaching::strokes() const {
    std::vector<Marking> all = allStrokes();
    std::erase_if(all, [&](const Marking& stroke) { return stroke.t.value_or(0) != display_.frame().t; });
    return all;
}

void Teaching::add(Marking stroke) {
    const std::optional<std::size_t> index = step();
    if (!index) {
        return;
    }
    const std::int64_t times = document_.inputOf(*index).info.shape.t;
    stroke.t = times > 1 ? std::optional(std::min(display_.frame().t, times - 1)) : std::nullopt;
    Step taught = document_.pipeline().steps[*index];
    std::string& all = taught.settings["strokes"];
    all += (all.empty() ? "" : "; ") + formatMarkings({stroke});
    taught.settings.try_emplace("names", join(classNames(), ", "));
    taught.settings["made_for"] = document_.source()->fingerprint();
    editor_.replace(*index, taught);
}

std::optional<int> Teaching::unpaintedClass() const {
    std::set<int> painted{0};
    for (const Marking& stroke : allStrokes()) {
        painted.insert(classOfWord(stroke.word));
    }
    return painted.size() > 2 ? std::nullopt : std::optional(painted.contains(1) ? 2 : 1);
}

std::shared_ptr<const FramedTable> Teaching::model() const {
    const Node* node = applies() ? document_.shownNode() : nullptr;
    return node != nullptr && !awaitedBy(*node) ? node->found : nullptr;
}

}  // namespace voxkiln
