#pragma once

#include "core/base/system/descriptor.h"
#include "core/base/system/environment.h"
#include "core/model/sessions/session_info.h"
#include "core/observer/program_tree.h"

#include <functional>

namespace sandpiper::observer {

/// One command or terminal that a sandbox's observer is to record. The observer stays for as long as this object lives
/// or any observed program runs, and leaves a little later.
class Observation
{
public:
    /// Starts the sandbox's observer, unless it is running. `flags` are letters from protocol.h, and `signs` is called
    /// only for a new observer.
    [[nodiscard]] static Result<Observation> begin(const SessionInfo &session, const Folders &folders,
                                                   std::string flags, const std::function<AgentSigns()> &signs,
                                                   const Call &call);

    /// Returns the words that go before the command's own.
    [[nodiscard]] std::vector<std::string> prefix() const;
    /// Returns the key that the command's event must have.
    [[nodiscard]] std::string key() const { return keyOfJob(m_token); }

private:
    Observation(std::string token, Descriptor use);

    std::string m_token;
    Descriptor m_use;
};

/// Waits a moment, until all that the sandbox's observer has seen is in the journal.
void flush(const SessionInfo &session);

} // namespace sandpiper::observer
