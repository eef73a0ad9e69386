#pragma once

#include "core/base/call.h"

namespace sandpiper {

/// Something that only the operator can settle while a connection is being made. A server may have chosen its text.
struct Question
{
    enum class Kind {
        Trust,  ///< Whether to trust what `text` describes. Any answer means yes.
        Secret, ///< The answer is not shown.
        Text,
        Notice, ///< Needs no answer. It is shown until the call is cancelled.
    };

    Kind kind = Kind::Secret;
    std::string title;
    std::string text;
};

/// Waits for the operator's answer. Fails as Cancelled if they decline. May be called from any thread.
using Asker = std::function<Result<std::string>(const Question &question, const Call &call)>;

} // namespace sandpiper
