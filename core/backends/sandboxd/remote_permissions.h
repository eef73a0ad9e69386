#pragma once

#include "core/backends/sandboxd/server.h"
#include "core/model/approval.h"
#include "core/permissions/ruleset.h"

namespace sandpiper::sandboxd {

/// The rules of a service that has any, and the calls that wait there. Both need its operator's token.
class RemotePermissions final : public Rules, public Approvals
{
public:
    explicit RemotePermissions(Server &server);

    Result<Ruleset> readRules(const Call &call) override;
    Result<void> saveRules(const Ruleset &wanted, const std::optional<Ruleset> &seen, const Call &call) override;

    /// Returns the waiting calls. The list is empty for a service without rules, or without the operator's token.
    Result<std::vector<Approval>> waiting(const Call &call) override;
    Result<void> answer(const std::string &id, const ApprovalReply &reply, const Call &call) override;
    Result<std::vector<Grant>> grants(const Call &call) override;
    Result<void> revoke(const std::string &id, const Call &call) override;

private:
    [[nodiscard]] Result<Json> ask(const Request &request, const Call &call);

    Server &m_server;
};

} // namespace sandpiper::sandboxd
