#include "core/backends/kubernetes/kubeconfig.h"

#include "core/base/path.h"
#include "core/base/system/disk.h"
#include "core/base/text.h"
#include "core/base/units.h"

#include <fmt/format.h>
#include <re2/re2.h>
#include <yaml-cpp/yaml.h>

#include <ranges>

namespace sandpiper::kubernetes {
namespace {

/// Every scalar stays text. Aliases can make a small file stand for a huge one, so `budget` counts the nodes.
Json jsonOfYaml(const YAML::Node &node, int depth, size_t &budget)
{
    constexpr int deepest = 32;
    if (budget-- == 0 || depth > deepest)
        throw YAML::Exception(node.Mark(), "too large");
    Json value = node.IsScalar() ? Json(node.Scalar()) : Json();
    for (const auto &item : node) {
        if (node.IsMap())
            value[item.first.Scalar()] = jsonOfYaml(item.second, depth + 1, budget);
        else
            value.push_back(jsonOfYaml(item, depth + 1, budget));
    }
    return value;
}

Result<Json> readYamlFile(const std::string &file)
{
    const std::string text = SP_TRY(readFile(file, 16 * mebibyte));
    try {
        size_t budget = 500'000;
        Json document = jsonOfYaml(YAML::Load(text), 0, budget);
        if (document.is_object() || document.is_null())
            return document;
        return failOnFile(ErrorKind::Malformed, file, "is not a kubeconfig.");
    } catch (const YAML::Exception &error) {
        // The parser's own message may quote a token.
        return fail(ErrorKind::Malformed, printable(file) + " is not valid YAML, or is too large.",
                    fmt::format("at line {}", error.mark.line + 1));
    }
}

/// Paths start at the folder of the file that gives them.
void anchorPaths(Json &entry, const std::string &folder)
{
    for (const char *key : {"certificate-authority", "client-certificate", "client-key", "tokenFile"}) {
        if (const std::string given = JsonView(entry)[key].text(); !given.empty())
            entry[key] = path::resolve(folder, given);
    }
    if (const std::string program = JsonView(entry)["exec"]["command"].text(); contains(program, "/"))
        entry["exec"]["command"] = path::resolve(folder, program);
}

} // namespace

Result<Kubeconfig> Kubeconfig::load(const std::string &file, const Environment &environment)
{
    std::vector<std::string> files =
        file.empty() ? split(environment.get("KUBECONFIG"), ':') : std::vector{environment.expandHome(file)};
    if (files.empty())
        files.push_back(environment.home() + "/.kube/config");
    Kubeconfig config;
    for (const std::string &one : files) {
        if (const Result<void> merged = config.merge(one); !failedWith(merged, ErrorKind::NotFound))
            SP_TRY(merged);
    }
    if (config.m_files.empty())
        return fail(ErrorKind::Invalid, "There is no kubeconfig at " + printable(joined(files, " or ")) + ".", {},
                    "Set KUBECONFIG where Sandpiper is started, or enter the file in the host's settings.");
    return config;
}

Result<void> Kubeconfig::merge(const std::string &file)
{
    const Json document = SP_TRY(readYamlFile(file));
    const std::string folder = path::parent(path::resolve(file.starts_with('/') ? "/" : SP_TRY(realPath(".")), file));
    m_files.push_back(file);
    if (m_current.empty())
        m_current = JsonView(document)["current-context"].text();
    for (const auto &[kind, known] :
         {std::pair("context", &m_contexts), {"cluster", &m_clusters}, {"user", &m_users}}) {
        const std::string list = std::string(kind) + "s";
        if (!JsonView(document)[list].isList())
            continue;
        for (const Json &item : document[list]) {
            Json entry = item.contains(kind) && item[kind].is_object() ? item[kind] : Json::object();
            anchorPaths(entry, folder);
            known->try_emplace(JsonView(item)["name"].text(), std::move(entry));
        }
    }
    return {};
}

std::vector<std::string> Kubeconfig::contextNames() const
{
    const auto names = std::views::keys(m_contexts);
    return {names.begin(), names.end()};
}

Result<Context> Kubeconfig::resolve(const std::string &location) const
{
    const size_t slash = m_contexts.contains(location) ? std::string::npos : location.rfind('/');
    Context context{location.substr(0, slash), slash == std::string::npos ? "" : location.substr(slash + 1)};
    if (context.name.empty())
        context.name = m_current;
    if (!m_contexts.contains(context.name))
        return fail(
            ErrorKind::Invalid,
            fmt::format("There is no context “{}” in {}.", printable(context.name), printable(joined(m_files, " or "))),
            {}, m_contexts.empty() ? "" : "Available contexts: " + printable(joined(contextNames(), ", ")) + ".");

    const JsonView given = m_contexts.at(context.name);
    for (const auto &[kind, known, found] :
         {std::tuple("cluster", &m_clusters, &context.cluster), {"user", &m_users, &context.user}}) {
        const std::string name = given[kind].text();
        if (known->contains(name))
            *found = known->at(name);
        else if (!name.empty() || known == &m_clusters)
            return fail(ErrorKind::Invalid,
                        fmt::format("The context {} names the {} “{}”, which is not defined in any kubeconfig.",
                                    printable(context.name), kind, printable(name)));
    }
    if (context.space.empty())
        context.space = given["namespace"].text().empty() ? "default" : given["namespace"].text();
    SP_TRY(checkKubeName(context.space));
    return context;
}

Result<void> checkKubeName(const std::string &name)
{
    if (RE2::FullMatch(name, "[a-z0-9]([-a-z0-9]{0,61}[a-z0-9])?"))
        return {};
    return fail(ErrorKind::Invalid, "“" + printable(name) + "” cannot be a name in Kubernetes.", {},
                "Use up to 63 lower-case letters, digits and dashes, with no dash at either end.");
}

} // namespace sandpiper::kubernetes
