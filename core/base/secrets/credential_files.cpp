#include "core/base/secrets/credential_files.h"

#include "core/base/text.h"

#include <re2/re2.h>

namespace sandpiper {
namespace {

std::vector<std::string> inAnyFolder(std::string_view names)
{
    std::vector<std::string> patterns = split(names, ' ');
    for (std::string &pattern : patterns)
        pattern.insert(0, "**/");
    return patterns;
}

std::string expressionForAny(const std::vector<std::string> &patterns)
{
    std::vector<std::string> choices;
    for (const std::string &pattern : patterns) {
        const std::string quoted = replacedAll(RE2::QuoteMeta(pattern), R"(\*\*\/)", "(?:.*/)?");
        choices.push_back(replacedAll(replacedAll(quoted, R"(\*\*)", ".*"), R"(\*)", "[^/]*"));
    }
    return "(?is)" + joined(choices, "|");
}

} // namespace

std::vector<std::string> credentialLookalikePatterns()
{
    return inAnyFolder(
        "*.example *.sample *.template *.tmpl *.dist .env.defaults .env.schema .env.d.ts example.env "
        "sample.env template.env *.example.env *.sample.env process.env import.meta.env *.pub cacert.pem "
        ".ssh/known_hosts");
}

std::vector<std::string> credentialFilePatterns()
{
    std::vector<std::string> patterns = inAnyFolder(
        ".env .env.* .env-* .env_* *.env .envrc .dev.vars .netrc _netrc .git-credentials git/credentials .npmrc "
        ".pypirc "
        ".pgpass .my.cnf .mylogin.cnf .htpasswd .s3cfg .boto .vault-token .dockercfg .terraformrc "
        "credentials.tfrc.json "
        "*.tfstate *.tfstate.backup id_rsa id_rsa.* id_rsa_* id_dsa id_ecdsa id_ecdsa_* id_ed25519 id_ed25519.* "
        "id_ed25519_* ssh_host_*_key *.pem *.key *.p8 *.p12 *.pfx *.ppk *.jks *.keystore *.kdbx *.keytab kubeconfig "
        "*.kubeconfig credentials.json .credentials.json *_credentials.json client_secret*.json service-account*.json "
        "service_account*.json secrets.json secrets.yaml secrets.yml secrets.toml .secrets .docker/config.json "
        "containers/auth.json .cargo/credentials* .gem/credentials .codex/auth.json .composer/auth.json "
        ".config/gh/hosts.yml rclone.conf etc/shadow");
    for (const std::string &folder : inAnyFolder(".ssh .aws .azure .gnupg .kube .config/gcloud .password-store")) {
        patterns.push_back(folder);
        patterns.push_back(folder + "/**");
    }
    patterns.insert(patterns.end(), {"/run/secrets/**", "/var/run/secrets/**", "/proc/*/environ"});
    return patterns;
}

bool isCredentialFile(std::string_view path)
{
    static const RE2 credentials(expressionForAny(credentialFilePatterns()), RE2::Latin1);
    static const RE2 lookalikes(expressionForAny(credentialLookalikePatterns()), RE2::Latin1);
    const re2::StringPiece text(path.data(), path.size());
    return RE2::FullMatch(text, credentials) && !RE2::FullMatch(text, lookalikes);
}

} // namespace sandpiper
