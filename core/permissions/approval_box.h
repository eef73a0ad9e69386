#pragma once

#include "core/base/system/descriptor.h"
#include "core/model/approval.h"
#include "core/permissions/grant_store.h"

namespace sandpiper {

/// Holds agents' waiting calls in a folder that only its owner can enter, and that no sandbox can have. Each request is
/// a file, locked for as long as its asker lives, and the first answer to be written beside it is the one that holds.
/// Safe to use from any thread and process. Making one does no I/O.
class ApprovalBox final : public Approvals
{
public:
    static constexpr size_t maxForOneSession = 10;

    struct Request
    {
        Approval approval;
        Grantee grantee;
        std::vector<std::string> alwaysAllows; ///< The targets that "always" allows.
        std::string rule;                      ///< See Grant.
    };

    explicit ApprovalBox(const std::string &dataFolder);

    [[nodiscard]] const GrantStore &grantStore() const { return m_grants; }

    /// Assigns the request an id, calls `posted`, and waits for the reply. Returns nullopt if the request expires.
    [[nodiscard]] Result<std::optional<ApprovalReply>> ask(Request request, const std::function<void()> &posted,
                                                           const Call &call);

    Result<std::vector<Approval>> waiting(const Call &call) override;
    Result<void> answer(const std::string &id, const ApprovalReply &reply, const Call &call) override;
    Result<std::vector<Grant>> grants(const Call &call) override;
    Result<void> revoke(const std::string &id, const Call &call) override;

private:
    [[nodiscard]] std::string requestFile(const std::string &id) const;
    [[nodiscard]] std::string answerFile(const std::string &id) const;
    [[nodiscard]] Result<Request> readIfWaiting(const std::string &id) const;
    [[nodiscard]] Result<Descriptor> post(const Request &request, const Call &call);
    void discard(const std::string &id) const;

    std::string m_folder;
    GrantStore m_grants;
};

} // namespace sandpiper
