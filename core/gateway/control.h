#pragma once

#include "core/base/system/descriptor.h"
#include "core/gateway/network_store.h"

/// Tells running gateways that their stored rules have changed. A client sends one line, with the place that it has
/// just allowed, if any. Once the rules are in force, the gateway answers with any problem about that place, and
/// closes. Instead of a place, the line may be a JSON array of keys to broker.
namespace sandpiper::gateway {

/// A gateway's answer to a line of keys.
constexpr std::string_view keysTaken = "taken";

/// Makes the socket for a gateway that is about to start, and lists it with its project's other gateways.
[[nodiscard]] Result<Descriptor> listenForChanges(const Settings &settings);

/// Connects to the gateway that has this private folder. Fails if it is not running.
[[nodiscard]] Result<Descriptor> connectToGateway(const std::string &privateFolder);

/// Waits until the gateway has applied its rules or ended, and returns its problem or an empty string.
[[nodiscard]] Result<std::string> announceChange(const Descriptor &gateway, const std::string &allowedPlace,
                                                 const Call &call);

/// Hands keys to the running gateway that has this folder.
[[nodiscard]] Result<void> handOverKeys(const std::string &folder, const std::vector<BrokeredKey> &keys,
                                        const Call &call);

/// Returns the keys in a client's line, or nullopt if it is not such a line.
[[nodiscard]] std::optional<std::vector<BrokeredKey>> keysIn(std::string_view line);

/// Announces a change to every running gateway of the sandbox's project.
[[nodiscard]] Result<void> announceToProject(const Settings &settings, const Call &call);

} // namespace sandpiper::gateway
