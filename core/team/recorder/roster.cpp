#include "core/team/recorder/roster.h"

#include "core/base/formats/document.h"
#include "core/base/path.h"
#include "core/base/text.h"
#include "core/model/hosts/host_config.h"
#include "core/team/protocol.h"

#include <fmt/format.h>
#include <fmt/ranges.h>
#include <openssl/rand.h>
#include <openssl/sha.h>

#include <algorithm>

namespace sandpiper::team {
namespace {

constexpr int rosterVersion = 1;

/// A token is random and long, so a quick digest is as safe as a slow one.
std::string digestOfToken(std::string_view token)
{
    std::array<unsigned char, SHA256_DIGEST_LENGTH> digest{};
    SHA256(reinterpret_cast<const unsigned char *>(token.data()), token.size(), digest.data());
    return fmt::format("{:02x}", fmt::join(digest, ""));
}

Result<void> checkOperatorName(const std::string &name, const std::vector<Operator> &others)
{
    SP_TRY(checkName(name));
    const std::string folded = lowercase(name);
    for (const std::string_view word :
         {nameOf(Actor::Host), nameOf(Actor::Agent), nameOf(Actor::Operator), nameOf(Actor::Internal), recorderName}) {
        if (folded == word)
            return fail(ErrorKind::Invalid, "“" + name + "” already means something else in the record.", {},
                        "Choose another name.");
    }
    if (std::ranges::any_of(others, [&folded](const Operator &other) { return lowercase(other.name) == folded; }))
        return fail(ErrorKind::Exists, "There is already an operator named “" + name + "”.", {},
                    "To give them a new token, remove them first.");
    return {};
}

Result<std::vector<Operator>> operatorsIn(const Json &document, const std::string &file)
{
    std::vector<Operator> operators;
    FieldReader top(document, file);
    top.skip("version");
    for (const Json &entry : top.list("operators")) {
        FieldReader fields(entry, fmt::format("{}, operator {}", file, operators.size() + 1));
        Operator one{fields.text("name"), {}, fields.flag("metrics_only"), lowercase(fields.text("token_sha256"))};
        for (const Json &host : fields.list("hosts"))
            one.hosts.emplace(trimmed(JsonView(host).text()));
        SP_TRY(fields.finish());
        if (const Result<void> named = checkOperatorName(one.name, operators); !named)
            return fields.refuse("“name” cannot be used. "
                                 + named.error().message.substr(0, named.error().message.size() - 1));
        if (one.hosts.contains(""))
            return fields.refuse("“hosts” must be a list of names");
        if (one.tokenDigest.size() != size_t(2) * SHA256_DIGEST_LENGTH)
            return fields.refuse("“token_sha256” must be 64 hexadecimal digits");
        operators.push_back(std::move(one));
    }
    SP_TRY(top.finish());
    return operators;
}

} // namespace

bool Operator::maySee(const std::string &host) const
{
    // A name that is none belongs to a record that this computer has itself fetched.
    return hosts.empty() ? checkName(host).has_value() : hosts.contains(host);
}

Roster::Roster(const std::string &settingsFolder)
    : m_file(path::join(settingsFolder, "operators.json"))
{}

Result<std::vector<Operator>> Roster::load() const
{
    return operatorsIn(SP_TRY(readDocumentIfAny(m_file, rosterVersion)), m_file);
}

Result<Operator> Roster::find(std::string_view token) const
{
    // Digests are compared, so the time that this takes says nothing of any token.
    const std::vector<Operator> operators = SP_TRY(load());
    const auto found = std::ranges::find(operators, digestOfToken(token), &Operator::tokenDigest);
    if (found == operators.end())
        return fail(ErrorKind::Denied, "The team's recorder does not know this token. It may have been revoked.");
    return *found;
}

Result<std::string> Roster::add(Operator added, const Call &call) const
{
    std::array<unsigned char, 24> random{};
    if (RAND_bytes(random.data(), random.size()) != 1)
        return fail(ErrorKind::Failed, "No random numbers could be had for a token.");
    std::string token = fmt::format("spt_{:02x}", fmt::join(random, ""));
    added.tokenDigest = digestOfToken(token);
    const auto append = [&added](std::vector<Operator> &operators) -> Result<void> {
        SP_TRY(checkOperatorName(added.name, operators));
        if (operators.size() >= maxOperators)
            return fail(ErrorKind::TooLarge, "A team can have at most " + counted(maxOperators, "operator") + ".");
        operators.push_back(added);
        return {};
    };
    SP_TRY(edit(append, call));
    return token;
}

Result<void> Roster::remove(const std::string &name, const Call &call) const
{
    const auto drop = [&name](std::vector<Operator> &operators) -> Result<void> {
        if (std::erase_if(operators, [&name](const Operator &one) { return lowercase(one.name) == lowercase(name); })
            == 0)
            return fail(ErrorKind::NotFound, "There is no operator named “" + printable(name) + "”.");
        return {};
    };
    return edit(drop, call);
}

Result<void> Roster::edit(const std::function<Result<void>(std::vector<Operator> &)> &change, const Call &call) const
{
    const auto rewrite = [&](Json &document) -> Result<void> {
        std::vector<Operator> operators = SP_TRY(operatorsIn(document, m_file));
        SP_TRY(change(operators));
        document = {{"version", rosterVersion}, {"operators", Json::array()}};
        for (const Operator &one : operators)
            document["operators"].push_back({{"name", one.name},
                                             {"hosts", one.hosts},
                                             {"metrics_only", one.readsOnlyMetrics},
                                             {"token_sha256", one.tokenDigest}});
        return {};
    };
    return editDocument(m_file, rosterVersion, rewrite, call);
}

} // namespace sandpiper::team
