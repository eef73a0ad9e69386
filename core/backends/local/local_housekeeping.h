#pragma once

#include "core/model/hosts/host.h"

namespace sandpiper::local {

/// Begins the name of the hidden sandbox that shows whether one can be started.
constexpr std::string_view trialPrefix = ".probe-";

class LocalHousekeeping final : public Housekeeping
{
public:
    /// `root` is the folder that holds the host's sandboxes.
    LocalHousekeeping(Host &host, std::string root);

    Result<std::vector<Leftover>> leftovers(const CleaningRules &rules, const Call &call) override;
    Result<void> discard(const Leftover &leftover, const Call &call) override;

private:
    Host &m_host;
    std::string m_root;
};

} // namespace sandpiper::local
