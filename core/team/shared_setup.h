#pragma once

#include "core/gate/fleet.h"

namespace sandpiper::team {

/// The saved hosts and the profiles of one user, for a colleague to start from.
struct SharedSetup
{
    std::vector<HostConfig> hosts;
    std::vector<Profile> profiles;
    std::vector<std::string> notes; ///< Sentences on what has been left out.

    /// Returns the user's own without tokens, commands that fetch them, or variables that could be secret.
    [[nodiscard]] static Result<SharedSetup> of(const Fleet &fleet);
    /// Reads a file that text() wrote. It leaves out the same, so that a file cannot make Sandpiper run a command.
    [[nodiscard]] static Result<SharedSetup> read(const std::string &file);
    [[nodiscard]] std::string text() const;

    /// Drops what the user has already. Returns a sentence for each name that they have for something else.
    [[nodiscard]] std::vector<std::string> keepWhatIsNewTo(const Fleet &fleet);
    /// Returns a line for each host and profile, with what the user should know before they trust it.
    [[nodiscard]] std::vector<std::string> preview() const;
    /// Adds them all, and returns a sentence for each that could not be added.
    [[nodiscard]] std::vector<std::string> addTo(Fleet &fleet, const Call &call) const;
};

} // namespace sandpiper::team
