#pragma once

#include "core/backends/daytona/account.h"
#include "core/model/sessions/session.h"

namespace sandpiper::daytona {

[[nodiscard]] std::unique_ptr<Session> openSandbox(std::shared_ptr<Account> account, const SessionInfo &info);

} // namespace sandpiper::daytona
