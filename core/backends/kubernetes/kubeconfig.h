#pragma once

#include "core/base/formats/json.h"
#include "core/base/system/environment.h"

namespace sandpiper::kubernetes {

/// One context, with the paths in it made absolute.
struct Context
{
    std::string name;
    std::string space; ///< The namespace.
    Json cluster;
    Json user;
};

/// The files that kubectl would read, merged as it does: the first to give a name or a current context holds.
class Kubeconfig
{
public:
    /// Loads `file` or, if that is empty, the files in KUBECONFIG, or else ~/.kube/config.
    [[nodiscard]] static Result<Kubeconfig> load(const std::string &file, const Environment &environment);

    [[nodiscard]] std::vector<std::string> contextNames() const;

    /// Resolves a location to a context. `location` is CONTEXT or CONTEXT/NAMESPACE, where the context may have slashes
    /// itself, or be empty for the current one.
    [[nodiscard]] Result<Context> resolve(const std::string &location) const;

private:
    [[nodiscard]] Result<void> merge(const std::string &file);

    std::vector<std::string> m_files;
    std::string m_current;
    std::map<std::string, Json> m_contexts;
    std::map<std::string, Json> m_clusters;
    std::map<std::string, Json> m_users;
};

/// Checks that `name` is valid for a namespace or a pod.
[[nodiscard]] Result<void> checkKubeName(const std::string &name);

} // namespace sandpiper::kubernetes
