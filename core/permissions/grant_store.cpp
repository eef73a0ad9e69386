#include "core/permissions/grant_store.h"

#include "core/base/formats/document.h"
#include "core/base/path.h"
#include "core/base/system/disk.h"
#include "core/base/text.h"
#include "core/permissions/approval_json.h"

#include <algorithm>
#include <unistd.h>

namespace sandpiper {
namespace {

constexpr int grantsVersion = 1;

bool hasLapsed(JsonView stored)
{
    return now() - parseTimestamp(stored["changed_at"].text()).value_or(Timestamp()) > GrantStore::lifetime;
}

std::vector<Grant> grantsIn(JsonView stored)
{
    std::vector<Grant> grants;
    if (!hasLapsed(stored))
        std::ranges::transform(stored["grants"].items(), std::back_inserter(grants), grantIn);
    return grants;
}

Result<void> saveGrants(const std::string &file, Json document, const std::vector<Grant> &grants)
{
    document["version"] = grantsVersion;
    document["grants"] = Json::array();
    std::ranges::transform(grants, std::back_inserter(document["grants"]), grantToJson);
    return savePrivateFile(file, toJsonText(document, 1) + "\n");
}

} // namespace

Grantee Grantee::of(const SessionInfo &session)
{
    return {session.key(), session.createdAt, session.traits->hasOwnClock};
}

GrantStore::GrantStore(const std::string &dataFolder)
    : m_folder(path::join(dataFolder, "grants"))
{}

std::string GrantStore::fileOf(const Grantee &grantee) const
{
    return path::join(m_folder, fingerprint(grantee.key.host + "/" + grantee.key.id) + ".json");
}

Result<std::vector<std::string>> GrantStore::files() const
{
    std::vector<std::string> found;
    const Result<std::vector<std::string>> names = namesIn(m_folder, SIZE_MAX);
    if (failedWith(names, ErrorKind::NotFound))
        return found;
    for (const std::string &name : SP_TRY(names)) {
        if (name.ends_with(".json") && !name.starts_with('.'))
            found.push_back(path::join(m_folder, name));
    }
    return found;
}

Result<std::vector<Grant>> GrantStore::of(const Grantee &grantee) const
{
    const Json document = SP_TRY(readDocumentIfAny(fileOf(grantee), grantsVersion));
    const Timestamp created = parseTimestamp(JsonView(document)["created_at"].text()).value_or(Timestamp());
    const Milliseconds tolerance = grantee.hasOwnClock ? 3s : 0s;
    if (std::chrono::abs(created - grantee.createdAt.value_or(Timestamp())) > tolerance)
        return std::vector<Grant>();
    return grantsIn(document);
}

Result<std::vector<Grant>> GrantStore::all() const
{
    std::vector<Grant> grants;
    for (const std::string &file : SP_TRY(files())) {
        const Json document = SP_TRY(readDocumentIfAny(file, grantsVersion));
        std::ranges::move(grantsIn(document), std::back_inserter(grants));
    }
    std::ranges::stable_sort(grants, {}, [](const Grant &one) { return std::tie(one.host, one.session); });
    return grants;
}

Result<void> GrantStore::add(const Grantee &grantee, std::vector<Grant> grants, const Call &call) const
{
    const auto isTooLong = [](const Grant &one) { return one.target.size() > maxTargetBytes; };
    if (grants.empty() || std::ranges::any_of(grants, isTooLong))
        return fail(ErrorKind::Invalid,
                    "This cannot become a rule: it is longer than " + counted(maxTargetBytes, "byte")
                        + ", or is not UTF-8.",
                    {}, "Allow it once instead.");
    SP_TRY(makePrivateFolder(m_folder));
    const Descriptor lock = SP_TRY(lockFolder(m_folder, call.within(10s)));
    for (const std::string &file : SP_TRY(files())) {
        if (const Result<Json> document = readDocument(file, grantsVersion); document && hasLapsed(*document))
            unlink(file.c_str());
    }

    std::vector<Grant> kept = SP_TRY(of(grantee));
    for (Grant &grant : grants) {
        constexpr size_t idLength = 8;
        grant.id = randomHex(idLength);
        kept.push_back(std::move(grant));
    }
    if (kept.size() > maxPerSession)
        return fail(ErrorKind::TooLarge, "This session already has " + counted(maxPerSession, "grant") + ".", {},
                    "Allow it once, or revoke some of them.");
    return saveGrants(
        fileOf(grantee),
        {{"changed_at", formatUtc(now())}, {"created_at", formatUtc(grantee.createdAt.value_or(Timestamp()))}}, kept);
}

Result<void> GrantStore::revoke(const std::string &id, const Call &call) const
{
    for (const std::string &file : SP_TRY(files())) {
        const Descriptor lock = SP_TRY(lockFolder(m_folder, call.within(10s)));
        const Json document = SP_TRY(readDocumentIfAny(file, grantsVersion));
        std::vector<Grant> grants = grantsIn(document);
        if (std::erase_if(grants, [&id](const Grant &one) { return one.id == id; }) > 0)
            return saveGrants(file, document, grants);
    }
    return noSuchGrant();
}

} // namespace sandpiper
