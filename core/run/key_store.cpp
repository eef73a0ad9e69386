#include "core/run/key_store.h"

#include "core/base/formats/document.h"
#include "core/base/path.h"
#include "core/base/text.h"
#include "core/catalog/known_agents.h"

namespace sandpiper::run {
namespace {

constexpr int keysVersion = 1;

std::string keychainAddressOf(const std::string &name)
{
    return "key:" + name;
}

} // namespace

KeyStore::KeyStore(const Environment &environment, const std::string &settingsFolder)
    : m_environment(environment)
    , m_tokens(environment, settingsFolder)
    , m_file(path::join(settingsFolder, "keys.json"))
{}

Result<HostConfig> KeyStore::sourceOf(const std::string &name) const
{
    SP_TRY(checkVariableName(name));
    const Json document = SP_TRY(readDocumentIfAny(m_file, keysVersion));
    return HostConfig{.url = keychainAddressOf(name), .options = JsonView(document)["keys"][name].textMap()};
}

Result<bool> KeyStore::has(const std::string &name) const
{
    return !m_environment.get(name).empty() || !SP_TRY(sourceOf(name)).options.empty();
}

Result<std::string> KeyStore::fetch(const std::string &name, const Call &call) const
{
    if (const std::string value = m_environment.get(name); !value.empty())
        return Tokens::checked(value, "The value of " + name);
    const HostConfig source = SP_TRY(sourceOf(name));
    if (source.options.empty())
        return fail(ErrorKind::NotFound, "There is no key " + name + ".", {},
                    "Set that variable, or store the key with “sandpiperctl key set " + name + "”.");
    Result<std::string> secret = m_tokens.fetch(source, call);
    if (secret || failedWith(secret, ErrorKind::Cancelled))
        return secret;
    return fail(secret.error().kind, "The key " + name + " could not be fetched.", secret.error().message,
                "Check its source with “sandpiperctl key ls”, or set it again.");
}

Result<std::map<std::string, std::string>> KeyStore::list() const
{
    const Json document = SP_TRY(readDocumentIfAny(m_file, keysVersion));
    const Json keys = JsonView(document)["keys"].copy();
    std::map<std::string, std::string> sources;
    for (const auto &[name, options] : keys.items())
        sources[name] =
            JsonView(options).has(token_option::kept) ? "keychain" : JsonView(options)[token_option::command].text();
    return sources;
}

Result<void> KeyStore::useCommand(const std::string &name, const std::string &command, const Call &call) const
{
    if (trimmed(command).empty())
        return fail(ErrorKind::Invalid, "The command is empty.");
    return replace(name, {{token_option::command, command}}, call);
}

Result<void> KeyStore::keepInKeychain(const std::string &name, const std::string &secret, const Call &call) const
{
    SP_TRY(sourceOf(name));
    const std::string id = SP_TRY(m_tokens.keep(keychainAddressOf(name), {secret}, call));
    return replace(name, {{token_option::kept, id}}, call);
}

Result<void> KeyStore::remove(const std::string &name, const Call &call) const
{
    if (SP_TRY(sourceOf(name)).options.empty())
        return fail(ErrorKind::NotFound, "No source is stored for the key " + name + ".");
    return replace(name, {}, call);
}

Result<void> KeyStore::replace(const std::string &name, const std::map<std::string, std::string> &options,
                               const Call &call) const
{
    const HostConfig earlier = SP_TRY(sourceOf(name));
    const auto store = [&](Json &document) -> Result<void> {
        document.merge_patch({{"keys", {{name, nullptr}}}});
        if (!options.empty())
            document["keys"][name] = options;
        return {};
    };
    SP_TRY(editDocument(m_file, keysVersion, store, call));
    return m_tokens.erase(earlier, call);
}

} // namespace sandpiper::run
