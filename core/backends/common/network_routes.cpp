#include "core/backends/common/network_routes.h"

#include "core/base/system/disk.h"
#include "core/base/text.h"
#include "core/base/units.h"

#include <set>

namespace sandpiper {

Result<std::string> routesOfProcess(int process)
{
    const std::string folder = "/proc/" + std::to_string(process) + "/net/";
    return SP_TRY(readFile(folder + "route", mebibyte)) + readFile(folder + "ipv6_route", mebibyte).value_or("");
}

Result<std::string> confirmRoutes(const Result<std::string> &tables, bool expectsNone)
{
    if (!tables)
        return fail(ErrorKind::Failed, "The change was made, but its effect could not be measured.",
                    tables.error().message);

    // IPv4's table has tabs and names the interface first. IPv6's has blanks and names it last.
    std::set<std::string> interfaces;
    for (const std::string &line : split(*tables, '\n'))
        interfaces.insert(contains(line, "\t") ? line.substr(0, line.find('\t')) : line.substr(line.rfind(' ') + 1));
    std::erase_if(interfaces, [](const std::string &name) { return name.empty() || name == "Iface" || name == "lo"; });

    std::string found =
        interfaces.empty()
            ? "It has no route beyond its own loopback."
            : "It has routes through " + printable(joined({interfaces.begin(), interfaces.end()}, ", ")) + ".";
    if (interfaces.empty() != expectsNone)
        return fail(ErrorKind::Failed,
                    (expectsNone ? "Its network is not cut. " : "Its network is not back. ") + found);
    return found;
}

} // namespace sandpiper
