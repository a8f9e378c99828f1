#include "core/device/proofs.h"

#include <algorithm>
#include <utility>

#include "core/base/text.h"
#include "core/device/kernel_spec.h"
#include "core/device/launch_log.h"
#include "core/device/memory_pool.h"
#include "core/device/program_folder.h"

namespace voxkiln {
namespace {

/// Without a compiler's log, or advice that is meant for a job that has failed.
std::string briefly(const std::string& message) {
    return message.substr(0, message.find_first_of(";\n"));
}

}  // namespace

Proofs::Proofs(Context& context, const OpenDevice& device, const ContextOptions& options)
    : context_(context),
      device_(device),
      files_(device.info, options.programCache.value_or(userProgramFolder())),
      startsAnew_(options.triesAnew),
      patience_(options.compilePatience) {}

Proofs::~Proofs() {
    retract();
}

std::optional<bool> Proofs::isRight(const std::string& key) {
    auto found = verdicts_.find(key);
    if (found == verdicts_.end()) {
        const std::optional<Verdict> kept = startsAnew_ ? std::nullopt : files_.find(key);
        if (!kept) {
            return {};
        }
        found = verdicts_.emplace(key, *kept).first;
    }
    return found->second.kind == Verdict::Kind::Right;
}

void Proofs::attempt(const Candidate& candidate) {
    const MemoryPool::OutsideBudget small;
    ++trials_;
    try {
        candidate.trial();
    } catch (...) {
        --trials_;
        throw;
    }
    --trials_;
    vouchFor(candidate.key);
}

void Proofs::require(const Candidate& candidate) {
    try {
        attempt(candidate);
    } catch (const WrongAnswer& wrong) {
        files_.forget(candidate.key);
        throw DeviceError("the driver of " + device_.info.name + " computes wrongly: in a test, " +
                          candidate.describe() + " " + wrong.what() +
                          "; update the driver, or choose another device");
    }
}

bool Proofs::accepts(const Candidate& candidate,
                     const std::function<bool(std::chrono::duration<double> patience)>& prepare) {
    const std::optional<bool> known = isRight(candidate.key);
    if (known == false) {
        return false;
    }
    if (!known) {
        context_.finish();  // so that the job's own failure is not laid at this one's door
    }
    // Twice, so that a passing fault of the driver does not cost a good kernel its place.
    for (bool isLastTry = false;; isLastTry = true) {
        try {
            if (!prepare(patience_)) {
                setAside(candidate, Verdict::Kind::Unusable,
                         "took more than " + formatNumber(patience_.count()) + " s to compile");
                return false;
            }
            if (!isRight(candidate.key).has_value()) {
                attempt(candidate);
            }
            return true;
        } catch (const WrongAnswer& wrong) {
            setAside(candidate, Verdict::Kind::Wrong, std::string(wrong.what()) + " in a test");
            return false;
        } catch (const DeviceError& error) {
            if (!known) {
                clFinish(device_.compute());
                device_.launches->forgetAll();
            }
            if (isLastTry) {
                setAside(candidate, Verdict::Kind::Unusable, "cannot be used: " + briefly(error.what()));
                return false;
            }
        }
    }
}

void Proofs::setAside(const Candidate& candidate, Verdict::Kind kind, const std::string& what) {
    verdicts_[candidate.key] = {kind, candidate.describe() + " " + what};
    unconfirmed_.push_back(candidate.key);
}

void Proofs::vouchFor(const std::string& key) {
    files_.keep(key, verdicts_[key] = {});
}

void Proofs::forget(const std::string& key) {
    verdicts_.erase(key);
    files_.forget(key);
}

void Proofs::watchOverdue(const std::string& key, std::function<bool()> isBuilt) {
    overdue_[key] = std::move(isBuilt);
}

std::vector<std::string> Proofs::accounts() const {
    std::vector<std::string> all;
    for (const auto& [key, verdict] : verdicts_) {
        if (verdict.kind != Verdict::Kind::Right) {
            all.push_back(verdict.account);
        }
    }
    std::ranges::sort(all);
    return all;
}

std::vector<std::string> Proofs::confirm() {
    const std::vector<std::string> keys = std::exchange(unconfirmed_, {});
    for (const std::string& key : keys) {
        files_.keep(key, verdicts_.at(key));
    }
    if (keys.empty()) {
        return {};
    }
    const std::string others =
        keys.size() > 1 ? ", and so were " + std::to_string(keys.size() - 1) + " more" : "";
    return {"The result is right, but took a slower way: on " + device_.info.name + ", " +
            accountOf(keys.front()) + ". It was set aside" + others + ". A newer driver may help."};
}

void Proofs::retract() {
    for (const std::string& key : std::exchange(unconfirmed_, {})) {
        verdicts_.erase(key);
    }
    std::erase_if(overdue_, [&](const auto& entry) {
        const bool isBuilt = entry.second();
        if (isBuilt) {
            files_.forget(entry.first);
        }
        return isBuilt;
    });
}

}  // namespace voxkiln
