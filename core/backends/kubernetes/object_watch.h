#pragma once

#include "core/backends/kubernetes/api_client.h"

namespace sandpiper::kubernetes {

/// Lists one kind of object and then follows it. Each function is called on the watching thread.
struct ObjectWatch
{
    std::string path;
    std::string query; ///< Empty, or ending in "&".

    std::function<void()> listBegins;
    std::function<void(JsonView object)> listed;
    std::function<void()> listEnds;
    std::function<void(JsonView object, bool isDeleted)> changed;

    /// Goes on from the last version seen when the server ends a watch, and lists afresh when that version is too old.
    /// It ends only in a failure.
    [[nodiscard]] Result<void> run(ApiClient &api, const Call &call) const;

private:
    [[nodiscard]] Result<void> follow(ApiClient &api, std::string &version, const Call &call) const;
};

} // namespace sandpiper::kubernetes
