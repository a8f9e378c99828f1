#pragma once

#include <chrono>
#include <functional>
#include <map>
#include <unordered_map>

#include "core/device/context.h"
#include "core/device/verdict_files.h"

namespace voxkiln {

/// Decides which kernels and plans a device may run: those that have given a known answer there.
class Proofs {
public:
    struct Candidate {
        std::string key;
        /// Such as "the kernel 'fold_rows'".
        std::function<std::string()> describe;
        /// Throws WrongAnswer, or another DeviceError if it cannot be run.
        std::function<void()> trial;
    };

    Proofs(Context& context, const OpenDevice& device, const ContextOptions& options);
    ~Proofs();
    Proofs(const Proofs&) = delete;
    Proofs& operator=(const Proofs&) = delete;

    /// Nothing if it has not been tried.
    std::optional<bool> isRight(const std::string& key);
    /// For one that has no alternative: throws DeviceError unless it passes. A failure is not remembered.
    void require(const Candidate& candidate);
    /// For one that can give way to another: false if it is set aside. `prepare` builds it, and is false if
    /// that takes longer than the patience that it is given.
    bool accepts(const Candidate& candidate,
                 const std::function<bool(std::chrono::duration<double> patience)>& prepare);
    /// For one that has passed in another's trial.
    void vouchFor(const std::string& key);
    void forget(const std::string& key);
    /// One that was too slow to build may be tried again by later runs, if `isBuilt` comes true meanwhile.
    void watchOverdue(const std::string& key, std::function<bool()> isBuilt);
    /// The account of each that was asked for and is set aside, sorted.
    std::vector<std::string> accounts() const;
    /// Why it is set aside.
    std::string accountOf(const std::string& key) const { return verdicts_.at(key).account; }

    /// Call it when a job has succeeded, which shows that what was set aside was itself at fault, and not the
    /// device. Keeps those verdicts, and returns a notice if there are any.
    std::vector<std::string> confirm();
    /// Forgets what was set aside and not confirmed.
    void retract();
    bool isInTrial() const { return trials_ > 0; }

private:
    void attempt(const Candidate& candidate);
    void setAside(const Candidate& candidate, Verdict::Kind kind, const std::string& what);

    Context& context_;
    const OpenDevice& device_;
    VerdictFiles files_;
    bool startsAnew_;
    std::chrono::duration<double> patience_;
    std::unordered_map<std::string, Verdict> verdicts_;
    std::vector<std::string> unconfirmed_;
    std::map<std::string, std::function<bool()>> overdue_;
    int trials_ = 0;
};

}  // namespace voxkiln
