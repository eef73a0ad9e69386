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

    /// Runs the watch until it fails. It resumes from the last version seen when the server ends a watch, and lists
    /// again when that version is too old.
    [[nodiscard]] Result<void> run(ApiClient &api, const Call &call) const;

private:
    [[nodiscard]] Result<void> follow(ApiClient &api, std::string &version, const Call &call) const;
};

} // namespace sandpiper::kubernetes
