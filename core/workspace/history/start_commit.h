#pragma once

#include "core/git/repository_copy.h"

namespace sandpiper {

/// The commit from which a sandbox's work began.
struct StartCommit
{
    enum Source {
        Recorded, ///< Sandpiper saw it.
        History,  ///< The repository's own log or dates say so, and the agent can rewrite those.
        Upstream,
        FirstCommit, ///< The repository was made in the sandbox, so this commit may hold work too.
        Head,        ///< Nothing else is known, so this commit may hold work too.
    };

    ObjectId id = {};
    Source source = Recorded;
    std::string upstream; ///< Such as "origin/main".

    [[nodiscard]] bool mayHoldWork() const { return source >= FirstCommit; }
};

/// Works out the start from the repository alone. Returns nullopt if nothing has been committed.
[[nodiscard]] Result<std::optional<StartCommit>> inferStartCommit(const RepositoryCopy &repository,
                                                                  std::optional<Timestamp> createdAt, const Call &call);

} // namespace sandpiper
