#pragma once

#include <deque>
#include <string_view>

#include "core/ops/operation.h"

namespace voxkiln {

/// The operations that a pipeline may name.
class Registry {
public:
    static Registry builtIn();

    void add(Operation operation);
    /// In menu order.
    const std::deque<Operation>& operations() const { return operations_; }
    /// Throws UsageError, with a suggestion, for an unknown name.
    const Operation& get(std::string_view name) const;

private:
    std::deque<Operation> operations_;
};

}  // namespace voxkiln
