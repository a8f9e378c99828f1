#include "core/pipeline/strict_json.h"

#include <algorithm>
#include <array>
#include <set>

#include "core/base/error.h"
#include "core/base/text.h"

namespace voxkiln {
namespace {

constexpr std::size_t kDeepestNesting = 10;
constexpr std::size_t kMostJsonFields = 1000;

constexpr std::string_view kJsonDigits = "0123456789";

std::string plainWord(std::string_view typed) {
    return lowercase(trim(typed));
}

/// A pass over the text before any value is built. nlohmann's callbacks could do the same, but take a time
/// that grows with the square of a list's length.
class JsonChecker : public nlohmann::json_sax<StrictJson> {
public:
    explicit JsonChecker(std::string_view text) : text_(text) {}

    bool null() override { return true; }
    bool boolean(bool /*value*/) override { return true; }
    bool number_integer(number_integer_t /*value*/) override { return true; }
    bool number_unsigned(number_unsigned_t /*value*/) override { return true; }
    bool number_float(number_float_t /*value*/, const string_t& /*text*/) override { return true; }
    bool string(string_t& /*value*/) override { return true; }
    bool binary(binary_t& /*value*/) override { return true; }
    bool start_object(std::size_t /*size*/) override { return enter(); }
    bool start_array(std::size_t /*size*/) override { return enter(); }
    bool end_object() override { return leave(); }
    bool end_array() override { return leave(); }

    /// JSON allows a key twice and keeps the last, which would drop a setting unseen.
    bool key(string_t& name) override {
        lastKey_ = name;
        if (!keysOfOpenLevels_.back().insert(plainWord(name)).second) {
            throw UsageError(quote(name) + " is given twice");
        }
        if (keysOfOpenLevels_.back().size() > kMostJsonFields) {
            throw UsageError("an object has more than " + std::to_string(kMostJsonFields) + " fields");
        }
        return true;
    }

    bool parse_error(std::size_t position, const std::string& /*token*/,
                     const StrictJson::exception& error) override {
        const std::string_view read = text_.substr(0, position);
        const auto line = 1 + std::ranges::count(read.substr(0, read.size() - (read.empty() ? 0 : 1)), '\n');
        throw UsageError("it is not valid JSON: in line " + std::to_string(line) +
                         (lastKey_.empty() ? "" : ", after " + quote(lastKey_)) + ", " +
                         causeOf(read, error.what()));
    }

private:
    bool enter() {
        if (keysOfOpenLevels_.size() == kDeepestNesting) {
            throw UsageError("it is nested too deeply");
        }
        keysOfOpenLevels_.emplace_back();
        return true;
    }

    bool leave() {
        keysOfOpenLevels_.pop_back();
        return true;
    }

    /// The usual slips in plain words. `read` ends with what the parser did not expect.
    std::string causeOf(std::string_view read, std::string_view message) const {
        const std::size_t comma = read.find_last_not_of(kJsonDigits);
        if (comma != std::string_view::npos && comma > 0 && comma + 1 < read.size() && read[comma] == ',' &&
            kJsonDigits.find(read[comma - 1]) != std::string_view::npos) {
            return quote(read.substr(read.find_last_not_of(kJsonDigits, comma - 1) + 1)) +
                   " has a decimal comma; use a point";
        }
        if ((read.ends_with('}') || read.ends_with(']')) &&
            trim(read.substr(0, read.size() - 1)).ends_with(',')) {
            return "remove the comma before " + quote(read.substr(read.size() - 1));
        }
        if (message.find("backslash") != std::string_view::npos ||
            message.find("'\\u'") != std::string_view::npos) {
            return "a text has a single backslash; write a path with / or \\\\";
        }
        const std::string_view rest = text_.substr(read.empty() ? 0 : read.size() - 1);
        if (std::ranges::any_of(std::array{"'", "“", "”", "„", "‘"},
                                [&](const char* mark) { return rest.starts_with(mark); })) {
            return R"(a text must be in straight double quotes, as "this" is)";
        }
        message.remove_prefix(message.find(" - ") == std::string_view::npos ? message.find("] ") + 2
                                                                            : message.find(" - ") + 3);
        return validUtf8(message.substr(0, std::min<std::size_t>(message.find("; last read"), 200)));
    }

    std::string_view text_;
    std::vector<std::set<std::string>> keysOfOpenLevels_;
    std::string lastKey_;
};

void makeKeysPlain(StrictJson& json) {
    if (json.is_object()) {
        StrictJson plain = StrictJson::object();
        for (auto field = json.begin(); field != json.end(); ++field) {
            plain[plainWord(field.key())] = std::move(*field);
        }
        json = std::move(plain);
    }
    if (json.is_structured()) {
        std::for_each(json.begin(), json.end(), makeKeysPlain);
    }
}

/// Null if it is absent. That is reported first, and would hide that it is only misspelt.
StrictJson headField(const StrictJson& document, const std::string& name) {
    if (!document.is_object() || document.contains(name)) {
        return document.is_object() ? document[name] : StrictJson();
    }
    for (const auto& item : document.items()) {
        if (const std::string advice = suggest(item.key(), {name}); advice.ends_with('?')) {
            throw UsageError("unknown field " + quote(item.key()) + "; " + advice);
        }
    }
    return {};
}

}  // namespace

StrictJson parseStrictJson(std::string_view text) {
    // Line breaks at the start stay, so that a message counts lines as an editor does.
    const std::string_view content = trim(text);
    const std::string plain =
        std::string(std::count(text.data(), content.data(), '\n'), '\n') + std::string(content);
    JsonChecker checker(plain);
    StrictJson::sax_parse(plain, &checker, StrictJson::input_format_t::json, true, /*ignore_comments=*/true);
    StrictJson document = StrictJson::parse(plain, nullptr, true, /*ignore_comments=*/true);
    makeKeysPlain(document);
    return document;
}

StrictJson parseVersionedJson(std::string_view text, const std::string& kind, int newestVersion) {
    StrictJson document = parseStrictJson(text);
    const StrictJson format = headField(document, "format");
    if (!format.is_string() || plainWord(format.get<std::string>()) != "voxkiln-" + kind) {
        throw UsageError("it is not a " + kind + R"(, which has "format": "voxkiln-)" + kind + "\"");
    }
    const std::optional<double> version = jsonNumber(headField(document, "version"));
    if (!(version.value_or(0) >= 1)) {
        throw UsageError("its \"version\" is missing or is not a number from 1");
    }
    if (*version > newestVersion) {
        throw UsageError("its format version " + formatNumber(*version) +
                         " is from a newer Voxkiln; update to open it");
    }
    return document;
}

std::optional<double> jsonNumber(const StrictJson& json) {
    return json.is_number()   ? json.get<double>()
           : json.is_string() ? parseNumber(json.get<std::string>())
                              : std::nullopt;
}

void requireOnlyFields(const StrictJson& object, const std::vector<std::string>& fields) {
    if (!object.is_object()) {
        throw UsageError("expected an object in { }");
    }
    for (const auto& item : object.items()) {
        if (std::ranges::find(fields, item.key()) == fields.end()) {
            throw UsageError("unknown field " + quote(item.key()) + "; " + suggest(item.key(), fields));
        }
    }
}

std::string jsonTextField(const StrictJson& object, const std::string& name) {
    const StrictJson value = object.value(name, StrictJson(""));
    if (!value.is_string()) {
        throw UsageError(quote(name) + " must be a text");
    }
    return value.get<std::string>();
}

}  // namespace voxkiln
