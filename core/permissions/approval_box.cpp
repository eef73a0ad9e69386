#include "core/permissions/approval_box.h"

#include "core/base/formats/document.h"
#include "core/base/path.h"
#include "core/base/system/disk.h"
#include "core/base/text.h"
#include "core/permissions/approval_json.h"
#include "core/permissions/grants.h"

#include <algorithm>
#include <fcntl.h>
#include <sys/file.h>
#include <unistd.h>

namespace sandpiper {
namespace {

constexpr int requestVersion = 2;
constexpr size_t approvalIdLength = 8;
constexpr std::string_view requestEnding = ".json";

Result<AtomicFile> draftOf(const std::string &file, std::string_view contents)
{
    AtomicFile draft = SP_TRY(AtomicFile::create(file, 0600));
    SP_TRY(draft.write(contents));
    return draft;
}

Result<void> publish(AtomicFile &draft)
{
    return draft.commit(AtomicFile::Existing::Refuse, AtomicFile::Flush::No);
}

std::vector<Grant> grantsBy(const ApprovalReply &reply, const ApprovalBox::Request &request)
{
    const Approval &asked = request.approval;
    const std::string wide = reply.answer == Answer::Edits ? asked.workspace : reply.text;
    std::vector<Grant> grants;
    for (const std::string &target : reply.answer == Answer::Always ? request.alwaysAllows : std::vector{wide})
        grants.push_back({{}, asked.host, asked.session, reply.answer, asked.operation, target, request.rule});
    return grants;
}

} // namespace

ApprovalBox::ApprovalBox(const std::string &dataFolder)
    : m_folder(path::join(dataFolder, "approvals"))
    , m_grants(dataFolder)
{}

std::string ApprovalBox::requestFile(const std::string &id) const
{
    return path::join(m_folder, id).append(requestEnding);
}

std::string ApprovalBox::answerFile(const std::string &id) const
{
    return path::join(m_folder, id + ".answer");
}

void ApprovalBox::discard(const std::string &id) const
{
    unlink(requestFile(id).c_str());
    unlink(answerFile(id).c_str());
}

/// The request lives for as long as the descriptor does.
Result<Descriptor> ApprovalBox::post(const Request &request, const Call &call)
{
    SP_TRY(makePrivateFolder(m_folder));
    const Descriptor lock = SP_TRY(lockFolder(m_folder, call.within(10s)));
    const auto isItsOwn = [&request](const Approval &other) {
        return other.host == request.approval.host && other.session == request.approval.session;
    };
    if (std::cmp_greater_equal(std::ranges::count_if(SP_TRY(waiting(call)), isItsOwn), maxForOneSession))
        return fail(ErrorKind::TooLarge,
                    counted(maxForOneSession, "call") + " from this session are already waiting for approval.");

    Json document = approvalToJson(request.approval);
    document.update({{"version", requestVersion},
                     {"session_id", request.grantee.key.id},
                     {"session_created_at", formatUtc(request.grantee.createdAt.value_or(Timestamp()))},
                     {"session_has_own_clock", request.grantee.hasOwnClock},
                     {"rule", request.rule},
                     {"always", request.alwaysAllows}});
    AtomicFile draft = SP_TRY(draftOf(requestFile(request.approval.id), toJsonText(document)));
    Descriptor life(fcntl(draft.descriptor(), F_DUPFD_CLOEXEC, 0));
    if (flock(life.get(), LOCK_EX) != 0)
        return failSystem("Could not lock a request in " + printable(m_folder), errno);
    SP_TRY(publish(draft));
    return life;
}

Result<std::optional<ApprovalReply>> ApprovalBox::ask(Request request, const std::function<void()> &posted,
                                                      const Call &call)
{
    const std::string id = randomHex(approvalIdLength);
    request.approval.id = id;
    // JSON would store another name in its place.
    std::erase_if(request.alwaysAllows, std::not_fn(isUtf8));
    const Descriptor life = SP_TRY(post(request, call));
    posted();

    const Call timeout = call.within(request.approval.expiresAt - request.approval.askedAt);
    while (!fileExists(answerFile(id)) && timeout.check())
        sleepFor(25ms, call.stop);

    // Answers are written under this lock, so none that its giver saw succeed comes too late.
    const Result<Descriptor> lock = lockFolder(m_folder, Call().within(10s));
    const Json given = readJsonFile(answerFile(id)).value_or(Json());
    discard(id);
    SP_TRY(call.check());
    return replyIn(given);
}

Result<ApprovalBox::Request> ApprovalBox::readIfWaiting(const std::string &id) const
{
    const bool isId = id.size() == approvalIdLength && parseInteger<std::uint64_t>(id, 16);
    const Descriptor file(isId ? open(requestFile(id).c_str(), O_RDONLY | O_CLOEXEC) : -1);
    if (!file)
        return noLongerWaiting();
    if (flock(file.get(), LOCK_SH | LOCK_NB) == 0) {
        discard(id);
        return noLongerWaiting();
    }
    const Result<Json> document = readDocument(requestFile(id), requestVersion);
    if (fileExists(answerFile(id)) || failedWith(document, ErrorKind::NotFound))
        return noLongerWaiting();
    SP_TRY(document);
    const JsonView stored = *document;
    const Grantee grantee{{stored["host"].text(), stored["session_id"].text()},
                          parseTimestamp(stored["session_created_at"].text()),
                          stored["session_has_own_clock"].isTrue()};
    return Request{approvalIn(stored), grantee, stored["always"].texts(), stored["rule"].text()};
}

Result<std::vector<Approval>> ApprovalBox::waiting(const Call &)
{
    std::vector<Approval> all;
    Result<Descriptor> folder = openFolder(m_folder);
    if (failedWith(folder, ErrorKind::NotFound))
        return all;
    for (const std::string &name : SP_TRY(namesIn(SP_TRY(std::move(folder)), SIZE_MAX))) {
        if (!name.ends_with(requestEnding))
            continue;
        if (const Result<Request> request = readIfWaiting(name.substr(0, name.size() - requestEnding.size())))
            all.push_back(request->approval);
    }
    std::ranges::sort(all, {}, [](const Approval &one) { return std::tie(one.askedAt, one.id); });
    return all;
}

Result<void> ApprovalBox::answer(const std::string &id, const ApprovalReply &reply, const Call &call)
{
    SP_TRY(readIfWaiting(id));
    const Descriptor lock = SP_TRY(lockFolder(m_folder, call.within(10s)));
    const Request request = SP_TRY(readIfWaiting(id));
    SP_TRY(checkReply(reply, request.approval));
    // A gateway keeps lasting answers with its other rules.
    if (reply.answer != Answer::Once && reply.answer != Answer::Deny && request.approval.operation != Approval::connect)
        SP_TRY(m_grants.add(request.grantee, grantsBy(reply, request), call));
    AtomicFile draft = SP_TRY(draftOf(answerFile(id), toJsonText(replyToJson(reply))));
    return publish(draft);
}

Result<std::vector<Grant>> ApprovalBox::grants(const Call &)
{
    return m_grants.all();
}

Result<void> ApprovalBox::revoke(const std::string &id, const Call &call)
{
    return m_grants.revoke(id, call);
}

} // namespace sandpiper
