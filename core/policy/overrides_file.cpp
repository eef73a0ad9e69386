#include "core/policy/overrides_file.h"

#include "core/base/formats/document.h"
#include "core/base/system/disk.h"
#include "core/base/text.h"
#include "core/policy/policy_json.h"

#include <fmt/format.h>

#include <algorithm>

namespace sandpiper {
namespace {

Result<void> takeOverride(const std::string &name, const Json &written, PolicyValues &values)
{
    if (written.is_structured() || written.is_boolean())
        return fail(ErrorKind::Invalid, printable(name) + " must be a number, text in quotes, or null.");
    return assignOnce(values, name, written.is_string() ? written.get<std::string>() : toJsonText(written));
}

Result<void> takeRuntimeOverrides(const Json &runtimes, PolicyValues &values)
{
    const auto isObject = [](const Json &value) { return value.is_object(); };
    if (!runtimes.is_null() && (!runtimes.is_object() || !std::ranges::all_of(runtimes, isObject)))
        return fail(ErrorKind::Invalid, "runtimes must be an object in { } that contains an object for each runtime.");
    for (const auto &[alias, limits] : runtimes.items()) {
        for (const auto &[name, written] : limits.items())
            SP_TRY(takeOverride(fmt::format("runtimes.{}.{}", trimmed(alias), trimmed(name)), written, values));
    }
    return {};
}

} // namespace

Result<PolicyValues> readOverridesFile(const std::string &file)
{
    return parseOverrides(SP_TRY(readFile(file, mebibyte)), file);
}

Result<PolicyValues> parseOverrides(const std::string &bytes, const std::string &file)
{
    const Json document = SP_TRY(parseJsonFile(bytes, file));
    PolicyValues values;
    for (const auto &[name, written] : document.items()) {
        const Result<void> taken = lowercase(trimmed(name)) == "runtimes" ? takeRuntimeOverrides(written, values)
                                                                          : takeOverride(name, written, values);
        if (!taken)
            return fail(ErrorKind::Invalid, "In " + printable(file) + ", " + taken.error().text());
    }
    return values;
}

Result<void> writeOverridesFile(const std::string &file, const PolicyValues &values)
{
    AtomicFile draft = SP_TRY(AtomicFile::create(realPath(file).value_or(file), 0644));
    SP_TRY(draft.write(toJsonText(policyToJson(values), 2) + "\n"));
    return draft.commit(AtomicFile::Existing::Replace);
}

} // namespace sandpiper
